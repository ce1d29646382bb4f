"""The command that a service manager runs: this ccs, with the locations that it has now."""

import json
import os
import re
import runpy
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccs.claude import Locations, System
from ccs.messages import Refusal

# Controls, and bytes that are not text: no definition can hold them.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_APP_VARIABLES = {System.MACOS: (), System.WINDOWS: ("APPDATA", "LOCALAPPDATA")}
_PRIVATE_ON_MACOS = ("Documents", "Desktop", "Downloads")


class Job(NamedTuple):
    python: str
    arguments: list[str]  # of ccs
    environment: dict[str, str]

    @property
    def command(self) -> list[str]:
        # Without -P, a folder named ccs in the working directory would be run instead.
        return [self.python, "-P", "-m", "ccs", *self.arguments]


def job_for(
    where: Locations,
    command: Sequence[str],
    home_is_named: bool,
    data_dirs: Sequence[str],
    environ: Mapping[str, str],
) -> Job:
    """`data_dirs` are only those that were named: the others are looked for in every pass."""
    arguments = [*command, *(["--home", where.home] if home_is_named else [])]
    for folder in data_dirs:
        arguments += ["--data-dir", folder]
    job = Job(sys.executable, arguments, {} if home_is_named else _environment(where, environ))
    for text in (*job.command, *job.environment.values()):
        if _UNWRITABLE.search(text):
            raise Refusal(
                f"The path {text!r} has a line break or another character that a service "
                "definition cannot hold. Rename that folder, and try again."
            )
    return job


def _environment(where: Locations, environ: Mapping[str, str]) -> dict[str, str]:
    home = "USERPROFILE" if where.system is System.WINDOWS else "HOME"
    found = {home: where.home, "CCS_HOME": where.own}
    # Setting it to its default would move .claude.json.
    if environ.get("CLAUDE_CONFIG_DIR"):
        found["CLAUDE_CONFIG_DIR"] = where.config
    for name in _APP_VARIABLES.get(where.system, ("XDG_CONFIG_HOME",)):
        if os.path.isabs(environ.get(name, "")):
            found[name] = environ[name]
    return found


def privacy_warnings(where: Locations, job: Job) -> list[str]:
    """macOS lets a terminal into these folders, but not what launchd starts."""
    if where.system is not System.MACOS:
        return []
    program = [job.python, os.path.realpath(job.python), os.path.dirname(os.path.dirname(__file__))]
    needed = [*program, where.own, where.config, *(folder.path for folder in where.data_dirs)]
    return [
        f"{path} is in {name}, which macOS may not let the agent read. Move it elsewhere and "
        "install the agent again."
        for path in dict.fromkeys(needed)
        for name in _PRIVATE_ON_MACOS
        if (path + os.sep).casefold().startswith(os.path.join(where.home, name, "").casefold())
    ]


def run_packed(module: str) -> None:
    """Run a module with the variables and arguments that `Job.for_windows` packed."""
    environment, sys.argv[1:] = json.loads(sys.argv[1])
    os.environ.update(environment)
    runpy.run_module(module, run_name="__main__")
