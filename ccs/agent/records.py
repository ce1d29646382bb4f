"""What the agent keeps in ccs's own folder: its options, its last pass and its log."""

from contextlib import suppress
from typing import Literal

from msgspec import Struct, field, structs

from ccs.core.background_log import write_log
from ccs.messages import Refusal, Suggestion
from ccs.stored import Stored, StoredFiles
from journal import Disk


class AgentOptions(Struct, frozen=True):
    """What each pass of the agent does: `share` adds sharing, the rest are as in MirrorOptions."""

    update: bool = False
    deletions: bool = False
    while_running: bool = False
    share: bool = False

    @property
    def flags(self) -> list[str]:
        """The options as `ccs agent run` takes them."""
        return Suggestion("", (), structs.asdict(self)).arguments


class AgentSetup(Stored):
    """The options that the agent was installed with."""

    file_name = "agentsetup.json"
    options: AgentOptions = field(default_factory=AgentOptions)


class AgentRun(Stored):
    """The record of one pass of the agent: what it did, what it held back, and why it stopped."""

    file_name = "agentrun.json"
    at: int = 0  # epoch milliseconds
    # "waiting" ends by itself or once a person acts; "failed" is an error that nobody expected.
    result: Literal["nothing_to_do", "completed", "waiting", "failed"] = "nothing_to_do"
    why: str | None = None  # the reason for a wait or a failure
    done: list[str] = field(default_factory=list)
    op_ids: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)


def last_run(stores: StoredFiles) -> AgentRun | None:
    """The agent's last pass, or None if there was none or its record cannot be read."""
    with suppress(Refusal):  # the next pass replaces a damaged record
        run = stores.load(AgentRun)
        return run if run.at else None
    return None


def pending_lines(run: AgentRun) -> list[str]:
    """The lines that say what a pass left undone: its wait or failure, and its holds."""
    return [f"{run.result.capitalize()}: {run.why}"] * bool(run.why) + _held_lines(run)


def _held_lines(run: AgentRun) -> list[str]:
    return [f"Held back: {held}" for held in run.held]


class AgentLog:
    """Logs each pass, leaving out the waits and holds that the pass before it had too."""

    def __init__(self, disk: Disk, own_folder: str) -> None:
        self._disk = disk
        self._folder = own_folder
        self._stores = StoredFiles(disk, own_folder)
        before = last_run(self._stores) or AgentRun()
        self._said, self._holds = set(pending_lines(before)), set(_held_lines(before))

    def record(self, run: AgentRun) -> list[str]:
        """Log and save a pass, and return the lines that were new."""
        lines = pending_lines(run)
        news = run.done + [line for line in lines if line not in self._said]
        # A pass that was cut short may not have reached the earlier holds, so they still count.
        self._holds = {*_held_lines(run), *(self._holds if run.why else ())}
        self._said = self._holds.union(lines)
        self.write(news)
        with suppress(OSError):
            self._stores.save(run)
        return news

    def write(self, lines: list[str]) -> None:
        """Log these lines, whether or not they were logged before."""
        write_log(self._disk, self._folder, *lines)
