"""Decides when the next pass runs: soon after a change, and at least twice a minute."""

import os
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress

from ccs.agent.records import AgentRun

LONGEST_PAUSE = 30.0
_SHORTEST_PAUSE = 1.0
_TICK_MS = 500


class Watcher:
    """Watches folders for changes, during a pass too, so that none is missed between passes."""

    def __init__(self, complain: Callable[[str], None]) -> None:
        self._complain = complain
        self._complaint = ""
        self._watched: dict[str, int] = {}
        self._batches: Generator[object, None, None] | None = None

    def follow(self, folders: Sequence[str]) -> None:
        """Watch these folders and no others, leaving out any that cannot be reached."""
        wanted = {}
        for folder in folders:
            with suppress(OSError):  # the pass reports it
                wanted[folder] = os.stat(folder).st_ino  # a folder made anew needs a new watch
        if self._batches and wanted == self._watched:
            return
        self.close()
        self._watched = wanted
        if wanted:
            from watchfiles import watch

            self._batches = watch(
                *wanted,
                watch_filter=None,
                step=_TICK_MS // 2,
                rust_timeout=_TICK_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            )
            self.changed()  # the generator watches nothing until it is first read

    def changed(self) -> bool:
        """Wait about half a second for a change in the watched folders, and say if one came."""
        if self._batches is None:
            time.sleep(_TICK_MS / 1000)
            return False
        try:
            return bool(next(self._batches))
        except (OSError, RuntimeError) as error:  # such as the system's limit on watches
            self.close()
            if str(error) != self._complaint:
                self._complaint = str(error)
                self._complain(f"Cannot watch for changes ({error}). Passes run by the clock.")
            return False

    def close(self) -> None:
        """Stop watching."""
        if self._batches:
            self._batches.close()
        self._batches = None


def keep_running(
    one_pass: Callable[[], AgentRun],
    changed: Callable[[], bool],
    stopped: Callable[[], bool],
    clock: Callable[[], float] = time.monotonic,
) -> AgentRun:
    """Run passes until `stopped`, and return the last. One that has begun is always finished."""
    retry = _SHORTEST_PAUSE
    while True:
        run = one_pass()
        ended, woken = clock(), False
        # Quitting the app gives no sign, so a wait is tried again: soon at first, then seldom.
        retry = min(retry * 2, LONGEST_PAUSE) if run.why else _SHORTEST_PAUSE
        latest = retry if run.why else LONGEST_PAUSE
        # A failed pass's own writes and rollback look like changes, and must not start the next.
        earliest = latest if run.result == "failed" else _SHORTEST_PAUSE
        while not stopped() and clock() - ended < (earliest if woken else latest):
            woken |= changed()
        if stopped():
            return run
        if woken and run.result != "failed":
            retry = _SHORTEST_PAUSE
