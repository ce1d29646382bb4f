"""What is measured. A benchmark is a generator of `Result`s or `Figure`s under `@scenario`."""

import functools
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.bench.machine import (
    DATA,
    RARE_EVERY,
    RARE_WORDS,
    busy_machine,
    one_session_machine,
    project_machine,
    talkative_machine,
)
from tests.bench.measure import BenchmarkError, Job, measure, run_once
from tests.bench.report import Result

PEER_NAME = "claude-code-sessions"
PEER_VERSION = "0.16.5"
CCS = [sys.executable, "-m", "ccs"]
HUGE_TRANSCRIPT_BYTES = 10**9
GROWTH = 10
SEARCHED_BYTES = 2 * 10**9
SMALL_PROJECT = 100
PROJECT_SLOWDOWN = 12

STAT_EVERY_FILE = """
import os
paths = [os.path.join(d, name) for d, _, names in os.walk(os.environ["HOME"]) for name in names]
print(len([os.stat(path) for path in paths]))
"""
CCS_WITHOUT_HARD_LINKS = """
import errno, os, runpy
def refuse(*args, **kwargs):
    raise OSError(errno.EPERM, "this file system has no hard links")
os.link = refuse
runpy.run_module("ccs", run_name="__main__")
"""

SCENARIOS = {}


def scenario(name):
    def register(function):
        SCENARIOS[name] = function
        return function

    return register


@dataclass
class Bench:
    """What scenarios share. The machine and the peer are set up when first needed."""

    work: Path
    peer_environment: Path | None
    scale: float
    runs: int

    @functools.cached_property
    def machine(self):
        return busy_machine(self.work, self.scale)

    @functools.cached_property
    def peer(self):
        environment = self.peer_environment or self.work / "peer"
        script = environment / "bin" / PEER_NAME
        if not script.exists():
            require(not self.peer_environment, f"--peer: there is no {script}")
            subprocess.run([sys.executable, "-m", "venv", environment], check=True)
            install = [environment / "bin" / "pip", "install", f"{PEER_NAME}=={PEER_VERSION}"]
            subprocess.run(install, check=True, stdout=sys.stderr)
        _, version = run_once([script, "--version"], self.machine.home)
        require(PEER_VERSION in version, f"the peer is not {PEER_VERSION}: {version}")
        return [script]

    def measure(self, *jobs):
        return measure(jobs, self.runs)


def require(condition, problem):
    if not condition:
        raise BenchmarkError(problem)


def warm_and_cold(machine, arguments, check):
    """Keep this order: each cold run leaves the cache that the next warm one reads."""
    cache = machine.home / ".ccs-journal" / "cache"

    def remove_cache():
        require(cache.exists(), f"found no cache to remove at {cache}")
        cache.unlink()

    warm = Job([*CCS, *arguments], machine.home, check)
    return warm, warm._replace(prepare=remove_cache)


@scenario("list")
def listing(bench):
    machine = bench.machine

    peer, *costs = bench.measure(
        Job([*bench.peer, "list"], machine.home, lists_every_session(machine)),
        floor_job(machine),
        *list_jobs(machine),
    )
    yield from beside_the_peer("`list`", peer, costs, warm_target=30, cold_target=10)


def lists_every_session(machine):
    def check(output):
        listed = {word[:8] for word in output.split()}
        missing = [session.id for session in machine.sessions if session.id[:8] not in listed]
        require(not missing, f"{len(missing)} sessions are not listed, such as {missing[:3]}")

    return check


def list_jobs(machine):
    return warm_and_cold(machine, ["list"], lists_every_session(machine))


def floor_job(machine):
    """The least that any Python program can do here: start, and stat every file."""

    def saw_the_files(output):
        require(int(output) > len(machine.sessions), f"saw only {output.strip()} files")

    return Job([sys.executable, "-c", STAT_EVERY_FILE], machine.home, saw_the_files)


def beside_the_peer(name, peer, costs, warm_target, cold_target=None):
    floor, warm, cold = costs
    for cache, cost, target in ("warm", warm, warm_target), ("cold", cold, cold_target):
        yield Result(f"{name}, {cache}", cost, peer, target, times_smaller=10, floor=floor)


def rows_of(machine):
    return list((machine.home / DATA).glob("claude-code-sessions/*/*/local_*.json"))


def unlisted_in(machine):
    listed = {path.stem for path in rows_of(machine)}
    return {session.id for session in machine.sessions if session.row_id not in listed}


def doctor_jobs(machine):
    unlisted = unlisted_in(machine)

    def finds_the_unlisted(output):
        findings = json.loads(output)["findings"]
        found = {each["session_id"] for each in findings if each["kind"] == "unlisted_session"}
        require(found == unlisted, f"wrong about {len(found ^ unlisted)} unlisted sessions")

    return warm_and_cold(machine, ["doctor", "--json"], finds_the_unlisted)


@scenario("doctor")
def doctor(bench):
    machine = bench.machine
    unlisted = unlisted_in(machine)

    def names_the_unlisted(output):
        missing = [each for each in unlisted if each not in output]
        require(not missing, f"the peer misses {len(missing)} unlisted sessions")

    peer, *costs = bench.measure(
        Job([*bench.peer, "doctor", "--json"], machine.home, names_the_unlisted),
        floor_job(machine),
        *doctor_jobs(machine),
    )
    yield from beside_the_peer("`doctor`", peer, costs, warm_target=20)


def mirror_jobs(machine):
    def plans_something(output):
        require(json.loads(output)["changes"], "the mirror plans nothing")

    return warm_and_cold(machine, ["mirror", "--json"], plans_something)


@scenario("growth")
def growth(bench):
    small, large = bench.machine, busy_machine(bench.work, bench.scale * GROWTH)
    few, many = len(rows_of(small)), len(rows_of(large))
    for name, jobs in ("list", list_jobs), ("doctor", doctor_jobs), ("mirror", mirror_jobs):
        costs = bench.measure(*jobs(small), *jobs(large))
        for cache, before, after in zip(["warm", "cold"], costs[:2], costs[2:], strict=True):
            yield Result(
                f"`{name}`, {cache}, {many:,} rows against {few:,}",
                after,
                grown_from=(before, many / few),
                under_megabytes=200,
            )


@scenario("move")
def huge_move(bench):
    size = round(HUGE_TRANSCRIPT_BYTES * bench.scale)
    for way, command, linked in [
        ("by hard link", CCS, True),
        ("where links fail", [sys.executable, "-c", CCS_WITHOUT_HARD_LINKS], False),
    ]:
        with tempfile.TemporaryDirectory(dir=bench.work) as home:
            cost = move_once(one_session_machine(Path(home), size), command, linked)
        yield Result(f"`move` of {size / 1e9:g} GB, {way} (one run)", cost, under_megabytes=100)


def move_once(machine, command, linked):
    (session,) = machine.sessions
    pattern = f".claude/projects/*/{session.id}.jsonl"
    (source,) = machine.home.glob(pattern)
    before = source.stat()
    target = machine.home / "elsewhere"
    target.mkdir()
    cost, _ = run_once([*command, "move", session.id, target, "--apply"], machine.home)
    found = list(machine.home.glob(pattern))
    require(len(found) == 1 and found != [source], f"the transcript did not move: {found}")
    after = found[0].stat()
    require(after.st_size > before.st_size, "the moved transcript is short or has no stamp")
    require((after.st_ino == before.st_ino) == linked, "the transcript moved by the other method")
    return cost


@scenario("search")
def search(bench):
    ripgrep = shutil.which("rg")
    require(ripgrep, "install ripgrep: `rg` is not on PATH")
    size = round(SEARCHED_BYTES * bench.scale)
    machine = talkative_machine(bench.work, size)
    rare = machine.sessions[::RARE_EVERY]
    latin, cyrillic = RARE_WORDS.lower().split()
    for kind, word, holders, slower in [
        ("a rare word", latin, rare, 5),
        ("a rare Cyrillic word", cyrillic, rare, None),
        ("a common word", "timeout", machine.sessions, None),
    ]:

        def finds_them(output, holders=holders):
            found = [session for session in machine.sessions if session.id[:8] in output]
            require(found == holders, f"found {len(found)} sessions, not {len(holders)}")

        # Unlike a list of files, a count makes ripgrep read each one to its end, as ccs does.
        count = [ripgrep, "-uu", "-i", "-F", "-c", word, machine.home / ".claude" / "projects"]
        peer, cost = bench.measure(
            Job(count, machine.home, finds_them),
            Job([*CCS, "search", "--tools", word], machine.home, finds_them),
        )
        name = f"`search --tools` of {size / 1e9:g} GB for {kind} (the peer is ripgrep)"
        yield Result(name, cost, peer, times_slower=slower, under_megabytes=150)


@scenario("project")
def project_move(bench):
    few = max(1, round(SMALL_PROJECT * bench.scale))
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        machines = [project_machine(Path(folder, str(n)), n) for n in (few, few * GROWTH)]
        small, large = bench.measure(*map(rename_job, machines))
    yield Result(f"`move --project`, {few:,} sessions", small)
    name = f"`move --project`, {few * GROWTH:,} sessions"
    yield Result(name, large, grown_from=(small, PROJECT_SLOWDOWN))


def rename_job(machine):
    """Each run renames the project's folder once more, and has ccs follow it."""
    first = Path(machine.sessions[0].directory)
    names = (first.with_name(f"renamed-{number}") for number in itertools.count())
    command = [*CCS, "move", "--apply", "--project", None, first]

    def rename():
        old, new = command[-1], next(names)
        old.rename(new)
        command[-2:] = old, new
        shutil.rmtree(machine.home / ".ccs-journal", ignore_errors=True)

    def all_arrived(output):
        new = command[-1]
        filed = list(machine.home.glob(f".claude/projects/*-{new.name}/*.jsonl"))
        require(len(filed) == len(machine.sessions), f"only {len(filed)} transcripts moved")
        directories = {json.loads(path.read_bytes())["cwd"] for path in rows_of(machine)}
        require(directories == {str(new)}, f"the rows name {directories}")

    return Job(command, machine.home, all_arrived, rename)
