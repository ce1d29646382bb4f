"""Brings a transcript back from the library, then stamps it."""

from protocols import phases
from protocols.admission import adds
from protocols.machine import declare, remembering

RESTORE = remembering(declare("restore", adds, stamped=phases.append))
