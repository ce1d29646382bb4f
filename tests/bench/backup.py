"""Benchmarks of `ccs backup`, its hook and `ccs restore`, beside restic where it is installed."""

import functools
import os
import shutil
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ccs import api
from tests.bench.machine import SETTLING_SECONDS
from tests.bench.measure import CHECKOUT, run_metered
from tests.bench.report import Figure
from tests.bench.scenarios import CCS, HUGE_TRANSCRIPT_BYTES, require, scenario
from tests.bench.sharing import last_message
from tests.bench.varied import Chat, varied_home

SESSIONS, HOME_BYTES = 400, 500 * 10**6
LONG_TRANSCRIPTS = 50 * 10**6, 500 * 10**6
ORDINARY_TRANSCRIPT = 500_000
FEW, MANY_TRANSCRIPTS, MANY_SIDE_FILES = 5, 20_000, 3_000
TURNS = 500
QUIET_SECONDS = 9 * 86400  # long enough for packs to be merged, and for replaced ones to go
PASSPHRASE = "a made-up passphrase for the benchmark"
KINDS = {"plain": False, "encrypted": True}
STARTER = [sys.executable, "-P", "-m", "ccs.launchers.hook", "[{}, []]"]


@contextmanager
def scratch(parent):
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


def scaled(bench, amount):
    return max(1, round(amount * bench.scale))


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def size_of(folder):
    return sum(path.stat().st_size for path in files_in(folder))


def medians(samples):
    """The median of each field of some named tuples."""
    return type(samples[0])(*map(statistics.median, zip(*samples, strict=True)))


def require_restored(chats, home):
    found = {path.stem: path for path in home.glob(".claude/projects/*/*.jsonl")}
    for chat in chats:
        require_whole(chat, found.get(chat.id), chat.path.stat().st_size)


def require_whole(chat, copy, size):
    require(copy and copy.exists(), f"{chat.id} was not restored")
    require(copy.stat().st_size >= size, f"the restored {chat.id} is short")
    require(last_message(copy) == chat.conversation.parent, f"{chat.id} lacks its last turn")


def ccs(home, *arguments, **variables):
    usage, _ = run_metered([*CCS, *arguments, "--home", home], home, **variables)
    return usage


class Library:
    """A library in `folder`, for the sessions of `home`."""

    def __init__(self, folder, home, encrypted=False):
        self.store = folder / "library"
        self.home = home
        self.journal = home / ".ccs-journal"
        self.options = ["--encrypt"] if encrypted else []
        self.secret = {"CCS_PASSPHRASE": PASSPHRASE} if encrypted else {}

    def first_backup(self):
        shutil.rmtree(self.journal, ignore_errors=True)
        return ccs(self.home, "backup", self.store, *self.options, "--apply", **self.secret)

    def backup(self):
        return ccs(self.home, "backup", "--apply")

    def verify(self):
        return ccs(self.home, "backup", "--verify")

    def restore(self, chats):
        """Restore all into an empty home, and check that `chats` are there."""
        with scratch(self.store.parent) as home:
            usage = ccs(home, "restore", "--all", "--from", self.store, "--apply", **self.secret)
            require_restored(chats, home)
        return usage

    def hook(self, chat):
        return ccs(self.home, "library", "hook", "run", "--session", chat.id)

    def starter(self):
        """What Claude Code runs. Given no event, it starts nothing."""
        usage, _ = run_metered(STARTER, self.home, PYTHONPATH=str(CHECKOUT))
        return usage


@functools.cache
def restic_program():
    program = shutil.which("restic")
    if not program:
        advice = "micromamba create -p DIR -c conda-forge restic, then put DIR/bin on PATH"
        print(f"restic is not on PATH, so it is left out. To get it: {advice}", file=sys.stderr)
    return program and os.path.abspath(program)


class Restic:
    """A repository in `folder` for the same files, with a cache and a HOME of its own."""

    def __init__(self, folder, home):
        self.folder = folder / "restic"
        self.folder.mkdir()
        self.store = self.folder / "repository"
        self.source = home / ".claude"
        self.run("init")

    def run(self, *arguments):
        where = ["--repo", self.store, "--cache-dir", self.folder / "cache"]
        command = [restic_program(), *where, *arguments]
        usage, _ = run_metered(command, self.folder, RESTIC_PASSWORD=PASSPHRASE)
        return usage

    def backup(self):
        return self.run("backup", self.source)

    first_backup = backup

    def verify(self):
        return self.run("check", "--read-data")

    def restore(self, chats):
        with scratch(self.folder) as home:
            usage = self.run("restore", f"latest:{self.source}", "--target", home / ".claude")
            require_restored(chats, home)
        return usage


class RoundTrip(NamedTuple):
    megabytes: float | None = None
    backup: float | None = None
    processor: float | None = None
    verify: float | None = None
    restore: float | None = None


def round_trip(tool, chats):
    os.sync()  # or one tool's fsync would wait for what the other left unwritten
    backup = tool.first_backup()
    size = size_of(tool.store) / 1e6
    verify, restore = tool.verify(), tool.restore(chats)
    return RoundTrip(size, backup.seconds, backup.processor, verify.seconds, restore.seconds)


@scenario("backup-first")
def first_backup(bench):
    tools = {kind: functools.partial(Library, encrypted=on) for kind, on in KINDS.items()}
    if restic_program():
        tools["restic"] = Restic
    trips = {name: [] for name in tools}
    with scratch(bench.work) as home:
        chats = varied_home(home, scaled(bench, SESSIONS), scaled(bench, HOME_BYTES))
        yield Figure(f"Transcripts of {len(chats):,} sessions", "MB", size_of(home) / 1e6)
        for _ in range(bench.runs):
            for name, tool in tools.items():
                with scratch(bench.work) as folder:
                    trips[name].append(round_trip(tool(folder, home), chats))
    peer = medians(trips["restic"]) if restic_program() else RoundTrip()
    for kind in KINDS:
        ours = medians(trips[kind])
        yield Figure(f"The library, {kind}", "MB", ours.megabytes, peer.megabytes, times=1.1)
        yield Figure(f"First `backup`, {kind}", "s", ours.backup, peer.backup, times=1)
        yield Figure(f"First `backup`, {kind}: processor", "s", ours.processor, peer.processor)
        yield Figure(f"`backup --verify`, {kind}", "s", ours.verify, peer.verify)
        yield Figure(f"`restore --all`, {kind}", "s", ours.restore, peer.restore)


class Written:
    """Counts the bytes that a folder's files gain. A file not merely appended to counts in full.

    It cannot see a file that comes and goes in between.
    """

    def __init__(self, folder):
        self.folder = folder
        self.before = {path: (path.stat(), path.read_bytes()) for path in files_in(folder)}

    def kilobytes(self):
        return sum(map(self.bytes_to, files_in(self.folder))) / 1000

    def bytes_to(self, path):
        now = path.stat()
        then, data = self.before.get(path, (None, b""))
        appended = then and then.st_ino == now.st_ino and path.read_bytes().startswith(data)
        return now.st_size - len(data) if appended else now.st_size


class Turn(NamedTuple):
    processor: float | None = None
    stored: float | None = None  # KB, like the next
    journalled: float = 0
    starter: float = 0  # its part of `processor`


def hook_turn(library, chat):
    stored, journalled = Written(library.store), Written(library.journal)
    starter, hook = library.starter().processor, library.hook(chat).processor
    turn = Turn(starter + hook, stored.kilobytes(), journalled.kilobytes(), starter)
    require(turn.stored, "the hook published nothing")
    return turn


def restic_turn(restic):
    before = size_of(restic.store)
    usage = restic.backup()
    return Turn(usage.processor, (size_of(restic.store) - before) / 1000)


def median_turn(bench, library, chat, restic=None):
    """Our median turn and restic's, after one that fills the caches."""
    ours, theirs = [], []
    for _ in range(1 + bench.runs):
        chat.add_turn()
        ours.append(hook_turn(library, chat))
        if restic:
            theirs.append(restic_turn(restic))
    return medians(ours[1:]), medians(theirs[1:]) if restic else Turn()


@scenario("backup-turn")
def short_turn(bench):
    for size in (scaled(bench, each) for each in LONG_TRANSCRIPTS):
        with scratch(bench.work) as folder:
            home = folder / "home"
            chat = Chat(home, 0, size)
            time.sleep(SETTLING_SECONDS)
            library, restic = Library(folder, home), restic_program() and Restic(folder, home)
            for tool in filter(None, [library, restic]):
                tool.first_backup()
            ours, peer = median_turn(bench, library, chat, restic)
            library.restore([chat])
        name = f"A 2 KB turn on {size / 1e6:g} MB"
        yield Figure(f"{name}: to the library", "KB", ours.stored, peer.stored, under=10)
        yield Figure(f"{name}: processor", "s", ours.processor, peer.processor, times=0.5)
        yield Figure(f"{name}: the starter's part of that", "s", ours.starter)


def crowded_turn(bench, transcripts, side_files):
    """The first backup of such a home, and the median turn after it."""
    with scratch(bench.work) as folder:
        home = folder / "home"
        chat = Chat(home, 0, ORDINARY_TRANSCRIPT)
        chat.add_side_files(side_files)
        for number in range(1, transcripts):
            Chat(home, number)
        time.sleep(SETTLING_SECONDS)
        library = Library(folder, home)
        return library.first_backup(), median_turn(bench, library, chat)[0]


@scenario("backup-crowd")
def turn_in_a_crowd(bench):
    transcripts, side_files = scaled(bench, MANY_TRANSCRIPTS), scaled(bench, MANY_SIDE_FILES)
    _, few = crowded_turn(bench, FEW, FEW)
    beside = functools.partial(Figure, beside=f"with {FEW}")
    for crowd, counts in [
        (f"{transcripts:,} transcripts", (transcripts, FEW)),
        (f"{side_files:,} side files", (FEW, side_files)),
    ]:
        backup, many = crowded_turn(bench, *counts)
        name = f"A 2 KB turn with {crowd}"
        yield Figure(f"First `backup` with {crowd}", "s", backup.seconds)
        yield beside(f"{name}: processor", "s", many.processor, few.processor)
        yield beside(f"{name}: to the journal", "KB", many.journalled, few.journalled)
        yield beside(f"{name}: to the library", "KB", many.stored, few.stored, under=10)


def publish(home, chat):
    """The processor time, in milliseconds, of publishing in this process."""
    start = time.process_time()
    workspace = api.Workspace(home, environ={}, processes=lambda system: [])
    published = api.publish_turn(workspace, chat.id, sleep=lambda seconds: None)
    require(published, "a turn was not published")
    return (time.process_time() - start) * 1000


def make_quiet(paths):
    then = time.time() - QUIET_SECONDS
    for path in paths:
        os.utime(path, (then, then))


@scenario("backup-settle")
def long_session(bench):
    turns = scaled(bench, TURNS)
    with scratch(bench.work) as folder:
        home = folder / "home"
        library, other = Library(folder, home), Chat(home, 0)
        library.first_backup()
        other.add_turn()
        publish(home, other)  # so that the first turn does not pay for the imports
        chat = Chat(home, 1)
        times = [publish(home, chat)]
        for _ in range(turns - 1):
            chat.add_turn()
            times.append(publish(home, chat))

        def packs():
            return [path for copy in library.store.glob(f"*/{chat.id}") for path in files_in(copy)]

        unsettled = len(packs())
        make_quiet([chat.path])
        for _ in ("merge", "remove what was merged"):
            make_quiet(packs())
            library.backup()
        settled = len(packs())
        require(settled, f"found no folder for {chat.id} in the library")
        library.restore([chat])
    yield Figure(f"Turn {turns:,}, in process: processor", "ms", times[-1], times[0], "on turn 1")
    early, late = statistics.median(times[:10]), statistics.median(times[-10:])
    yield Figure("The last ten turns: median", "ms", late, early, "on the first ten")
    name = f"A session of {turns:,} turns, settled"
    yield Figure(name, "files", settled, unsettled, "before", at_most=10)


@scenario("backup-memory")
def huge_backup(bench):
    size = scaled(bench, HUGE_TRANSCRIPT_BYTES)
    for kind, encrypted in KINDS.items():
        with scratch(bench.work) as folder:
            home = folder / "home"
            Chat(home, 0)
            library = Library(folder, home, encrypted)
            library.first_backup()  # the only step that is given the passphrase
            chat = Chat(home, 1, size)
            time.sleep(SETTLING_SECONDS)
            steps = {"`backup`": library.backup()}
            chat.add_turn()
            steps["The hook"] = library.hook(chat)
            steps["`backup --verify`"] = library.verify()
            length = chat.path.stat().st_size
            chat.path.unlink()  # as Claude Code's clean-up would
            steps["`restore`"] = ccs(home, "restore", chat.id, "--apply")
            require_whole(chat, chat.path, length)
        for step, usage in steps.items():
            name = f"{step}, {size / 1e9:g} GB, {kind} (one run of {usage.seconds:.1f} s): memory"
            yield Figure(name, "MB", usage.megabytes, under=150)
