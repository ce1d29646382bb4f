"""Hands lines to the user's pager as they come, with colour only if it can show that."""

import os
import pydoc
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_ONE_PROGRAM = re.compile(r"\s*([^\s|;&]+)[^|;&]*")


def page(lines: Iterable[str]) -> None:
    """Show the lines, and return once the reader has left the pager."""
    command = os.environ.get("MANPAGER") or os.environ.get("PAGER")
    if not command and os.environ.get("TERM") not in ("dumb", "emacs") and shutil.which("less"):
        command = "less"
    if not command or os.name == "nt":
        pydoc.pager("".join(f"{_COLOUR.sub('', line)}\n" for line in lines))
        return
    environment = dict(os.environ)
    if _is_less(command):
        environment["LESS"] = f"-R {environment.get('LESS', '')}"
    else:
        lines = (_COLOUR.sub("", line) for line in lines)
    pager = subprocess.Popen(
        command, shell=True, stdin=subprocess.PIPE, errors="replace", env=environment
    )
    assert pager.stdin
    try:
        with suppress(BrokenPipeError, KeyboardInterrupt), pager.stdin as pipe:
            pipe.writelines(f"{line}\n" for line in lines)
    finally:
        while pager.returncode is None:
            with suppress(KeyboardInterrupt):  # the pager takes Ctrl-C, and still has the terminal
                pager.wait()


def _is_less(command: str) -> bool:
    """Whether it runs the real `less`, under any name. BusyBox's may show escapes as text."""
    alone = _ONE_PROGRAM.fullmatch(command)
    program = shutil.which(alone[1]) if alone else None
    return program is not None and os.path.basename(os.path.realpath(program)) == "less"
