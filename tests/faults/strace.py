"""Runs the installed `ccs` under strace, to list its file-changing calls or to make one fail."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

SCRIPT = Path(sys.executable).with_name("ccs")
KILL = "KILL"
_CHANGING = (
    "/^(p?write.*|f(data)?sync|f?truncate|f?chmod.*|utime.*|rename.*|(un|sym)?link(at)?"
    "|mkdir.*|rmdir|creat|open.*)$"
)
_LINE = re.compile(r"(\d+) +(\w+)\((.*)\) += (.*)")
_PATH = re.compile(r'["<](/[^">]*)')
_SPLIT = re.compile(
    r"^(\d+) +(.*) <unfinished \.\.\.>\n((?:.*\n)*?)\1 +<\.\.\. \w+ resumed>", re.MULTILINE
)
# The random parts of the names of a pack and of its folder.
RANDOM = re.compile(r"(?<=/v\d-)[0-9a-f]{8}|[0-9a-f]{16}(?=\.tar\.zst)")
# What else differs between two runs: an operation's id, a digest, and a draft's process id.
_VARYING = re.compile(
    rf"{RANDOM.pattern}|(?<=/ops/)\w{{8}}|(?<=\.ccs-)[0-9a-f]{{8}}|\w+(?=\.copy$)|\d+(?=\.draft$)"
)
# What runs in the background, as programs: the hook, less the waits between its tries, and a merge.
_START = "import sys; from ccs import api; home = api.Workspace(sys.argv[-1]); "
HOOK = _START + "sys.exit(not api.publish_turn(home, sys.argv[1], sleep=lambda seconds: None))"
MERGE = _START + "done = api.merge_packs(home); sys.exit(not done or done.result != 'completed')"


class Call(NamedTuple):
    name: str
    number: int  # among the calls of this name, which is how strace counts
    path: str
    arguments: str
    result: str

    @property
    def place(self):
        return f"{self.name} #{self.number} on {self.path}"

    def met(self, fault):
        return self.result == "?" if fault == KILL else self.result.startswith(f"-1 {fault} ")


class Run(NamedTuple):
    code: int
    output: str
    calls: list[Call]


def injection(fault, call):
    action = "signal" if fault == KILL else "error"
    return f"{call.name}:{action}={fault}:when={call.number}"


def run(home, arguments, injections=()):
    trace = Path(home).with_name("trace")
    command = ["strace", "-f", "-qq", "-y", "-s200", "-o", trace, f"--trace={_CHANGING}"]
    command += [f"--inject={each}" for each in injections]
    # The filter saves time, but strace delivers no signal at a stop that the filter made.
    if not any("signal=" in each for each in injections):
        command.append("--seccomp-bpf")
    if arguments[0] in (HOOK, MERGE):
        command += [sys.executable, "-c", *arguments, home]
    else:
        command += [SCRIPT, *arguments, "--apply", "--home", home]
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    done = subprocess.run(
        command, cwd=trace.parent, env=environment, capture_output=True, text=True, timeout=120
    )
    assert trace.exists(), done.stderr
    calls = list(_changes_under(home, trace.read_text()))
    return Run(done.returncode, done.stdout + done.stderr, calls)


def _changes_under(home, trace):
    counts, joined = Counter(), True
    while joined:  # the thread that encrypts can come between a call and its result
        trace, joined = _SPLIT.subn(r"\3\1 \2", trace)
    for match in filter(None, map(_LINE.fullmatch, trace.splitlines())):
        process, name, arguments, result = match.groups()
        counts[process, name] += 1
        if name.startswith("open") and not re.search("O_CREAT|O_TRUNC", arguments):
            continue
        paths = _PATH.findall(arguments)[: 1 if "write" in name else None]
        if inside := [path for path in paths if f"{path}/".startswith(f"{home}/")]:
            path = _VARYING.sub("*", "~" + inside[0].removeprefix(home))
            yield Call(name, counts[process, name], path, arguments, result)
