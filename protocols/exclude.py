"""Withdraws library copies that this machine's own files hold."""

from protocols.admission import takes_away
from protocols.machine import declare, remembering

EXCLUDE = remembering(declare("exclude", takes_away))
