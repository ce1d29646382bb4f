"""How far apart the sidebars are."""

import os
from collections import Counter

from msgspec import Struct

from ccs.agent.install import AgentStatus, agent_status
from ccs.claude import row_id_of
from ccs.core import Held, Plan, Workspace, held_from
from ccs.library.settings import library_if_any
from ccs.sidebars.mirror.planner import MirrorOptions, mirror_sidebars
from ccs.sidebars.signed_in import is_never_shown
from ccs.stored import Baseline
from journal import Edit


class SidebarStatus(Struct):
    name: str
    email: str | None
    path: str
    rows: int
    missing: int  # what `mirror` would add
    outdated: int  # what `--update` would change
    deleted_elsewhere: int  # what `--deletions` would remove


class LibraryStatus(Struct):
    folder: str
    machine: str
    sessions: int


class Status(Struct):
    aligned: bool
    sessions: int  # that any sidebar lists
    sidebars: list[SidebarStatus]
    blocked: list[Held]
    unfinished: list[str]
    agent: AgentStatus
    library: LibraryStatus | None


def status(workspace: Workspace) -> Status:
    survey, journal = workspace.survey(), workspace.journal()
    agreed = workspace.stores.load(Baseline).agreed
    plain = mirror_sidebars(survey, MirrorOptions(), agreed, app_open=False)
    full = mirror_sidebars(
        survey, MirrorOptions(update=True, deletions=True), agreed, app_open=False
    )
    missing = Counter(os.path.dirname(edit.path) for edit in _row_edits(plain))
    changed = Counter(
        (os.path.dirname(e.path), bool(e.after)) for e in _row_edits(full) if e.before
    )
    sidebars = [
        SidebarStatus(
            sidebar.name,
            email.address if (email := survey.emails.get(sidebar.account)) else None,
            sidebar.path,
            len(sidebar.rows),
            missing[sidebar.path],
            changed[sidebar.path, True],
            changed[sidebar.path, False],
        )
        for sidebar in survey.sidebars
        if not is_never_shown(survey, sidebar)
    ]
    blocked = held_from(full.held) + [
        Held(plain.groups[held.group].label, held.why) for held in journal.preflight(plain.groups)
    ]
    library = library_if_any(workspace)
    return Status(
        not (missing or changed or blocked),
        sum(bool(session.rows) for session in survey.sessions),
        sidebars,
        blocked,
        [operation.op_id for operation in journal.unfinished()],
        agent_status(workspace),
        LibraryStatus(library.folder, library.machine, len(library.entries)) if library else None,
    )


def _row_edits(plan: Plan) -> list[Edit]:
    edits = (
        effect for group in plan.groups for effect in group.effects if isinstance(effect, Edit)
    )
    return [edit for edit in edits if row_id_of(os.path.basename(edit.path))]
