"""The digest by which packs name content. Unlike a plain SHA-256, it can be carried on later."""

import hashlib
from collections.abc import Iterator
from typing import BinaryIO

from journal.disk.interface import CHUNK

BLOCK = 256 << 10


class Tally:
    """SHA-256 over blocks, each hashed after the hash of the one before it.

    For less than one block that is the plain SHA-256.
    """

    def __init__(self, size: int = 0, chain: str = "") -> None:
        """Take up the tally that had this `chain` at `size`, from one to two blocks before that."""
        self.size = max(0, size // BLOCK - 1) * BLOCK if chain else 0
        self._link = self._link_before = bytes.fromhex(chain)
        self._block = hashlib.sha256(self._link)

    @property
    def digest(self) -> str:
        """The digest of all the bytes so far."""
        return self._block.hexdigest()

    @property
    def chain(self) -> str:
        """What a later tally needs, to go on without reading the file from its start."""
        return self._link_before.hex()

    def add(self, data: bytes) -> None:
        """Count in the next bytes."""
        rest = memoryview(data)
        while rest:
            part = rest[: BLOCK - self.size % BLOCK]
            self._block.update(part)
            self.size, rest = self.size + len(part), rest[len(part) :]
            if self.size % BLOCK == 0:
                self._link_before, self._link = self._link, self._block.digest()
                self._block = hashlib.sha256(self._link)

    def reading(self, file: BinaryIO, size: int) -> Iterator[bytes]:
        """Count in and yield the file's next bytes, up to `size` or to its end."""
        file.seek(self.size)
        while self.size < size and (chunk := file.read(min(CHUNK, size - self.size))):
            self.add(chunk)
            yield chunk

    def read(self, file: BinaryIO, size: int) -> str:
        """Count in the file's next bytes up to `size`, and return the digest."""
        for _ in self.reading(file, size):
            pass
        return self.digest
