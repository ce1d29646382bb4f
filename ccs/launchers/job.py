"""The command by which the system starts this copy of ccs, on the folders that it is using."""

import json
import os
import re
import runpy
import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccs.claude.locations import Locations, System
from ccs.core.workspace import Workspace
from ccs.messages import Suggestion, Value, refuse

# Control characters, and bytes that are not text: no service definition can hold them.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_APP_VARIABLES = {System.MACOS: (), System.WINDOWS: ("APPDATA", "LOCALAPPDATA")}
_PRIVATE_ON_MACOS = ("Documents", "Desktop", "Downloads")


class Job(NamedTuple):
    """A command that starts ccs: the Python to run, its arguments and its environment."""

    python: str
    arguments: list[str]
    environment: dict[str, str]
    module: str = "ccs"

    @property
    def command(self) -> list[str]:
        """The whole command line."""
        # Without -P, a folder named ccs in the working directory would be run instead.
        return [self.python, "-P", "-m", self.module, *self.arguments]

    @property
    def through_shell(self) -> list[str]:
        """The command behind `sh`, for a launcher that would misread the Python's path."""
        return ["/bin/sh", "-c", 'exec "$0" "$@"', *self.command]

    @property
    def assignments(self) -> list[str]:
        """The environment as NAME=value words, quoted for a POSIX shell."""
        return [f"{name}={shlex.quote(value)}" for name, value in self.environment.items()]

    @property
    def packed(self) -> str:
        """The environment and the arguments as one word, for a launcher that sets no variables."""
        # Tasks, links and hooks replace %NAME%, $(Arg0) or ${NAME}. JSON can escape those.
        packed = json.dumps([self.environment, self.arguments])
        return packed.replace("%", r"\u0025").replace("$", r"\u0024")

    def for_windows(self, unpacker: str, reader: str) -> tuple[str, str]:
        """The program and argument line that start the job on Windows, with no console."""
        # `unpacker` is a module that calls `run_packed`. `reader` names the launcher in a refusal.
        from subprocess import list2cmdline

        program = os.path.join(os.path.dirname(self.python), "pythonw.exe")
        if variable := re.search(r"%\w+%", program):
            message = f"{reader} would read {variable[0]} in {program} as a variable."
            raise refuse("invalid", message, "Install ccs in another folder, and try again.")
        return program, list2cmdline(["-P", "-m", unpacker, self.packed])


def job_for(
    workspace: Workspace,
    command: Sequence[str],
    data_dirs: Sequence[str],
    environ: Mapping[str, str],
) -> Job:
    """The job that runs `command` on this workspace, opened with `data_dirs` and `environ`."""
    where, home_is_named = workspace.locations, workspace.named_home is not None
    places: list[dict[str, Value]] = [{"home": home_is_named and where.home}]
    places += [{"data_dir": workspace.directory(folder)} for folder in data_dirs]
    arguments = [*command, *(a for place in places for a in Suggestion("", (), place).arguments)]
    job = Job(sys.executable, arguments, {} if home_is_named else _environment(where, environ))
    for text in (*job.command, *job.environment.values()):
        if _UNWRITABLE.search(text):
            what = "a line break or another character that a service definition cannot hold"
            step = "Rename that folder, and try again."
            raise refuse("invalid", f"The path {text!r} has {what}.", step)
    return job


def _environment(where: Locations, environ: Mapping[str, str]) -> dict[str, str]:
    home = "USERPROFILE" if where.system is System.WINDOWS else "HOME"
    found = {home: where.home, "CCS_HOME": where.own}
    # Only if it is set: even its default value changes where .claude.json is looked for.
    if environ.get("CLAUDE_CONFIG_DIR"):
        found["CLAUDE_CONFIG_DIR"] = where.profile.folder
    for name in _APP_VARIABLES.get(where.system, ("XDG_CONFIG_HOME",)):
        if os.path.isabs(environ.get(name, "")):
            found[name] = environ[name]
    return found


def privacy_warnings(where: Locations, job: Job) -> list[str]:
    """Warn of each path that the agent needs in a folder that macOS closes to launchd's jobs."""
    if where.system is not System.MACOS:
        return []
    program = [job.python, os.path.realpath(job.python), os.path.dirname(os.path.dirname(__file__))]
    needed = [*program, where.own, *where.claude_folders]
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
