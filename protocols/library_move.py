"""Copies the library to another folder, and leaves the old one."""

from protocols.admission import places
from protocols.machine import declare, remembering

LIBRARY_MOVE = remembering(declare("library-move", places))
