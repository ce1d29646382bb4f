"""`ccs demo`: the real commands, each in a real process, in a made-up home."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import ccs
from ccs import api
from ccs.claude.locations import this_system
from ccs.cli.command import DONE, Call, Command, value
from ccs.cli.output import Output
from ccs.cli.redaction import printable
from ccs.messages import argument, user_shell
from journal import real_disk

if TYPE_CHECKING:
    from ccs.demo.tour import Step


def _demo(call: Call) -> int:
    from ccs.demo import tour

    out, home = call.out, _empty_folder(call.args.directory)
    steps = []
    for title, chapter in tour.build(real_disk(), home, this_system()).items():
        out.line(f"== {title} ==", "bold")
        out.line()
        steps += [_play(out, step, home) for step in chapter]
    out.document({"home": home, "steps": steps})
    out.prepared(printable(f"To play on: {_this_program()} list --home {argument(home)}"))
    return DONE


def _play(out: Output, step: Step, home: str) -> dict[str, object]:
    """Run and show one step, and return its JSON. Refuses to go on if it belies its story."""
    prompt, home = ("laptop$", step.elsewhere.home) if step.elsewhere else ("$", home)
    typed = " ".join(word.replace(home, "~") for word in step.command)
    out.line(f"# {step.story}", "bold")
    out.line(f"{prompt} ccs {typed}", "cyan")
    out.flush()
    if step.before:
        step.before()
    if step.crash_at:
        exit_code, text = _python("ccs.demo.crash", home, *step.command[1:3], step.crash_at)
        as_told = exit_code != 0 and not text
    else:
        exit_code, text = _python("ccs", *step.command, "--home", home)
        as_told = exit_code == step.exit_code
    if not (as_told and step.worked(text)):
        message = f"The demo's `ccs {typed}` did not do as told, and ended with {exit_code}."
        raise api.Refusal(f"{message} Please report this:", text.splitlines())
    for line in [*(text.splitlines() or ["(killed)"]), ""]:
        out.prepared(printable(line))
    return {"command": step.command, "exit_code": exit_code, "output": text}


def _this_program() -> str:
    import shutil

    script = os.path.join(os.path.dirname(sys.executable), "ccs")
    return "ccs" if shutil.which("ccs") else user_shell().program(shutil.which(script) or "ccs")


def _empty_folder(named: str | None) -> str:
    import tempfile

    if named is None:
        return os.path.realpath(tempfile.mkdtemp(prefix="ccs-demo-"))
    if not named.strip() or (os.path.lexists(named) and not _is_empty_folder(named)):
        raise api.Refusal(f"The demo needs a new or empty folder, and '{named}' is not one.")
    os.makedirs(named, exist_ok=True)
    return os.path.realpath(named)


def _is_empty_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.listdir(path)


def _python(module: str, *arguments: str) -> tuple[int, str]:
    import subprocess

    # The child must run this very copy of ccs, wherever it was started.
    package_parent = os.path.dirname(os.path.dirname(os.path.abspath(ccs.__file__)))
    child = subprocess.run(
        [sys.executable, "-X", "utf8", "-P", "-m", module, *arguments],
        env={**os.environ, "PYTHONPATH": package_parent, "PYTHONIOENCODING": "utf-8"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return child.returncode, child.stdout


COMMANDS = [
    Command(
        "demo",
        "tour the jobs on a made-up machine, a crash included",
        "ccs demo",
        value("directory", "DIR", "a new or empty folder; by default a temporary one", nargs="?"),
        run=_demo,
    )
]
