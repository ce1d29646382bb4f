import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, Signal, Slot

from ccs import api
from ccs.gui.wording import IN_WINDOW

T = TypeVar("T")


class Lane(QObject):
    """Runs jobs in order on one background thread, and hands their results to the main thread."""

    changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending = 0
        self.stopped = False
        self._pool = ThreadPoolExecutor(1)
        self._posted.connect(self._call, Qt.ConnectionType.QueuedConnection)

    def run(
        self, job: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        """Queue `job`. The main thread then calls `done` with its result, or `failed` with why."""

        def work() -> None:
            try:
                report = partial(done, job())
            except Exception as error:
                report = partial(failed, words_of(error))
            self.post(partial(self._finish, report))

        if not self.stopped:
            self.pending += 1
            self._pool.submit(work)
            self.changed.emit()

    def post(self, call: Callable[[], object]) -> None:
        """Have the main thread make this call. Safe to use from a job."""
        if not self.stopped:
            self._posted.emit(call)

    def stop(self) -> None:
        """Drop the waiting jobs and all reports. Python waits for a running job before it exits."""
        self.stopped = True
        self._pool.shutdown(wait=False, cancel_futures=True)

    @Slot(object)
    def _call(self, call: Callable[[], object]) -> None:
        if not self.stopped:
            call()

    def _finish(self, report: Callable[[], object]) -> None:
        self.pending -= 1
        report()
        self.changed.emit()


def words_of(error: Exception) -> str:
    """Why a job failed, for a person."""
    if isinstance(error, api.Refusal):
        return "\n".join([error.worded(IN_WINDOW), *error.candidates])
    if isinstance(error, OSError):
        return f"{error}. Put that right, and try again."
    return "This is a bug in ccs. Please report it:\n" + "".join(traceback.format_exception(error))
