import os
from collections import Counter

from msgspec import Struct

from ccs.agent.install import AgentStatus, agent_status
from ccs.claude.desktop.rows import row_id_of
from ccs.core.outcomes import Held, held_from
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.library.library import library_if_any
from ccs.sidebars.accounts import describe_sidebars
from ccs.sidebars.mirror.planner import MirrorOptions, mirror_sidebars
from ccs.stored import Baseline
from journal import Edit


class SidebarStatus(Struct):
    """One sidebar, and by how many rows it is behind the others."""

    name: str
    email: str | None
    path: str
    rows: int
    missing: int  # what `mirror` would add
    outdated: int  # what `--update` would change
    deleted_elsewhere: int  # what `--deletions` would remove


class LibraryStatus(Struct):
    """The library's folder, this machine's name in it, and how many sessions it has."""

    folder: str
    machine: str
    sessions: int


class Status(Struct):
    """The result of `status`. `aligned` means that a mirror has no row to change or hold."""

    aligned: bool
    sessions: int  # that any sidebar lists
    sidebars: list[SidebarStatus]
    blocked: list[Held]
    unfinished: list[str]
    agent: AgentStatus
    library: LibraryStatus | None


def status(workspace: Workspace) -> Status:
    """Report how far the sidebars differ, unfinished operations, the agent and the library."""
    survey, journal = workspace.survey(), workspace.journal()
    agreed = workspace.stores.load(Baseline).agreed
    plain = mirror_sidebars(survey, MirrorOptions(), agreed, app_open=False)
    full = mirror_sidebars(
        survey, MirrorOptions(update=True, deletions=True), agreed, app_open=False
    )
    missing = Counter(os.path.dirname(edit.path) for edit in _row_edits(plain))
    edits = [edit for edit in _row_edits(full) if edit.before]
    outdated = Counter(os.path.dirname(edit.path) for edit in edits if edit.after)
    deleted = Counter(os.path.dirname(edit.path) for edit in edits if not edit.after)
    tallies = missing, outdated, deleted
    sidebars = [
        SidebarStatus(s.name, s.email, s.path, s.rows, *(tally[s.path] for tally in tallies))
        for s in describe_sidebars(survey, shown_only=True)
    ]
    blocked = held_from(full.held, workspace.wording) + [
        Held(plain.groups[held.group].label, held.why) for held in journal.preflight(plain.groups)
    ]
    found = library_if_any(workspace)
    library = LibraryStatus(found.folder, found.machine, len(found.by_session)) if found else None
    aligned, listed = not (missing or edits or blocked), sum(bool(s.rows) for s in survey.sessions)
    unfinished = [operation.op_id for operation in journal.unfinished()]
    return Status(aligned, listed, sidebars, blocked, unfinished, agent_status(workspace), library)


def _row_edits(plan: Plan) -> list[Edit]:
    edits = (
        effect for group in plan.groups for effect in group.effects if isinstance(effect, Edit)
    )
    return [edit for edit in edits if row_id_of(os.path.basename(edit.path))]
