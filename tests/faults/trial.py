"""One command on one home, run again and again from the same start with one fault each time."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from unittest import mock

from ccs import api
from ccs.claude import cache
from tests.crash import packs
from tests.faults import strace
from tests.faults.scenarios import EVERY_SCENARIO, ONE, Machine
from tests.support.cli import OWN_FOLDER, snapshot

# For a quick look, CCS_FAULTS_EVERY=5 tries every fifth point.
EVERY = int(os.environ.get("CCS_FAULTS_EVERY", "1"))
_OWN_FILES = re.compile(
    r"(hook\.)?lock|\w+\.json|catalog\.txt|cache|runs|agent\.log|queue(/[\w-]+\.json)?"
    r"|health|index(/\w{16})?"
    r"|snapshots(/[\d-]+\.zip)?|ops(/\w{8}(/log\.jsonl|/\w+\.copy(\.withdrawn)?)?)?"
)


class Trial:
    def __init__(self, folder, kind, standing=()):
        """`standing` are injections that hold in every run."""
        machine = Machine(folder.resolve() / "home")
        self.home, self.ccs, self.standing = machine.home, machine.ccs, standing
        self.own = Path(self.home, OWN_FOLDER)
        self.command = self.faulted = EVERY_SCENARIO[kind](machine)
        if kind != "move":  # which shows a first use, with no folder of ccs's own yet
            self._fill_cache()
        self._start = folder / "start"
        self._mark_start()
        time.sleep(0.05)  # file times come from a coarse clock
        self._began_ms = time.time_ns() // 1_000_000 - 20
        self.before = self._files()
        self._list_calls()
        self.after = self._files()
        newest = self.ccs("journal", "list", "--json").json[0]
        assert (newest["op_type"], newest["state"]) == (kind.split()[0], "completed")
        assert self.after != self.before
        self.allowed = [self.before, self.after]

    def turn_to_recovery(self, direction):
        """Kill the command just before or just after its commit, and try `recover` from there."""
        commit = next(
            index
            for index, call in enumerate(self.calls)
            if call.name == "write" and r"\"committed\"" in call.arguments
        )
        self.inject(strace.KILL, self.calls[commit + (direction == "forward")])
        self._mark_start()
        self.faulted = ("recover", f"--{direction}")
        self.allowed = [self.after if direction == "forward" else self.before]
        assert self._files() not in self.allowed
        self._list_calls()

    def failures(self, fault, calls):
        """Tries the fault at each call, and describes each broken promise."""
        assert calls
        found = []
        for call in calls[::EVERY]:
            try:
                self._check(self.inject(fault, call))
            except AssertionError as error:
                found.append(f"{fault} at {call.place}: {error}")
        return found

    def _fill_cache(self):
        """Copying the home makes it stale, so each run saves it again, however long that takes."""
        with mock.patch.object(cache, "_SETTLED_NS", 0):
            assert self.ccs("list").code == 0
        assert (self.own / "cache").exists()

    def _mark_start(self):
        shutil.rmtree(self._start, ignore_errors=True)
        _copy(self.home, self._start)

    def _run(self, *injections):
        shutil.rmtree(self.home)
        _copy(self._start, self.home)
        return strace.run(self.home, self.faulted, [*self.standing, *injections])

    def _list_calls(self):
        """Of two runs that agree: the first may compile bytecode, and any may stall."""
        earlier = None
        for _ in range(6):
            run = self._run()
            assert run.code == 0, run.output
            places = [call.place for call in run.calls]
            stalled = (self.own / "cache").exists() != (self._start / OWN_FOLDER / "cache").exists()
            if places == earlier and not stalled:
                break
            earlier = places
        else:
            raise AssertionError("no two runs made the same calls")
        self.calls = [call for call in run.calls if "INJECTED" not in call.result]

    def inject(self, fault, call):
        # A run that stalls finds its files old enough to cache, which shifts the calls' numbers.
        for _ in range(3):
            run = self._run(strace.injection(fault, call))
            fired = [each.place for each in run.calls if each.met(fault)]
            if fired == [call.place]:
                break
        assert fired == [call.place], f"the fault fired at {fired}"
        assert "Traceback" not in run.output, run.output
        codes = [-signal.SIGKILL] if fault == strace.KILL else [0, 1, 3]
        assert run.code in codes, f"exit {run.code}: {run.output}"
        return run

    def _check(self, run):
        if run.code == 0:
            self._expect(self.allowed[-1:], "it reported success")
        if self.command[0] == strace.HOOK:  # nobody recovers it: its next run does
            self._run_again()
        recovery = self.ccs("recover", "--apply")
        assert recovery.code == 0, recovery
        self._expect(self.allowed, "after recovery")
        assert not self._strays(), f"stray: {self._strays()}"
        assert self.ccs("recover", "--json").json["result"] == "nothing_to_do"
        if self._files() != self.after:
            self._run_again()

    def _run_again(self):
        if self.command[0] == strace.HOOK:
            assert api.publish_turn(api.Workspace(self.home), ONE, sleep=lambda seconds: None)
        elif self.command[0] == strace.MERGE:
            assert api.merge_packs(api.Workspace(self.home))
        else:
            again = self.ccs(*self.command, "--apply")
            assert again.code == 0, again
        self._expect([self.after], "after running it again")

    def _expect(self, states, moment):
        files = self._files().items()
        nearest = min((sorted({path for path, _ in files ^ s.items()}) for s in states), key=len)
        assert not nearest, f"{moment}, but these differ: {nearest}"

    def _files(self):
        """With the settings. Times that a run took from the clock all read as "now"."""
        settings = {path.name: path.read_bytes() for path in self.own.glob("settings.json")}
        found = {}
        for path, file in sorted(snapshot(self.home).items()):
            name = strace.RANDOM.sub("*", os.path.relpath(path, self.home))
            while name in found:
                name += " again"
            found[name] = (
                file.data and re.sub(rb"\b\d{13}\b", self._timeless, _content(path, file.data)),
                file.mode,
                "now" if (file.mtime_ns or 0) > self._began_ms * 1_000_000 else file.mtime_ns,
            )
        return settings | found

    def _timeless(self, match):
        return b"now" if int(match[0]) > self._began_ms else match[0]

    def _strays(self):
        names = [path.relative_to(self.own).as_posix() for path in self.own.rglob("*")]
        unborn = [path.name for path in self.own.glob("ops/*") if not (path / "log.jsonl").exists()]
        return unborn + [name for name in names if not _OWN_FILES.fullmatch(name)]


def _content(path, data):
    """A file's bytes or, for packs, what they hold apart from their random words."""
    if path.endswith(".ccs"):
        return b"".join(_content(*entry) for entry in packs.entries(data))
    if not (packs.is_pack(path) and (pack := packs.opened(data)).whole):
        return data
    facts = {**pack.record["about"], "run": None}, len(pack.record.get("passes", ()))
    return ascii((facts, "follows" in pack.record, pack.pieces)).encode()


def _copy(source, target):
    """Unlike shutil, cp keeps two names of one file together."""
    subprocess.run(["cp", "-a", source, target], check=True)
