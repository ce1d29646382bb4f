"""A bundle: a folder of packs and small files as one tar archive, which is read in place."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from tempfile import SpooledTemporaryFile

from journal.disk.interface import CHUNK, Disk
from journal.packs import tar
from journal.packs.names import BadPack

_MOST_ENTRIES = 500_000


def bundle_bytes(files: Iterable[tuple[str, Callable[[], Iterable[bytes]]]]) -> Iterator[bytes]:
    """The bytes of a bundle of these files, each a path with forward slashes and its content."""
    for name, content in files:
        with SpooledTemporaryFile(8 * CHUNK) as spool:  # a header states the size first
            size = sum(map(spool.write, content()))
            spool.seek(0)
            yield from tar.entry(name, size, iter(lambda: spool.read(CHUNK), b""), int(time.time()))
    yield tar.END


class Bundle:
    """Where each file lies in a bundle, as far as that is sound. Nothing is ever extracted."""

    def __init__(self, disk: Disk, path: str) -> None:
        self.files: dict[str, range] = {}  # by relative path, in this system's form
        self.folders: dict[str, set[str]] = {}
        self.damage: BadPack | None = None
        with disk.open(path) as file:
            end = file.seek(0, os.SEEK_END)
            file.seek(0)
            try:
                while (header := file.read(tar.BLOCK)) != tar.END[: tar.BLOCK]:
                    name, size = tar.parse_header(header)
                    if file.tell() + size > end or len(self.files) > _MOST_ENTRIES:
                        raise ValueError("it is cut short")
                    self._add(name, range(file.tell(), file.tell() + size))
                    file.seek(size + tar.padding(size), os.SEEK_CUR)
            except ValueError as error:
                self.damage = BadPack(path, str(error))

    def _add(self, name: str, place: range) -> None:
        names = name.split("/")
        if any(each in ("", ".", "..") or "\\" in each or ":" in each for each in names):
            raise ValueError("it has an entry whose path leads outside it")
        self.files[os.sep.join(names)] = place
        for depth, each in enumerate(names):
            self.folders.setdefault(os.sep.join(names[:depth]), set()).add(each)
