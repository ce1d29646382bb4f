"""Compares copies of a transcript by their messages."""

from array import array
from codecs import BOM_UTF8
from enum import Enum

from ccs.claude.transcript.lines import blocks, lines_with
from ccs.claude.transcript.messages import MessageId
from ccs.claude.transcript.salvage import records_in
from journal import MEND_MARK, Disk, is_mend


class Relation(Enum):
    """How another copy of a transcript compares with this one."""

    SAME = "same"
    BEHIND = "behind"
    AHEAD = "ahead"  # it starts with all of this one's messages, in order, and has more
    DIVERGED = "diverged"


def message_lines(disk: Disk, path: str, start: int = 0) -> set[int]:
    """A hash of each message's whole line. Unlike ids, they differ once a text was rewritten."""
    with disk.open(path) as file:
        file.seek(start)
        lines = (line for block in blocks(file) for line in lines_with(block, b'"uuid"'))
        return {
            hash(line.removeprefix(BOM_UTF8).strip(b"\0\r")) for line in lines if not is_mend(line)
        }


class Outline:
    """A transcript reduced to hashes of its message ids, small enough for any size of file."""

    def __init__(self, disk: Disk, path: str, size: int | None = None) -> None:
        """Read the file's first `size` bytes, or all. The hashes are valid in this process only."""
        self.ids = array("q")
        self._ends = array("q")
        self.is_mended = False
        with disk.open(path) as file:
            for block in blocks(file):
                end, has_mend = file.tell() - len(block), any(lines_with(block, MEND_MARK))
                for raw in block.split(b"\n"):
                    end += len(raw) + 1
                    if size is not None and end > size + 1:
                        return
                    if has_mend and is_mend(raw):
                        self.is_mended = True
                    elif b'"uuid"' in raw:
                        self._add(raw, end)

    def _add(self, raw: bytes, end: int) -> None:
        for line in records_in(raw, MessageId):
            if line.uuid:
                self.ids.append(hash(line.uuid))
                self._ends.append(end)

    def holds(self, other: "Outline") -> bool:
        """Whether this copy has every message of `other`."""
        return self.ids[: len(other.ids)] == other.ids or set(self.ids).issuperset(other.ids)

    def relation_of(self, other: "Outline") -> Relation:
        """How another copy stands to this one, by the ids of their messages."""
        if self.holds(other):
            return Relation.SAME if other.holds(self) else Relation.BEHIND
        if other.ids[: len(self.ids)] == self.ids:
            return Relation.AHEAD
        # The CLI sometimes writes a message again, and need not do so on both machines.
        ours = list(dict.fromkeys(self.ids))
        ahead = list(dict.fromkeys(other.ids))[: len(ours)] == ours
        return Relation.AHEAD if ahead else Relation.DIVERGED

    def end_of(self, earlier: "Outline") -> int:
        """The offset in this file just past the messages of `earlier`, a copy it is ahead of."""
        if not earlier.ids:
            return 0
        if self.ids[: len(earlier.ids)] == earlier.ids:
            return self._ends[len(earlier.ids) - 1]
        return self._ends[self.ids.index(list(dict.fromkeys(earlier.ids))[-1])]
