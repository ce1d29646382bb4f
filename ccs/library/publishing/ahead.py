"""Does the next few pieces of work on other cores, while their results are taken one by one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
_WORTH_THREADS = 4 << 20  # bytes in all
_AHEAD = 4


class Ahead(Generic[T]):
    """Work that only reads files, added in the order in which its results will be wanted."""

    def __init__(self) -> None:
        self._work: list[Callable[[], T]] = []
        self._size = 0
        self._begun: dict[int, Future[T]] = {}

    def add(self, work: Callable[[], T], size: int) -> Callable[[], T]:
        """Take work that reads `size` bytes, and return what to call for its result."""
        self._work.append(work)
        self._size += size
        return partial(self._take, len(self._work) - 1)

    def _take(self, index: int) -> T:
        if self._size < _WORTH_THREADS or len(self._work) == 1:
            return self._work[index]()
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(_AHEAD)  # starts a thread only for new work, and ends with that
        for each in range(index, min(index + _AHEAD, len(self._work))):
            if each not in self._begun:
                self._begun[each] = pool.submit(self._work[each])
        pool.shutdown(wait=False)
        return self._begun.pop(index).result()
