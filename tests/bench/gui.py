"""Time the window on a made-up machine of many sessions. Exits 1 if a target is missed."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

USABLE_SECONDS = 2
KEY_SECONDS = 0.05  # a fast typist leaves about twice that between keys
TYPED = "session 1234"
SETTLING_SECONDS = 3  # ccs caches no file that changed in the last 2 s


def build(home, sessions):
    """One sidebar lists every session, and a second lists half."""
    from ccs.claude.locations import this_system
    from ccs.demo.made_up import MadeUpHome
    from journal.disk.real import real_disk

    machine = MadeUpHome(real_disk(), home, this_system())
    sidebars = [machine.sidebar("work"), machine.sidebar("personal")]
    projects = [machine.project(f"project-{number}") for number in range(100)]
    machine.sign_in("work")
    for number in range(sessions):
        name, directory, hours = f"Session {number}", projects[number % 100], 1 + number / 100
        machine.transcript(name, directory, hours_ago=hours)
        for sidebar in sidebars[: 1 + number % 2]:
            machine.row(sidebar, name, directory, hours_ago=hours)
    time.sleep(SETTLING_SECONDS)


def measure(home):
    """In a new process, so that the time includes Python's start and every import."""
    from PySide6.QtCore import QEventLoop, Qt
    from PySide6.QtWidgets import QApplication

    from ccs import api
    from ccs.gui.theme import follow_system
    from ccs.gui.window import Window

    application = QApplication(["ccs-gui"])
    follow_system(application)
    window = Window(partial(api.Workspace, home))
    window.show()
    page = window.sessions
    while not page.table.items and window.desk.lane.pending:
        application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    application.processEvents()
    window.repaint()
    usable_at, rows = time.time(), len(page.table.items)

    from PySide6.QtTest import QTest

    def timed(action):
        start = time.perf_counter()
        action()
        page.table.viewport().repaint()
        application.processEvents()
        return time.perf_counter() - start

    keys = [timed(partial(QTest.keyClick, page.filter, key)) for key in TYPED]
    narrowed = len(page.table.items)
    keys += [timed(partial(QTest.keyClick, page.filter, Qt.Key.Key_Backspace)) for _ in TYPED]
    sort = timed(partial(page.table.sortByColumn, 0, Qt.SortOrder.AscendingOrder))
    window.close()
    print(json.dumps([usable_at, rows, narrowed, keys, sort]))


def one_run(home, sessions):
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, "HOME": home}
    command = [sys.executable, "-m", "tests.bench.gui", "--measure", home]
    start = time.time()
    output = subprocess.check_output(command, env=environment, cwd=Path(__file__).parents[2])
    usable_at, rows, narrowed, keys, sort = json.loads(output)
    if rows != sessions or narrowed >= rows:
        sys.exit(f"The table showed {rows} of {sessions} sessions, and {narrowed} when filtered.")
    return usable_at - start, keys, sort


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.gui", description=__doc__)
    parser.add_argument("--sessions", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(arguments.measure)
    from tests.bench.report import hardware

    with tempfile.TemporaryDirectory() as scratch:
        home = os.path.realpath(scratch)
        build(home, arguments.sessions)
        cold, *warm = [one_run(home, arguments.sessions) for _ in range(1 + arguments.runs)]
    starts, keys, sorts = zip(*warm, strict=True)
    usable, slowest = statistics.median(starts), statistics.median(map(max, keys))
    typical = statistics.median(key for run in keys for key in run)
    print(f"Usable, warm cache: {usable:.2f} s ({min(starts):.2f} to {max(starts):.2f})")
    print(f"Usable, no cache: {cold[0]:.2f} s")
    print(f"A key in the filter: {typical * 1000:.0f} ms; a run's slowest, {slowest * 1000:.0f} ms")
    print(f"Sorting by title: {statistics.median(sorts) * 1000:.0f} ms")
    print(f"{arguments.sessions:,} sessions; medians of {arguments.runs} runs; {hardware()}")
    return int(usable > USABLE_SECONDS or slowest > KEY_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
