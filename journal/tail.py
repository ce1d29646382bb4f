"""Tells an append's own lines from another program's, in what a file has gained since the plan."""

from typing import BinaryIO

from journal.evidence import is_bookkeeping


class Tail:
    def __init__(self, file: BinaryIO, offset: int, staged: BinaryIO) -> None:
        """`staged` has the lines that belong at `offset` of `file`."""
        self.written = 0  # how many of the staged bytes are there, in order
        self.ends_in_ours = False  # the file ends in one of those lines, cut short
        self.gone_on = False  # another program has added more than bookkeeping
        self.buried = bytearray()  # its lines that come before a turn of ours
        self.newer = bytearray()  # and those that come after the last
        if offset:
            file.seek(offset - 1)
            self.gone_on = bool(file.readline()[1:].strip())  # it finished a torn line
        due = staged.readline()
        for line in file:
            if line == due:
                self._found(line)
                due = staged.readline()
            elif due.startswith(line):
                self.written, self.ends_in_ours = self.written + len(line), True
            elif not (due.startswith(line.rstrip(b"\0\n")) or is_bookkeeping(line)):
                self.newer += line
                self.gone_on = True
        self.complete = not due

    def _found(self, line: bytes) -> None:
        self.written += len(line)
        if self.newer and not is_bookkeeping(line):
            self.buried += self.newer
            self.newer.clear()
