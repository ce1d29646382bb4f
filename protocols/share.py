"""Publishes to the library and imports from it. Imported turns are appended after the commit."""

from protocols import phases
from protocols.admission import adds
from protocols.machine import declare, remembering

SHARE = remembering(declare("share", adds, stamped=phases.append))
