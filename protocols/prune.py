"""Removes library copies that another machine's copy holds. The record goes first."""

from protocols.admission import takes_away
from protocols.machine import declare, remembering

PRUNE = remembering(declare("prune", takes_away))
