"""Reads ranges of one file as if they were a file of their own."""

import io
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import IO, Any, BinaryIO


def joined(file: IO[bytes], ranges: Sequence[range], *, owned: bool = False) -> BinaryIO:
    """Open the ranges of `file`, end to end. If it is `owned`, closing closes that too."""
    return io.BufferedReader(_Joined(file, ranges, owned), 64 << 10)


class _Joined(io.RawIOBase):
    def __init__(self, file: IO[bytes], ranges: Sequence[range], owned: bool) -> None:
        self._file, self._ranges, self._owned = file, ranges, owned
        self._starts = [0, *accumulate(map(len, ranges))]
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._starts[-1])[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self._starts, self._position) - 1
        if index == len(self._ranges):
            return 0
        rest = self._ranges[index][self._position - self._starts[index] :]
        self._file.seek(rest.start)
        data = self._file.read(min(len(buffer), len(rest)))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if self._owned:
            self._file.close()
        super().close()
