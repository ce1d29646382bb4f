"""The picker of `ccs resume`, through a pseudo-terminal, timed by what its screen shows."""

import os
import select
import shutil
import statistics
import subprocess
import time
from contextlib import closing

from tests.bench.measure import CHECKOUT
from tests.bench.report import Figure
from tests.bench.scenarios import CCS, require, scenario
from tests.bench.varied import varied_home

SESSIONS, BYTES = 400, 500_000_000
COLUMNS, LINES = 80, 24
USABLE_SECONDS, KEY_MS = 0.5, 50
COMMON, ABSENT = "timeout schema", "pool connection"
KEY_GAP_SECONDS = 0.1  # a fast typist's, who waits for no search
PATIENCE_SECONDS = 120
DOWN, CLEAR, ESCAPE = "\x1b[B", "\x15", "\x1b"


class OpenPicker:
    def __init__(self, home):
        import pty
        import termios

        import pyte

        self._screen = pyte.Screen(COLUMNS, LINES)
        self._stream = pyte.ByteStream(self._screen)
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (LINES, COLUMNS))
        self._since = self._read_at = time.perf_counter()
        self._child = subprocess.Popen(
            [*CCS, "resume", "--print"],  # so that no `claude` is looked for
            env={"HOME": str(home), "LANG": "C.UTF-8", "TERM": "xterm-256color"},
            cwd=CHECKOUT,
            start_new_session=True,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        )
        os.close(theirs)

    def press(self, key):
        self._since = time.perf_counter()
        os.write(self._ours, key.encode())

    def pause(self):
        while self._read(self._since + KEY_GAP_SECONDS):
            pass

    def seconds_until(self, condition):
        """From the last key, or from the start, to the output that made the screen meet it."""
        while not condition(lines := self._screen.display):
            require(self._read(self._since + PATIENCE_SECONDS), "\n".join(["stuck at", *lines]))
        return self._read_at - self._since

    def highlights(self, word):
        rows = self._screen.buffer.values()
        cells = (row[column] for row in list(rows) for column in range(COLUMNS))
        return word in "".join(cell.data if cell.reverse else " " for cell in cells)

    def _read(self, deadline):
        if not select.select([self._ours], [], [], max(0, deadline - time.perf_counter()))[0]:
            return False
        output, self._read_at = os.read(self._ours, 1 << 16), time.perf_counter()
        self._stream.feed(output)
        return True

    def close(self):
        self.press(ESCAPE)
        try:
            require(self._child.wait(PATIENCE_SECONDS) == 130, "Esc did not close the picker")
        finally:
            self._child.kill()
            os.close(self._ours)


def is_counted(lines):
    return " of " in lines[0]


def has_preview(lines):
    return any("match 1 of" in line for line in lines)


def typing(picker, text):
    """Yield the time until each letter is on the screen."""
    for length, key in enumerate(text, 1):
        picker.pause()
        picker.press(key)
        if key != " ":
            typed = f"> {text[:length]}"
            yield picker.seconds_until(lambda lines, typed=typed: lines[0].startswith(typed))


def one_run(home):
    with closing(OpenPicker(home)) as picker:
        usable = picker.seconds_until(lambda lines: "▌ Task" in lines[2] and "quit" in lines[-1])
        keys = [*typing(picker, COMMON)]
        # Only the whole last word is highlighted once its results have come.
        results = picker.seconds_until(lambda _: picker.highlights(COMMON.split()[-1]))
        counted = picker.seconds_until(is_counted)
        picker.seconds_until(has_preview)
        previews = []
        for row in range(3, 8):
            picker.pause()
            picker.press(DOWN)
            keys.append(picker.seconds_until(lambda lines, row=row: lines[row].startswith("▌")))
            previews.append(picker.seconds_until(has_preview))
        picker.press(CLEAR)
        keys += typing(picker, ABSENT)
        none = picker.seconds_until(lambda lines: " 0 of " in lines[0])
    return (
        usable,
        statistics.median(keys),
        max(keys),
        results,
        counted,
        none,
        statistics.median(previews),
    )


@scenario("picker")
def picking(bench):
    home = bench.work / f"picker-{bench.scale:g}"
    if not home.exists():
        varied_home(home, round(SESSIONS * bench.scale), round(BYTES * bench.scale))
    shutil.rmtree(home / ".ccs-journal", ignore_errors=True)
    cold = one_run(home)
    yield Figure("Picker, no index: usable", "s", cold[0])
    yield Figure("Picker, no index: the slowest key", "ms", 1000 * cold[2])
    yield Figure("Picker, no index: common words, all counted", "s", cold[4])
    runs = [one_run(home) for _ in range(1 + bench.runs)][1:]
    usable, key, slowest, results, counted, none, preview = map(
        statistics.median, zip(*runs, strict=True)
    )
    yield Figure("Picker: usable", "s", usable, at_most=USABLE_SECONDS)
    yield Figure("Picker: a key", "ms", 1000 * key)
    yield Figure("Picker: a run's slowest key", "ms", 1000 * slowest, at_most=KEY_MS)
    yield Figure("Picker: common words, the first rows", "ms", 1000 * results)
    yield Figure("Picker: common words, all counted", "ms", 1000 * counted)
    yield Figure("Picker: words that no session has", "ms", 1000 * none)
    yield Figure("Picker: the preview of the next row", "ms", 1000 * preview)
