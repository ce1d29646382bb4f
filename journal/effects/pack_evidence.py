"""Judges whether all that a pack holds is kept elsewhere, by reading both."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

from journal.disk.interface import CHUNK, Disk, Stat
from journal.disk.private_names import parse_private_name, public_name
from journal.effects.evidence import holds
from journal.packs.disk import PackedDisk
from journal.packs.names import BadPack, packed_path, parse_packed, serial_of
from journal.packs.tally import Tally
from journal.records import Discard, Part

if TYPE_CHECKING:
    from journal.packs.folder import PackFolder, Unpacked
    from journal.packs.format import Piece


def _is_pack(path: str) -> bool:
    return serial_of(os.path.basename(public_name(path))) is not None


def _unpacked(disk: PackedDisk, path: str) -> "Unpacked":
    return disk.packs(os.path.dirname(path)).unpack(path)


def is_whole(disk: PackedDisk, path: str) -> bool:
    """Whether there is a pack or a bundle at `path` that reads to its end."""
    if disk.stat(path) is None:
        return False
    return not (_unpacked(disk, path) if _is_pack(path) else disk.bundle(path)).damage


def _later_packs(disk: Disk, pack: str) -> list[str]:
    """The packs beside it with a higher serial. One under a private name may be an only copy."""
    folder, name = os.path.split(pack)
    if (own := serial_of(name)) is None:
        return []
    later = (other for other in disk.names(folder) if (serial_of(public_name(other)) or 0) > own)
    return [os.path.join(folder, other) for other in later]


def is_built_on(disk: Disk, pack: str) -> bool:
    """Whether its folder has a pack with a higher serial, which may need this one."""
    return bool(_later_packs(disk, pack))


def is_followed(disk: PackedDisk, staged: str) -> bool:
    """Whether a pack goes on from one that never had its name, as in one operation it can."""
    later = _later_packs(disk, public_name(staged))
    record = _unpacked(disk, staged).record if later else None
    others = (_unpacked(disk, path).record for path in later)
    return record is not None and any(each and each.follows == record.state for each in others)


def sources_hold(disk: PackedDisk, path: str, parts: Sequence[Part]) -> bool:
    """Whether the files that a new pack or bundle was made from still have all that is in it."""
    from journal.packs import tar  # slow to load, and every reader of logs loads this

    if all(_is_unchanged(disk, part) for part in parts):
        return True
    if not _is_pack(path):
        written = disk.stat(path)
        return written is None or written.size <= tar.BLOCK  # not even its first entry has begun
    found = _unpacked(disk, path)
    sources = {part.name: part.source for part in parts}
    for index, piece in enumerate(found.record.pieces if found.record else ()):
        if found.ranges[index]:
            source = sources.get(piece.path)
            if not (source and (stat := disk.stat(source)) and stat.is_file):
                return False
            with disk.open(source) as kept:
                if not _has_at(kept, piece.offset, found.open(index)):
                    return False
    return not found.is_opaque


def copies_a_damaged_pack(disk: PackedDisk, parts: Sequence[Part]) -> bool:
    """Whether a new pack was made from one that is not whole, and that is still as it was."""
    is_damaged = (_is_pack(part.source) and not is_whole(disk, part.source) for part in parts)
    return all(_is_unchanged(disk, part) for part in parts) and any(is_damaged)


def _is_unchanged(disk: Disk, part: Part) -> bool:
    found = disk.stat(part.source)
    if not (found and found.is_file):
        return False
    try:
        with disk.open(part.source) as file:
            return Tally().read(file, part.size) == part.digest
    except BadPack:
        return False


def _has_at(kept: BinaryIO, offset: int, wanted: BinaryIO) -> bool:
    kept.seek(offset)
    return all(kept.read(len(chunk)) == chunk for chunk in iter(lambda: wanted.read(CHUNK), b""))


class PackEvidence:
    """Judges the packs of one `Discard`, the newest first. It reads nothing until it is asked."""

    def __init__(self, disk: PackedDisk, effect: Discard, saved: Mapping[str, str]) -> None:
        """`saved` has the journal's copies, by digest."""
        self._disk, self._effect, self._saved = disk, effect, saved
        # By a keeper and content that it was found to hold: how the keeper stood then.
        self._held: dict[tuple[str, int, str], Stat | None] = {}

    @cached_property
    def _folder(self) -> "PackFolder":
        return self._disk.packs(os.path.dirname(self._effect.path))

    def is_kept(self, pack: str) -> bool:
        """Whether every byte of the pack is in its successor, or else in the keepers."""
        found = self._folder.unpack(pack)
        # Under a private name it was never finished, and only what can be read of it counts.
        if found.is_opaque or (found.damage and not parse_private_name(pack)):
            return False
        try:
            if self._effect.successor:
                return self._is_succeeded(pack, found, self._effect.successor)
            if parse_private_name(pack):
                pieces = enumerate(found.record.pieces if found.record else ())
                for piece in (piece for index, piece in pieces if found.ranges[index]):
                    self._folder.open(piece.path, piece.size, piece.digest).close()
                return True
            return found.record is not None and all(map(self._is_held, found.record.pieces))
        except BadPack:
            return False

    def _is_succeeded(self, pack: str, found: "Unpacked", successor: str) -> bool:
        # All machines agree on the order of names, so no two remove each other's successor.
        if os.path.dirname(successor) != self._folder.path or successor <= public_name(pack):
            return False
        if self._disk.stat(successor) != self._folder.stats.get(successor):
            self._folder.refresh()
        kept = self._folder.unpack(successor)
        if kept.damage or not (kept.record and found.record):
            return False
        return kept.record.stands_for(found.record) and all(
            self._is_among(piece, found, index, kept)
            for index, piece in enumerate(found.record.pieces)
            if found.ranges[index]
        )

    def _is_among(self, piece: "Piece", found: "Unpacked", index: int, kept: "Unpacked") -> bool:
        for position, other in enumerate(kept.record.pieces if kept.record else ()):
            if other.path == piece.path and other.offset <= piece.offset < other.size:
                start = piece.offset - other.offset
                if _has_at(kept.open(position), start, found.open(index)):
                    # Those bytes are of use only if all that they build on is there too.
                    self._folder.open(other.path, other.size, other.digest).close()
                    return True
        return False

    def _is_held(self, piece: "Piece") -> bool:
        keeper = self._saved.get(piece.digest) or self._effect.keepers.get(piece.path)
        if keeper is None:
            return False
        if parse_packed(keeper):
            self._disk.open(keeper).close()  # it has no times, so this notices a changed pack
        stat = self._disk.stat(keeper)
        if piece.size and not (stat and self._held.get((keeper, piece.size, piece.digest)) == stat):
            packed = packed_path(self._folder.path, piece.path, piece.size, piece.digest)
            if os.path.dirname(keeper) == self._folder.path or not holds(
                self._disk, keeper, packed
            ):
                return False
        self._held[keeper, piece.offset, piece.base] = stat
        return True
