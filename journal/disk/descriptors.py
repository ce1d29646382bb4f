import errno
import os
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from journal.disk.interface import CHUNK, Busy, Disk, Stat


class OsDisk(Disk):
    """The base of the real disks, with the work that is done on an open file descriptor."""

    @abstractmethod
    def _open_descriptor(self, path: str, flags: int, permissions: int) -> int: ...

    @abstractmethod
    def _set_permissions(self, descriptor: int, permissions: int) -> None:
        """Correct whatever `_open_descriptor` left out of a new file's permissions."""

    @abstractmethod
    def _try_lock(self, descriptor: int) -> bool:
        """Lock without waiting. False if another descriptor has it, in this process or another."""

    @abstractmethod
    def _unlock(self, descriptor: int) -> None: ...

    @contextmanager
    def _opened(self, path: str, flags: int, permissions: int = 0o600) -> Iterator[int]:
        descriptor = self._open_descriptor(path, flags, permissions)
        try:
            yield descriptor
        finally:
            # A network file system may report a failed write only now.
            with naming(path):
                os.close(descriptor)

    def _refuse_taken(self, path: str) -> None:
        if self.stat(path) is not None:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)

    def read(self, path: str) -> bytes:
        with naming(path):
            return super().read(path)

    def chunks(self, path: str, size: int | None = None) -> Iterator[bytes]:
        with naming(path):
            yield from super().chunks(path, size)

    def create(self, path: str, chunks: Iterable[bytes], permissions: int) -> None:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with self._opened(path, flags, permissions) as descriptor, naming(path):
            self._set_permissions(descriptor, permissions)
            _write_all(descriptor, chunks)

    def append(self, path: str, chunks: Iterable[bytes]) -> None:
        with self._opened(path, os.O_WRONLY | os.O_APPEND) as descriptor, naming(path):
            _write_all(descriptor, chunks)

    def write_end(self, path: str, offset: int, data: bytes) -> None:
        with self._opened(path, os.O_WRONLY) as descriptor, naming(path):
            os.lseek(descriptor, offset, os.SEEK_SET)
            _write_all(descriptor, [data])
            os.ftruncate(descriptor, offset + len(data))

    def write_again(self, path: str, offset: int) -> None:
        with self._opened(path, os.O_RDWR) as descriptor, naming(path):
            os.lseek(descriptor, offset, os.SEEK_SET)
            while chunk := os.read(descriptor, CHUNK):
                os.lseek(descriptor, -len(chunk), os.SEEK_CUR)
                _write_all(descriptor, [chunk])

    @contextmanager
    def lock(self, path: str) -> Iterator[None]:
        with self._opened(path, os.O_RDWR | os.O_CREAT) as descriptor:
            with naming(path):
                if not self._try_lock(descriptor):
                    raise Busy(path)
            try:
                yield
            finally:
                self._unlock(descriptor)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Add the path to an error from a call that only knew a descriptor."""
    try:
        yield
    except OSError as error:
        if error.filename is None:
            error.filename = path
        raise


def describe(found: os.stat_result) -> Stat:
    """Convert the result of `os.stat` to a `Stat`."""
    times = found.st_mtime_ns, found.st_ctime_ns
    return Stat(found.st_mode, found.st_size, *times, found.st_ino, found.st_dev, found.st_nlink)


def _write_all(descriptor: int, chunks: Iterable[bytes]) -> None:
    for chunk in chunks:
        rest = memoryview(chunk)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
