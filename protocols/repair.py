"""Mends rows and transcripts, which can take any effect. Refiling one may need a stamp."""

from protocols import phases
from protocols.machine import declare, remembering

REPAIR = remembering(declare("repair", lambda effect: True, stamped=phases.append))
