"""The steps of edits and copies, which swap a file into place and then check what came out."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from journal.disk.digests import digest_of, file_digest
from journal.disk.private_names import ASIDE, NEW, OLD
from journal.effects.evidence import holds
from journal.effects.removal import Removal, may_unlink, remove_guarded
from journal.effects.steps import Conflict, Steps
from journal.records import Copy, Edit, Kept

R = TypeVar("R", Edit, Copy)
# Where the new file can be: a crash within a swap leaves it as OLD, and within a removal as ASIDE.
_ROLES_OF_NEW = (NEW, OLD, ASIDE)


class _ReplaceSteps(Steps[R], ABC):
    @property
    @abstractmethod
    def digests(self) -> tuple[str | None, str | None]:
        """The digests of the file before and after the effect. None means no file."""

    @property
    @abstractmethod
    def in_place(self) -> bool:
        """Whether the target has the new bytes."""

    @abstractmethod
    def removal_of_new(self) -> Removal:
        """The removal that takes the new file away from the target in a rollback."""

    def check(self) -> None:
        self.expect(self.path, self.digests[0])
        self.expect_writable(self.path)

    def publish(self) -> None:
        before, after = self.digests
        if before is None:
            self.disk.rename(self.private(NEW), self.path)
            return
        if after is None:
            self.disk.rename(self.path, self.private(OLD))
        else:
            self.disk.replace(self.private(NEW), self.path, self.private(OLD))
        self.expect(self.private(OLD), before)

    def verify(self) -> None:
        self.expect(self.path, self.digests[1])

    def name_is_taken(self) -> bool:
        return self.digests[0] is None and super().name_is_taken()

    def can_stay(self) -> bool:
        as_planned = file_digest(self.disk, self.path) in (None, self.digests[0])
        return self.in_place or (as_planned and self._whole_new_file() is not None)

    def stay(self) -> None:
        if self.in_place or (whole := self._whole_new_file()) is None:
            return
        new = self.private(NEW)
        self.disk.sync([whole])
        if whole != new:
            self.disk.rename(whole, new)
        if self.disk.stat(self.path):
            self.disk.replace(new, self.path, self.private(OLD))
        else:
            self.disk.rename(new, self.path)

    def take_back(self) -> list[Kept]:
        before, after = self.digests
        if before is None:
            return [] if self.name_is_taken() else self._remove_new()
        came_out = file_digest(self.disk, self.private(OLD))
        # New bytes under OLD mean that the swap never happened, unless NEW still exists too.
        if came_out and (came_out != after or self.disk.stat(self.private(NEW))):
            kept = self._remove_new() if after else []
            try:
                self.disk.rename(self.private(OLD), self.path)
            except FileExistsError:
                return kept or [Kept(self.path, "changed by another program")]
            return kept
        never_swapped = came_out is not None or self.disk.stat(self.private(NEW))
        if never_swapped or file_digest(self.disk, self.path) in (None, before):
            return []
        # It may have been rewritten from our version, and then it depends on our files.
        return [Kept(self.path, "changed by another program")]

    def _remove_new(self) -> list[Kept]:
        return remove_guarded(self.disk, [self.removal_of_new()])

    def _whole_new_file(self) -> str | None:
        after, names = self.digests[1], map(self.private, _ROLES_OF_NEW)
        return next((n for n in names if after and file_digest(self.disk, n) == after), None)


class EditSteps(_ReplaceSteps[Edit]):
    """The steps of an `Edit`. The journal copies both versions, so either can be removed safely."""

    @property
    def digests(self) -> tuple[str | None, str | None]:
        return self.effect.before, self.effect.after

    @property
    def in_place(self) -> bool:
        after = self.effect.after
        return after is not None and file_digest(self.disk, self.path) == after

    def stage(self) -> list[str]:
        before, after = self.digests
        written = []
        if before:
            current = self.disk.read(self.path)
            if digest_of([current]) != before:
                raise Conflict(f"{self.path} was changed by another program")
            written.append(self._copy_into_journal(before, [current]))
        if after:
            new = self.private(NEW)
            written += [self._copy_into_journal(after, self.content(after)), new]
            self.write_verified(new, self.content(after), after, self.effect.permissions)
            if self.effect.mtime_ns is not None:
                self.disk.set_mtime(new, self.effect.mtime_ns)
        return written

    def take_back(self) -> list[Kept]:
        after, aside = self.effect.after, self.private(ASIDE)
        for name in (self.path, aside):
            # An operation with a format 1 log made no copy of a file that it created.
            if after and not self.effect.before and file_digest(self.disk, name) == after:
                self._copy_into_journal(after, self.disk.chunks(name))
        is_ours = self.effect.before is None and self.in_place and not self._is_withdrawn()
        if is_ours and not self.disk.stat(aside):
            # It stays aside until the leftovers go, to show that a file at its name is another's.
            with suppress(FileNotFoundError):
                self.disk.rename(self.path, aside)
        return [] if self._is_withdrawn() else super().take_back()

    def note_withdrawal(self) -> None:
        if self._is_withdrawn() and not self.disk.stat(self._withdrawal_note):
            self.disk.create(self._withdrawal_note, [], 0o600)

    @property
    def _withdrawal_note(self) -> str:
        """The path of the empty file in the journal that marks the target as withdrawn."""
        return self.site.copy_path(digest_of([os.fsencode(self.path)])) + ".withdrawn"

    def _is_withdrawn(self) -> bool:
        """Whether the edit creates a file, and whatever has that name is known not to be it."""
        if self.effect.before is not None:
            return False
        unpublished = self.disk.stat(self.private(NEW)) and not self.disk.stat(self.path)
        return bool(
            unpublished
            or self.name_is_taken()
            or file_digest(self.disk, self.private(ASIDE)) == self.effect.after
            or self.disk.stat(self._withdrawal_note)
        )

    def removal_of_new(self) -> Removal:
        return self._removal(self.path, self.private(ASIDE), self.effect.after)

    def leftovers(self) -> list[Removal]:
        new, aside = self.private(NEW), self.private(ASIDE)
        draft = Removal(new, new, draft=True)
        return [draft, self._removal(aside, aside, self.effect.after), *self.retired()]

    def retired(self) -> list[Removal]:
        return [self._removal(self.private(OLD), self.private(OLD), *self.digests)]

    def _removal(self, path: str, aside: str, *versions: str | None) -> Removal:
        copies = tuple(map(self.site.copy_path, filter(None, versions)))
        return Removal(path, aside, copies, exactly=True)

    def _copy_into_journal(self, digest: str, chunks: Iterable[bytes]) -> str:
        copy = self.site.copy_path(digest)
        if (found := file_digest(self.disk, copy)) != digest:
            if found:
                self.disk.unlink(copy)  # ours, and half-written
            self.write_verified(copy, chunks, digest)
        return copy


class CopySteps(_ReplaceSteps[Copy]):
    """The steps of a `Copy`. The source stays, and a file is replaced only by one that holds it."""

    @property
    def digests(self) -> tuple[str | None, str | None]:
        return self.effect.replaces, self.effect.digest

    @property
    def in_place(self) -> bool:
        return file_digest(self.disk, self.path, self.effect.size) == self.effect.digest

    def stage(self) -> list[str]:
        new, effect = self.private(NEW), self.effect
        self.write_verified(new, self.disk.chunks(effect.source, effect.size), effect.digest)
        if effect.replaces and not holds(self.disk, new, self.path):
            raise Conflict(f"{self.path} has content that {effect.source} lacks, so both stay")
        self.disk.set_mtime(new, effect.mtime_ns)
        return [new]

    def is_last_copy(self) -> bool:
        source = self.effect.source
        if staged := self._whole_new_file():
            return not may_unlink(self.disk, Removal(staged, staged, (source, self.path)))
        # Even if staging never ended, an earlier recovery may have put it in place.
        return self.in_place and not holds(self.disk, source, self.path)

    def can_stay(self) -> bool:
        # A plan in a format 1 log could replace a file with one that lacks some of it.
        staged, replaces = self._whole_new_file(), self.disk.stat(self.path)
        if staged and replaces and not holds(self.disk, staged, self.path):
            return False
        return super().can_stay()

    def removal_of_new(self) -> Removal:
        return Removal(self.path, self.private(ASIDE), (self.effect.source,))

    def leftovers(self) -> list[Removal]:
        return [self.staged(role, self.path, self.effect.source) for role in _ROLES_OF_NEW]

    def retired(self) -> list[Removal]:
        return [self.staged(OLD, self.path)]
