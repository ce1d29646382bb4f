"""What a change must know of earlier operations, kept so that it need not read their logs.

The catalog exists only while every operation is finished. It is taken away before one starts, and
is built again from the logs whenever it is missing or `ops` has changed behind its back.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from journal import codec
from journal.disk import own_files
from journal.disk.interface import Disk
from journal.log import LOG_NAME, Log

FORMAT = 1
_LINE = "{} {:013} {:015}\n"
_WIDTH = len(_LINE.format("0" * 8, 0, 0))


class Listed(NamedTuple):
    """A finished operation."""

    op_id: str
    started_at: int
    size: int  # of what can expire


class Totals(Struct, kw_only=True):
    """Its size is bounded. The operations of the user's own, which are not, have a line each."""

    format: int
    ops_stamp: tuple[int, int] = (0, 0)
    newest: Listed | None = None
    size: int = 0
    background: list[Listed] = []  # oldest first
    lines: int = 0
    expired: int = 0  # how many of the lines, from the first, have lost their copies


class Catalog:
    def __init__(self, disk: Disk, ops_folder: str) -> None:
        """An empty one, until `load` or `rebuild`."""
        self.disk, self.ops_folder = disk, ops_folder
        self.totals = Totals(format=FORMAT)
        self._folder = os.path.dirname(ops_folder)
        self._totals_path = os.path.join(self._folder, "catalog.json")
        self._lines_path = os.path.join(self._folder, "catalog.txt")

    def load(self) -> bool:
        """Whether the stored one still holds."""
        with suppress(OSError, ValueError):
            totals = codec.decode(self.disk.read(self._totals_path), Totals)
            lines = self.disk.stat(self._lines_path)
            found = totals.format, totals.ops_stamp, totals.lines * _WIDTH
            if lines and found == (FORMAT, self._ops_stamp(), lines.size):
                self.totals = totals
                return True
        return False

    def rebuild(self, oldest_first: Sequence[Log]) -> None:
        self.withdraw()
        self.totals = Totals(format=FORMAT)
        own_files.save(self.disk, self._lines_path, b"".join(map(self._count, oldest_first)))

    def add(self, log: Log) -> None:
        offset = self.totals.lines * _WIDTH
        if line := self._count(log):
            self.disk.write_end(self._lines_path, offset, line)
            self.disk.sync([self._lines_path])

    def save(self) -> None:
        """Not durably: one that is lost or torn is built again."""
        self.totals.ops_stamp = self._ops_stamp()
        own_files.save(self.disk, self._totals_path, codec.encode(self.totals), durable=False)

    def withdraw(self) -> None:
        with suppress(FileNotFoundError):
            self.disk.unlink(self._totals_path)
        self.disk.sync([self._folder])

    def line(self, number: int) -> Listed:
        """Raises ValueError if the file was changed."""
        with self.disk.open(self._lines_path) as file:
            file.seek(number * _WIDTH)
            op_id, started_at, size = file.read(_WIDTH).decode().split()
        if not op_id.isalnum():
            raise ValueError(f"{self._lines_path} is damaged")
        return Listed(op_id, int(started_at), int(size))

    def newest_first(self) -> Iterator[Listed]:
        """The user's own operations."""
        return map(self.line, reversed(range(self.totals.lines)))

    def _count(self, log: Log) -> bytes:
        """Takes a log into the totals, and returns its line if it needs one."""
        background, totals = log.intent.background, self.totals
        names = [name for name in self.disk.names(log.folder) if background or name != LOG_NAME]
        stats = (self.disk.stat(os.path.join(log.folder, name)) for name in names)
        listed = Listed(log.op_id, log.started_at, sum(stat.size for stat in stats if stat))
        totals.newest, totals.size = listed, totals.size + listed.size
        if background:
            totals.background.append(listed)
            return b""
        totals.lines += 1
        return _LINE.format(*listed).encode()

    def _ops_stamp(self) -> tuple[int, int]:
        """Changes when anything adds an operation, such as an older ccs."""
        found = self.disk.stat(self.disk.resolve(self.ops_folder))
        return (found.mtime_ns, found.links) if found else (0, 0)
