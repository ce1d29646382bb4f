"""What a check reports, what it may look at, and what a mend may add to."""

from collections.abc import Mapping, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec import Struct, structs

from ccs.claude.conversation.health import Health
from ccs.claude.desktop.sidebars import Sidebar
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.doctor.leftover_search import Leftovers
from ccs.library.library import Library
from ccs.messages import COMMAND_LINE, Problem, Words
from ccs.sidebars.mirror.snapshots import Snapshots
from ccs.sidebars.row_rules import Destination
from ccs.sidebars.unlisted import unlisted_sessions
from ccs.stored import Settings
from journal import Log, UnreadableLog

Severity = Literal["problem", "note"]
Fix = TypeVar("Fix")


class _Found(Struct, Generic[Fix]):
    kind: str
    severity: Severity
    message: str
    fix: Fix
    path: str | None = None
    session_id: str | None = None
    likely: str | None = None  # where a directory that is gone may be now
    turns: int | None = None  # how many a resume would leave out


class Finding(_Found[str]):
    """One thing that is wrong. `fix` is a command that starts with "ccs ", or else a sentence."""


class Diagnosis(_Found[Words]):
    """A finding whose `fix` is still a value, for a front end to put into its own words."""

    def as_finding(self) -> Finding:
        """The same finding, with its fix worded for the command line."""
        return Finding(*structs.astuple(structs.replace(self, fix=COMMAND_LINE.fix(self.fix))))


class Checkup(NamedTuple):
    """All that checks and mends read."""

    survey: Survey
    operations: list[Log | UnreadableLog]  # those that are unfinished
    leftovers: Leftovers
    library: Library | None
    settings: Settings
    health: Mapping[str, Health | OSError]  # by the path of each transcript
    backup_trouble: Problem | None = None


class Mending:
    """The plan of one repair, and what the mends must know of each other."""

    def __init__(self, checkup: Checkup, sidebars: Sequence[Sidebar]) -> None:
        """`sidebars` are those whose rows may be mended."""
        self.checkup, self.survey, self.sidebars = checkup, checkup.survey, sidebars
        self.plan = Plan("repair", "Repair")
        self.snapshots = Snapshots(self.survey.disk, self.survey.locations.own)
        self.unlisted = unlisted_sessions(self.survey)
        self.destinations = {each: Destination(self.survey, each) for each in self.survey.sidebars}
