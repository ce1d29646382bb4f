"""Hands the terminal over to Claude Code, or spells the command that would."""

from __future__ import annotations

import os
import re
import signal
import sys

from ccs import api
from ccs.cli.redaction import printable
from ccs.messages import argument, refuse

_EXPANDED_ON_WINDOWS = re.compile(r'["%!$`\n]')  # by cmd.exe or PowerShell, even inside quotes


def find_claude() -> str:
    """The full path of `claude` on PATH, which a change of directory cannot alter. Or refuses."""
    import shutil

    if found := shutil.which("claude"):
        return os.path.abspath(found)
    step = "Install Claude Code, or add its folder to PATH. --print prints the command instead."
    raise refuse("not_found", "There is no `claude` on PATH.", step)


def start(program: str, launch: api.Launch) -> int:
    """Become Claude Code. Windows cannot, so there it is waited for, and gives the exit code."""
    changed = {**os.environ, "PWD": launch.cwd, **launch.environment}
    environment = {name: value for name, value in changed.items() if value is not None}
    command = [program, *launch.command[1:]]
    if sys.platform != "win32":
        os.chdir(launch.cwd)
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execve(program, command, environment)
    return _wait_for(command, launch.cwd, environment)


def _wait_for(command: list[str], directory: str, environment: dict[str, str]) -> int:
    import subprocess

    if command[0].lower().endswith((".cmd", ".bat")) and re.search(r"[^\w=-]", command[1]):
        message = "cmd.exe would read this session's id as a command."
        raise refuse("invalid", message, "Rename its transcript.")
    # Ctrl-C is Claude Code's to answer. A handler is not inherited, as SIG_IGN would be.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        return subprocess.call(command, cwd=directory, env=environment)
    finally:
        signal.signal(signal.SIGINT, before)


def shell_line(launch: api.Launch) -> str:
    """The launch as one command for a POSIX shell, or on Windows for cmd.exe. Or refuses."""
    if os.name == "nt":
        return _for_cmd(launch)
    settings = launch.environment.items()
    changes = [word for name, value in settings if value is None for word in ("-u", name)]
    changes += [f"{name}={value}" for name, value in settings if value is not None]
    words = [*(["env", *changes] if changes else []), *launch.command]
    return f"cd {_word(launch.cwd)} && {' '.join(map(_word, words))}"


def _word(text: str) -> str:
    """Quote text for the shell, with nothing in it that a terminal would obey."""
    unsafe = "".join({each for each in text if each != "\n" and printable(each) != each})
    if not unsafe:
        return argument(text)
    parts = re.split(f"([{re.escape(unsafe)}]+)", text)
    for index in range(1, len(parts), 2):
        octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(parts[index]))
        parts[index - 1], parts[index] = argument(parts[index - 1]), f"\"$(printf '{octal}')\""
    return "".join([*parts[:-1], argument(parts[-1])])


def _for_cmd(launch: api.Launch) -> str:
    values = [launch.cwd, *launch.command, *filter(None, launch.environment.values())]
    if any(_EXPANDED_ON_WINDOWS.search(each) or printable(each) != each for each in values):
        message = "The command has a character that cannot be quoted for a Windows shell."
        raise refuse("invalid", message, "Leave out --print.")
    changes = [f'set "{name}={value or ""}"' for name, value in launch.environment.items()]
    command = " ".join(map(argument, launch.command))
    return " && ".join([f"cd /d {argument(launch.cwd)}", *changes, command])
