"""A stored summary of earlier operations, so that a change need not read all their logs.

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
    """The catalog's entry for one finished operation."""

    op_id: str
    started_at: int
    size: int  # bytes that expiry would free


class Totals(Struct, kw_only=True):
    """The catalog's bounded part. The user's own operations have a line each in another file."""

    format: int
    ops_stamp: tuple[int, int] = (0, 0)
    newest: Listed | None = None
    size: int = 0
    background: list[Listed] = []  # oldest first
    lines: int = 0
    expired: int = 0  # how many of the lines, from the first, have lost their copies


class Catalog:
    """An index of the finished operations. It is empty until `load` or `rebuild`."""

    def __init__(self, disk: Disk, ops_folder: str) -> None:
        self.disk, self.ops_folder = disk, ops_folder
        self.totals = Totals(format=FORMAT)
        self._folder = os.path.dirname(ops_folder)
        self._totals_path = os.path.join(self._folder, "catalog.json")
        self._lines_path = os.path.join(self._folder, "catalog.txt")

    def load(self) -> bool:
        """Read the stored totals. False if they are missing, damaged or out of date."""
        with suppress(OSError, ValueError):
            totals = codec.decode(self.disk.read(self._totals_path), Totals)
            lines = self.disk.stat(self._lines_path)
            found = totals.format, totals.ops_stamp, totals.lines * _WIDTH
            if lines and found == (FORMAT, self._ops_stamp(), lines.size):
                self.totals = totals
                return True
        return False

    def rebuild(self, oldest_first: Sequence[Log]) -> None:
        """Count every finished operation anew, from its log."""
        self.invalidate()
        self.totals = Totals(format=FORMAT)
        own_files.save(self.disk, self._lines_path, b"".join(map(self._count, oldest_first)))

    def add(self, log: Log) -> None:
        """Count in an operation that has just finished. `save` must follow."""
        offset = self.totals.lines * _WIDTH
        if line := self._count(log):
            self.disk.write_end(self._lines_path, offset, line)
            self.disk.sync([self._lines_path])

    def save(self) -> None:
        """Store the totals, though not durably: a lost or torn catalog is built again."""
        self.totals.ops_stamp = self._ops_stamp()
        own_files.save(self.disk, self._totals_path, codec.encode(self.totals), durable=False)

    def invalidate(self) -> None:
        """Delete the stored totals, durably, so that `load` fails until the next `save`."""
        with suppress(FileNotFoundError):
            self.disk.unlink(self._totals_path)
        self.disk.sync([self._folder])

    def line(self, number: int) -> Listed:
        """Read the user's operation at this index. Raises ValueError if the line is damaged."""
        with self.disk.open(self._lines_path) as file:
            file.seek(number * _WIDTH)
            op_id, started_at, size = file.read(_WIDTH).decode().split()
        if not op_id.isalnum():
            raise ValueError(f"{self._lines_path} is damaged")
        return Listed(op_id, int(started_at), int(size))

    def newest_first(self) -> Iterator[Listed]:
        """The user's own operations, newest first, without the background ones."""
        return map(self.line, reversed(range(self.totals.lines)))

    def _count(self, log: Log) -> bytes:
        """Add a log to the totals, and return its line: empty for a background operation."""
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
        """The mtime and link count of `ops`, which change even if an older ccs adds to it."""
        found = self.disk.stat(self.disk.resolve(self.ops_folder))
        return (found.mtime_ns, found.links) if found else (0, 0)
