"""Does the picker's slow work on one thread, so that no key has to wait for it."""

import threading
from collections.abc import Callable
from enum import IntEnum

Job = Callable[[], None]


class Lane(IntEnum):
    """A kind of work, the most urgent first. Only the latest job of each kind is wanted."""

    SEARCH = 0
    PREVIEW = 1
    SPELLING = 2
    MARKS = 3


class _Stopped(Exception):
    """Ends a long job when the picker closes."""


class Worker:
    """Runs jobs until it is stopped. `failed` gets whatever one of them raises."""

    def __init__(self, failed: Callable[[Exception], None]) -> None:
        self._failed, self._waiting = failed, dict[Lane, Job]()
        self._changed, self._is_stopped = threading.Condition(), False
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Begin with the jobs that were submitted so far."""
        self._thread.start()

    def submit(self, lane: Lane, job: Job) -> None:
        """Queue a job, in the place of any that is still waiting in its lane."""
        with self._changed:
            self._waiting[lane] = job
            self._changed.notify()

    def is_superseded(self, lane: Lane) -> bool:
        """Whether the running job of this lane may as well give up."""
        return lane in self._waiting

    def give_way(self, *lanes: Lane) -> None:
        """From inside a long job, run the jobs that are waiting in these lanes."""
        while job := self._next(lanes):
            job()

    def stop(self) -> None:
        """Wait for the running job to give up, so that it leaves no half-written cache."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify()
        if self._thread.is_alive():
            self._thread.join()

    def _next(self, lanes: tuple[Lane, ...]) -> Job | None:
        with self._changed:
            if self._is_stopped:
                raise _Stopped
            due = self._waiting.keys() & lanes
            return self._waiting.pop(min(due)) if due else None

    def _run(self) -> None:
        try:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._waiting or self._is_stopped)
                self.give_way(*Lane)
        except _Stopped:
            pass
        except Exception as error:
            self._failed(error)
