"""Time and peak memory of one command, run against a scratch home."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[2]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024

# A child's peak RSS starts at its parent's, so the parent is a bare interpreter, not the benchmark.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
seconds = time.perf_counter() - start
print(f"\\n[{seconds}, {usage.ru_maxrss}, {usage.ru_utime + usage.ru_stime}]", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class BenchmarkError(Exception):
    """A command failed or did not do its work, so its figures would mean nothing."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    processor: float  # seconds, user and system


class Job(NamedTuple):
    """`prepare()` comes before every run of the command, and `check(output)` after it."""

    command: list
    home: Path
    check: Callable[[str], None]
    prepare: Callable[[], None] = lambda: None


def run_once(command, home):
    """Returns the cost and what the command printed."""
    usage, output = run_metered(command, home)
    return Cost(usage.seconds, usage.megabytes), output


def run_metered(command, home, **variables):
    """Like `run_once`, with processor time too, and with `variables` in the environment."""
    done = subprocess.run(
        [sys.executable, "-I", "-S", "-c", LAUNCHER, *command],
        env={"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **variables},
        cwd=CHECKOUT,  # so that `-m ccs` is this checkout's
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        raise BenchmarkError(
            f"{command} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    seconds, peak, processor = json.loads(done.stderr.splitlines()[-1])
    return Usage(seconds, peak * RSS_UNIT / 1e6, processor), done.stdout


def measure(jobs, runs):
    """Each job's median time and highest peak in `runs` runs, after one that fills the caches.

    The jobs take turns, so that a busy spell on the machine falls on all of them.
    """
    rounds = [[run_checked(job) for job in jobs] for _ in range(1 + runs)]
    return [summary(costs) for costs in zip(*rounds[1:], strict=True)]


def run_checked(job):
    job.prepare()
    cost, output = run_once(job.command, job.home)
    job.check(output)
    return cost


def summary(costs):
    times, peaks = zip(*costs, strict=True)
    return Cost(statistics.median(times), max(peaks))
