"""The steps of adding and discarding packs, which no program changes once they have a name."""

import os
from collections.abc import Iterable, Iterator
from functools import reduce
from zlib import crc32

from journal.disk.digests import file_digest
from journal.disk.private_names import NEW
from journal.effects.pack_evidence import (
    PackEvidence,
    copies_a_damaged_pack,
    is_built_on,
    is_followed,
    is_whole,
    sources_hold,
)
from journal.effects.removal import Removal, remove_guarded
from journal.effects.steps import Conflict, Steps
from journal.packs.disk import with_packs
from journal.records import Discard, Kept, Pack

BUILT_ON = "a later pack may build on it"


class PackSteps(Steps[Pack]):
    """The steps of a `Pack`. A rollback takes it away only while its sources hold all of it."""

    def check(self) -> None:
        self.expect(self.path, None)
        self.expect_writable(self.path)

    def stage(self) -> list[str]:
        new, written = self.private(NEW), 0

        def counted(chunks: Iterable[bytes]) -> Iterator[bytes]:
            nonlocal written
            for chunk in chunks:
                written = crc32(chunk, written)
                yield chunk

        self.disk.create(new, counted(self.content(self.path)), 0o600)
        if reduce(lambda crc, chunk: crc32(chunk, crc), self.disk.chunks(new), 0) != written:
            raise Conflict(f"{self.path} does not read back as it was written")
        return [new]

    def publish(self) -> None:
        self.disk.rename(self.private(NEW), self.path)

    def verify(self) -> None:
        if self.disk.stat(self.path) is None:
            raise Conflict(f"{self.path} was removed by another program")

    def is_last_copy(self) -> bool:
        ours = self._whole_file()
        return ours is not None and not self._is_spare(ours)

    def is_built_on(self) -> bool:
        if self.disk.stat(self.private(NEW)):
            return is_followed(with_packs(self.disk), self.private(NEW))
        return is_built_on(self.disk, self.path)

    def can_stay(self) -> bool:
        return self._whole_file() is not None

    def stay(self) -> None:
        if self.disk.stat(self.private(NEW)):
            self.publish()

    def take_back(self) -> list[Kept]:
        disk = with_packs(self.disk)
        if self.name_is_taken() or disk.stat(self.path) is None:
            return []
        if not (is_whole(disk, self.path) or copies_a_damaged_pack(disk, self.effect.parts)):
            return []  # another program has changed it
        if self.is_built_on():
            return [Kept(self.path, BUILT_ON)]
        return remove_guarded(self.disk, [self._removal(self.path)])

    def leftovers(self) -> list[Removal]:
        return [self._removal(self.private(NEW))]

    def _removal(self, path: str) -> Removal:
        sources = tuple(part.source for part in self.effect.parts)
        return Removal(path, path, sources, judge=self._is_spare)

    def _is_spare(self, path: str) -> bool:
        return sources_hold(with_packs(self.disk), path, self.effect.parts)

    def _whole_file(self) -> str | None:
        ours = self.private(NEW) if self.disk.stat(self.private(NEW)) else self.path
        return ours if is_whole(with_packs(self.disk), ours) else None


class DiscardSteps(Steps[Discard]):
    """The steps of a `Discard`: check that all in the packs is kept; remove them after commit."""

    def check(self) -> None:
        self.expect_writable(self.path)

    def stage(self) -> list[str]:
        copies = {digest: self.site.copy_path(digest) for digest in self.effect.saved}
        for digest, copy in copies.items():
            if file_digest(self.disk, copy) != digest:
                self.write_verified(copy, self.content(digest), digest)
        return list(copies.values())

    def verify(self) -> None:
        evidence = self._evidence()
        for pack in self.effect.packs:
            if not evidence.is_kept(pack):
                raise Conflict(f"no other file holds all of {pack}")

    def retired(self) -> list[Removal]:
        effect, evidence = self.effect, self._evidence()

        def judge(pack: str) -> bool:
            if not effect.successor:
                # No power cut may bring back a pack once the one that it builds on has gone.
                self.disk.sync([os.path.dirname(pack)])
                if is_built_on(self.disk, pack):
                    return False
            return evidence.is_kept(pack)

        keepers = (*filter(None, [effect.successor]), *effect.keepers.values())
        return [Removal(pack, pack, keepers, judge=judge) for pack in effect.packs]

    def _evidence(self) -> PackEvidence:
        saved = {digest: self.site.copy_path(digest) for digest in self.effect.saved}
        return PackEvidence(with_packs(self.disk), self.effect, saved)
