"""The steps that every effect goes through, and what they need to do their work."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from journal.disk import private_names
from journal.disk.digests import file_digest
from journal.disk.interface import Disk
from journal.effects.removal import Removal
from journal.records import Effect, Kept

E = TypeVar("E", bound=Effect, covariant=True)
# New bytes are not logged: only a first run needs them, never a recovery.
Content = bytes | Callable[[], Iterable[bytes]]


class Conflict(Exception):
    """The disk is not as the plan expects."""


class Site(NamedTuple):
    """What an operation's steps work with: its disk, id, journal copies and new bytes by digest."""

    disk: Disk
    op_id: str
    copy_path: Callable[[str], str]
    contents: Mapping[str, Content]


class Steps(Generic[E]):
    """Carries out one effect. Each kind of effect overrides the steps that it takes part in.

    The steps from `name_is_taken` on may be repeated after any crash, and days later.
    Unless it says so, none makes anything durable: a phase does all its steps, then syncs once.
    """

    def __init__(self, site: Site, effect: E) -> None:
        self.site = site
        self.disk = site.disk
        self.effect = effect
        self.path = effect.path

    def check(self) -> None:
        """Raise Conflict unless the disk is as planned. Changes nothing."""

    def stage(self) -> list[str]:
        """Write the new bytes under private names, and return the files to sync."""
        return []

    def publish(self) -> None:
        """Make the change visible, in a way that `take_back` can reverse."""

    def verify(self) -> None:
        """Raise Conflict unless the target, and any source or keeper, are still as expected."""

    def name_is_taken(self) -> bool:
        """Whether the file at the target is another program's, since ours is still staged."""
        staged, found = self.disk.stat(self.private(private_names.NEW)), self.disk.stat(self.path)
        return bool(staged and found and not staged.same_file(found))

    def restore_source(self, published: bool) -> list[Kept]:
        """Before a rollback: put our copy in the place of a source that was deleted, durably."""
        return []

    def is_last_copy(self) -> bool:
        """Whether the effect brought content that its source no longer holds."""
        return False

    def is_built_on(self) -> bool:
        """Whether a file that is still there would be of no use without the effect's own."""
        return False

    def can_stay(self) -> bool:
        """Whether `stay` would work."""
        return False

    def stay(self) -> None:
        """Finish `publish` from wherever it stopped, instead of rolling back."""

    def take_back(self) -> list[Kept]:
        """Reverse `publish`, if it happened. Needs no free space."""
        return []

    def note_withdrawal(self) -> None:
        """Record in the journal that the new file was withdrawn, before the leftovers go."""

    def leftovers(self) -> list[Removal]:
        """The private names to remove once everything is taken back."""
        return []

    def append(self) -> list[Kept]:
        """Do the part that cannot be reversed, after the commit, and sync what it writes."""
        return []

    def retired(self) -> list[Removal]:
        """The names to remove after the commit, since they are no longer needed."""
        return []

    def private(self, role: str, path: str | None = None) -> str:
        """This operation's private name in that role, for `path` or else for the target."""
        return private_names.private_name(path or self.path, self.site.op_id, role)

    def staged(self, role: str, *keepers: str | None) -> Removal:
        """A removal of the target's private file in that role, if one of `keepers` holds it."""
        return Removal(self.private(role), self.private(role), tuple(filter(None, keepers)))

    def content(self, digest: str) -> Iterable[bytes]:
        """The new bytes with this digest, or for this pack. A recovery does not have them."""
        content = self.site.contents[digest]
        return [content] if isinstance(content, bytes) else content()

    def write_verified(
        self, path: str, chunks: Iterable[bytes], digest: str, permissions: int = 0o600
    ) -> None:
        """Create a file, read it back, and raise Conflict unless it has this digest."""
        self.disk.create(path, chunks, permissions)
        if file_digest(self.disk, path) != digest:
            raise Conflict(f"the new bytes for {self.path} are not the planned ones")

    def expect(self, path: str, digest: str | None) -> None:
        """Raise Conflict unless the file has this digest or, given None, does not exist."""
        if file_digest(self.disk, path) != digest:
            raise Conflict(f"{self.path} was changed by another program")

    def expect_writable(self, path: str) -> None:
        """Raise unless `path` can be renamed. After the commit it would be too late to find out."""
        self.disk.stat(self.private(private_names.ASIDE, path))  # raises if the name is too long
        folder = os.path.dirname(path)
        if self.disk.stat(folder) and not self.disk.can_write(folder):
            raise Conflict(f"{folder} is not writable")
