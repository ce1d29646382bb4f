"""A bundle: a folder of packs and small files as one tar archive, which is read in place."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import BinaryIO

from journal.disk.interface import CHUNK, Disk
from journal.packs import tar
from journal.packs.names import BadPack

_MOST_ENTRIES = 500_000
_MAGIC, _MAGIC_AT = b"ustar", 257  # what every header has, and where


def bundle_bytes(files: Iterable[tuple[str, Callable[[], Iterable[bytes]]]]) -> Iterator[bytes]:
    """The bytes of a bundle of these files, each a path with forward slashes and its content."""
    for name, content in files:
        with SpooledTemporaryFile(8 * CHUNK) as spool:  # a header states the size first
            size = sum(map(spool.write, content()))
            spool.seek(0)
            yield from tar.entry(name, size, iter(lambda: spool.read(CHUNK), b""), int(time.time()))
    yield tar.END


class Bundle:
    """Where each sound file lies in a bundle, and the first damage. Nothing is ever extracted."""

    def __init__(self, disk: Disk, path: str) -> None:
        self.files: dict[str, range] = {}  # by relative path, in this system's form
        self.folders: dict[str, set[str]] = {}
        self.damage: BadPack | None = None
        with disk.open(path) as file:
            for why in self._list(file):
                self.damage = self.damage or BadPack(path, why)

    def _list(self, file: BinaryIO) -> Iterator[str]:
        """Take in the entries, and yield what is wrong on the way."""
        end, at = file.seek(0, os.SEEK_END), 0
        for _ in range(_MOST_ENTRIES):
            file.seek(at)
            block = file.read(tar.BLOCK)
            try:
                name, size = tar.parse_header(block)
            except ValueError as error:
                following = _next_header(file, at + tar.BLOCK)
                if following or block != tar.END[: tar.BLOCK]:
                    yield str(error)
                if not following:
                    return
                at = following
                continue
            place = range(at + tar.BLOCK, at + tar.BLOCK + size)
            if place.stop > end:
                yield "it is cut short"
                return
            at, names = place.stop + tar.padding(size), name.split("/")
            if any(each in ("", ".", "..") or "\\" in each or ":" in each for each in names):
                yield "it has an entry whose path leads outside it"
            else:
                self._add(names, place)
        yield "it has more entries than any backup"

    def _add(self, names: list[str], place: range) -> None:
        self.files[os.sep.join(names)] = place
        for depth, each in enumerate(names):
            self.folders.setdefault(os.sep.join(names[:depth]), set()).add(each)


def _next_header(file: BinaryIO, at: int) -> int | None:
    """The first block from here on that looks like a header."""
    file.seek(at)
    while chunk := file.read(16 * tar.BLOCK):
        for start in range(0, len(chunk), tar.BLOCK) if _MAGIC in chunk else ():
            if chunk.startswith(_MAGIC, start + _MAGIC_AT):
                return at + start
        at += len(chunk)
    return None
