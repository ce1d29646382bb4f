"""Appending lines to a file that another program may be appending to as well."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from journal.disk.digests import file_digest
from journal.disk.private_names import LINES
from journal.effects.evidence import (
    has_only_stamps,
    holds,
    holds_all_but_a_mend,
    is_bookkeeping,
    is_in_bad_packs,
    is_stamp,
)
from journal.effects.removal import Removal, may_unlink
from journal.effects.steps import Conflict, Steps
from journal.records import Append, Kept


class Tail:
    """Tells an append's own lines from another program's, in what a file has gained."""

    def __init__(self, file: BinaryIO, offset: int, staged: BinaryIO) -> None:
        """`staged` has the lines that belong at `offset` of `file`."""
        self.written = 0  # how many of the staged bytes are there, in order
        self.ends_in_ours = False  # the file ends in one of those lines, cut short
        self.gone_on = False  # another program has added more than bookkeeping
        self.buried = bytearray()  # the other program's lines that come before a turn of ours
        self.newer = bytearray()  # its lines that come after our last turn
        if offset:
            file.seek(offset - 1)
            self.gone_on = bool(file.readline()[1:].strip())  # the other program ended a torn line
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
        if self.newer and not is_stamp(line):
            self.buried += self.newer
            self.newer.clear()


class AppendSteps(Steps[Append]):
    """The steps of an `Append`. Being irreversible, it writes to the file only after the commit."""

    def check(self) -> None:
        self.expect_writable(self.path)
        if self.disk.stat(self.path) and not self.disk.can_write(self.path):
            raise Conflict(f"{self.path} is read-only")

    def stage(self) -> list[str]:
        lines = self.private(LINES)
        self.write_verified(lines, self.content(self.effect.digest), self.effect.digest)
        return [lines]

    def verify(self) -> None:
        found = self.disk.stat(self.path)
        if not (found and found.is_file and found.size == self.effect.offset) or self._rewritten():
            raise Conflict(f"{self.path} was changed by another program")
        self.check()

    def can_stay(self) -> bool:
        return True

    def leftovers(self) -> list[Removal]:
        plain = self.staged(LINES, self.path, self.effect.source)

        def can_go(_: str) -> bool:
            return may_unlink(self.disk, plain) or self._remade(plain) or self._typed(plain)

        return [plain._replace(judge=can_go)]

    def _typed(self, staged: Removal) -> bool:
        """Whether it has only a title that was typed for this change, and so copies no file."""
        return self.effect.source is None and has_only_stamps(self.disk, staged.path)

    def _remade(self, staged: Removal) -> bool:
        """Whether all that no keeper has is a mend, made from bytes that are still there."""
        disk, effect = self.disk, self.effect
        sound = [keeper for keeper in staged.keepers if not is_in_bad_packs(disk, keeper)]
        starts = (file_digest(disk, keeper, effect.offset) for keeper in sound)
        can_be_remade = effect.follows is not None and effect.follows in starts
        return can_be_remade and any(holds_all_but_a_mend(disk, k, staged.path) for k in sound)

    def retired(self) -> list[Removal]:
        return self.leftovers()

    def append(self) -> list[Kept]:
        if file_digest(self.disk, self.private(LINES)) != self.effect.digest:
            return [Kept(self.path, "the lines staged for it are gone, so none were added")]
        try:
            if self._rewritten():
                added, why = self._stamp(begun=False), "another program has rewritten it"
            else:
                added, why = self._add_missing(), "the conversation has gone on"
        except FileNotFoundError:
            return [Kept(self.path, "removed by another program, so no lines were added")]
        self.disk.sync([self.path])
        return [] if added else [Kept(self.path, f"{why}, so the planned turns were left out")]

    def _add_missing(self) -> bool:
        """Append what is missing, but no turn after another program's. True if all are there."""
        tail = self._tail()
        if tail.written:
            self.disk.write_again(self.path, self.effect.offset)
        if not tail.gone_on:
            self.disk.append(self.path, self._rest(tail))
            if not (tail := self._tail()).gone_on:
                self._restore_mtime()
                return True
            if self._rewritten():
                return holds(self.disk, self.path, self.private(LINES))
        # A resume follows the last lines, so repeat a turn that slipped in before ours.
        if tail.buried and tail.buried.startswith(tail.newer):
            separator = b"" if tail.newer else self._separator()
            self.disk.append(self.path, [separator + tail.buried[len(tail.newer) :]])
        return tail.complete or self._stamp(begun=bool(tail.written))

    def _stamp(self, *, begun: bool) -> bool:
        """Append just the closing stamps, which is always safe. True if no turn is staged."""
        stamps, has_turns = b"", False
        with self.disk.open(self.private(LINES)) as staged:
            for line in staged:
                stamps = stamps + line if is_stamp(line) else b""
                has_turns = has_turns or not stamps
        if stamps and (begun or not has_turns) and self._last_bytes(len(stamps)) != stamps:
            self.disk.append(self.path, [self._separator() + stamps])
        return not has_turns

    def _rewritten(self) -> bool:
        """Whether the bytes that the lines were to follow are no longer there."""
        found, effect = self.disk.stat(self.path), self.effect
        if found and found.size < effect.offset:
            return True
        start = file_digest(self.disk, self.path, effect.offset) if effect.follows else None
        return start not in (None, effect.follows)

    def _tail(self) -> Tail:
        with self.disk.open(self.path) as file, self.disk.open(self.private(LINES)) as staged:
            return Tail(file, self.effect.offset, staged)

    def _rest(self, tail: Tail) -> Iterator[bytes]:
        separator = b"" if tail.ends_in_ours else self._separator()
        with self.disk.open(self.private(LINES)) as staged:
            staged.seek(tail.written)
            for line in staged:
                yield separator + line
                separator = b""

    def _separator(self) -> bytes:
        return b"" if self._last_bytes(1) in (b"", b"\n") else b"\n"

    def _last_bytes(self, count: int) -> bytes:
        with self.disk.open(self.path) as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - count))
            return file.read()

    def _restore_mtime(self) -> None:
        if self.effect.mtime_ns is not None:
            with suppress(PermissionError):  # only a file's owner may set it
                self.disk.set_mtime(self.path, self.effect.mtime_ns)
