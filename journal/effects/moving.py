"""The steps of moves and drops, whose files are too big or precious to copy into the journal."""

import os
import time

from journal.disk import own_files
from journal.disk.interface import Stat
from journal.disk.private_names import ASIDE, NEW, parse_private_name
from journal.effects.evidence import holds, is_blank_staging, starts_with
from journal.effects.removal import Removal, remove_guarded
from journal.effects.steps import Conflict, Steps
from journal.records import Drop, Kept, Move


class MoveSteps(Steps[Move]):
    """The steps of a `Move`: link or copy to the target, and remove the source after the commit."""

    def check(self) -> None:
        if self._expect_source_unchanged().is_file:
            self.disk.open(self.effect.source).close()  # raises if it cannot be read
        if self.disk.stat(self.path):
            raise Conflict(f"{self.path} already exists")
        self.expect_writable(self.effect.source)
        self.expect_writable(self.path)

    def stage(self) -> list[str]:
        source, new = self.effect.source, self.private(NEW)
        self._link_or_copy(source, new, self.effect.mtime_ns)
        return [new]

    def publish(self) -> None:
        self.disk.rename(self.private(NEW), self.path)

    def verify(self) -> None:
        self._expect_source_unchanged()
        found = self.disk.stat(self.path)
        if found is None or found.size != self.effect.size:
            raise Conflict(f"{self.path} was changed by another program")

    def restore_source(self, published: bool) -> list[Kept]:
        source, names = self.effect.source, [self.private(NEW), self.private(ASIDE)]
        ours = next(filter(self.disk.stat, [*names, self.path] if published else names), None)
        if self.disk.stat(source) or ours is None or is_blank_staging(self.disk, ours):
            return []
        returning, now = self.private(NEW, source), time.time_ns()
        own_files.make_folders(self.disk, os.path.dirname(source))
        remove_guarded(self.disk, [Removal(returning, returning, (ours,))])
        self._link_or_copy(ours, returning, now)
        self.disk.set_mtime(returning, now)  # or a cleanup by age would delete it again
        self.disk.sync([returning])
        self.disk.rename(returning, source)
        self.disk.sync([os.path.dirname(source)])
        return [Kept(source, "it had been deleted, so the operation's copy now has its name")]

    def take_back(self) -> list[Kept]:
        found = self.disk.stat(self.path)
        if found and (found.size < self.effect.size or self.name_is_taken()):
            return []  # someone else's file, even if the source happens to start with it
        if found and parse_private_name(self.effect.source) and not self._is_as_planned(found):
            # The source may be a hard link to it, but its private name would hide the new lines.
            return [Kept(self.path, "changed by another program, so it keeps its proper name")]
        removal = Removal(self.path, self.private(ASIDE), (self.effect.source,))
        return remove_guarded(self.disk, [removal])

    def leftovers(self) -> list[Removal]:
        source = self.effect.source
        returning = self.private(NEW, source)
        return [
            Removal(returning, returning, (source, self.path, self.private(NEW))),
            self.staged(NEW, source, self.path),
            self.staged(ASIDE, source, self.path),
        ]

    def retired(self) -> list[Removal]:
        source = self.effect.source
        return [Removal(source, self.private(ASIDE, source), (self.path,))]

    def _link_or_copy(self, source: str, target: str, mtime_ns: int) -> None:
        try:
            self.disk.link(source, target)
        except OSError:
            found = self.disk.stat(source)
            if found is None or not found.is_file:
                raise
            self.disk.create(target, self.disk.chunks(source), found.permissions)
            self.disk.set_mtime(target, mtime_ns)
        if not starts_with(self.disk, target, source):
            raise Conflict(f"{source} was changed by another program")

    def _expect_source_unchanged(self) -> Stat:
        found = self.disk.stat(self.effect.source)
        if found is None or not self._is_as_planned(found):
            raise Conflict(f"{self.effect.source} was changed by another program")
        return found

    def _is_as_planned(self, found: Stat) -> bool:
        return (found.size, found.mtime_ns) == (self.effect.size, self.effect.mtime_ns)


class DropSteps(Steps[Drop]):
    """The steps of a `Drop`: check that the keeper holds the file; remove it after the commit."""

    def check(self) -> None:
        self.expect_writable(self.path)
        self.verify()

    def verify(self) -> None:
        keeper = self.effect.keeper
        if self.effect.once_appended or is_blank_staging(self.disk, self.path):
            return
        if not (keeper and holds(self.disk, keeper, self.path)):
            raise Conflict(f"{keeper or 'its keeper'} does not hold all of {self.path}")

    def retired(self) -> list[Removal]:
        keepers = (self.effect.keeper,) if self.effect.keeper else ()
        return [Removal(self.path, self.private(ASIDE), keepers)]
