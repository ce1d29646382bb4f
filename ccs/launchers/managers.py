"""launchd, systemd and Task Scheduler: where each wants its definition, and what to tell it."""

import os
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from ccs.claude.locations import Locations, System
from ccs.core.workspace import Workspace
from ccs.launchers.definitions import launch_agent, scheduled_task, systemd_unit
from ccs.launchers.job import Job
from ccs.messages import argument, refuse, suggest, why

_NAME = "ccs-agent"
# Longer than systemd gives a service to stop.
_ANSWER_SECONDS = 120
# Longer than launchd gives it.
_UNLOAD_SECONDS = 25


class Answer(NamedTuple):
    code: int | None  # None if the program could not be run
    said: str


def ask(command: list[str]) -> Answer:
    import subprocess

    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_ANSWER_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return Answer(None, why(error))
    return Answer(done.returncode, " ".join((done.stderr or done.stdout).split()))


def as_typed(*commands: list[str]) -> str:
    return ", then ".join(f"`{' '.join(map(argument, command))}`" for command in commands)


class Manager(ABC):
    name: str
    definition: str
    query: list[str]
    absent_codes: tuple[int, ...]  # by which `query` says no, rather than fails
    starting: list[list[str]]
    stopping: list[list[str]]

    @abstractmethod
    def define(self, job: Job, environ: Mapping[str, str]) -> bytes: ...

    def loaded(self) -> bool | None:
        code = ask(self.query).code
        return True if code == 0 else False if code in self.absent_codes else None

    def start(self) -> None:
        for index, command in enumerate(self.starting):
            if (answer := ask(command)).code != 0:
                said = answer.said or f"exit code {answer.code}"
                raise refuse(
                    "unwritable",
                    f"{self.definition} is written, but {self.name} did not start the agent "
                    f"({said}).",
                    f"Put that right, and run {as_typed(*self.starting[index:])}.",
                    suggest("agent run") + f" works without {self.name}.",
                )

    def stop(self) -> bool:
        """False if it cannot be asked. Stopping what is not there fails, so the result decides."""
        answers = [ask(command) for command in self.stopping]
        complaint = next((answer for answer in answers if answer.code != 0), None)
        # launchctl can return while the job is still ending.
        deadline = time.monotonic() + (0 if complaint else _UNLOAD_SECONDS)
        while (loaded := self.loaded()) and time.monotonic() < deadline:
            time.sleep(0.2)
        if loaded:
            message = (
                f"{self.name} did not stop the agent ({complaint.said if complaint else 'yet'})."
            )
            raise refuse("in_use", message, f"Run {as_typed(*self.stopping)}, and try again.")
        return loaded is not None


def _user_id() -> int:
    if sys.platform == "win32":
        raise OSError("Windows has no numeric user ids")
    return os.getuid()


class _Launchd(Manager):
    name = "launchd"
    absent_codes = (113,)
    _label = f"local.{_NAME}"

    def __init__(self, home: str) -> None:
        self.definition = os.path.join(home, "Library", "LaunchAgents", f"{self._label}.plist")
        domain = f"gui/{_user_id()}"
        service = f"{domain}/{self._label}"
        self.query = ["launchctl", "print", service]
        self.starting = [
            ["launchctl", "enable", service],
            ["launchctl", "bootstrap", domain, self.definition],
        ]
        self.stopping = [["launchctl", "bootout", service]]

    def define(self, job: Job, environ: Mapping[str, str]) -> bytes:
        return launch_agent(job, self._label)


class _Systemd(Manager):
    name = "systemd"
    absent_codes = (3, 4)

    def __init__(self, home: str) -> None:
        unit, systemctl = f"{_NAME}.service", ["systemctl", "--user"]
        self.definition = os.path.join(home, ".config", "systemd", "user", unit)
        self.query = [*systemctl, "is-active", unit]
        self.starting = [
            [*systemctl, "daemon-reload"],
            # By its path, since systemd's own XDG_CONFIG_HOME may be another than this shell's.
            [*systemctl, "enable", self.definition],
            [*systemctl, "restart", unit],
        ]
        self.stopping = [[*systemctl, "stop", unit], [*systemctl, "disable", unit]]

    def define(self, job: Job, environ: Mapping[str, str]) -> bytes:
        return systemd_unit(job)


class _TaskScheduler(Manager):
    name = "Task Scheduler"
    absent_codes = (1,)

    def __init__(self, home: str) -> None:
        self.definition = os.path.join(home, "AppData", "Local", "ccs", f"{_NAME}.xml")
        self._profile = os.path.basename(home)
        task = ["/TN", f"{_NAME}-{self._profile}"]  # all users share one list of tasks
        self.query = ["schtasks", "/Query", *task]
        self.starting = [
            ["schtasks", "/Create", *task, "/XML", self.definition, "/F"],
            ["schtasks", "/Run", *task],
        ]
        self.stopping = [["schtasks", "/End", *task], ["schtasks", "/Delete", *task, "/F"]]

    def define(self, job: Job, environ: Mapping[str, str]) -> bytes:
        user = (environ.get("USERDOMAIN"), environ.get("USERNAME") or self._profile)
        return scheduled_task(job, "\\".join(filter(None, user)))


def manager_for(where: Locations) -> Manager:
    if where.system is System.MACOS:
        return _Launchd(where.home)
    return _TaskScheduler(where.home) if where.system is System.WINDOWS else _Systemd(where.home)


def agent_installed(workspace: Workspace) -> bool:
    return workspace.disk.stat(manager_for(workspace.locations).definition) is not None
