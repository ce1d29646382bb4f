"""Plans `ccs repair`: one operation for all that `ccs doctor` found and ccs can mend."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ccs.claude import Session, Sidebar, Survey
from ccs.core import Plan, Workspace, choose_sidebar, survey_to_change
from ccs.doctor.findings import MAKE_A_SIDEBAR, missing_directories
from ccs.doctor.leftovers import LeftoverRepair, Leftovers, left_behind
from ccs.doctor.misfiled import FileRepair
from ccs.doctor.rows import RowRepair
from ccs.doctor.unlisted import origin_of, unlisted_sessions
from ccs.library.importing.places import Places
from ccs.library.importing.restore import Restoration
from ccs.library.settings import library_if_any
from ccs.library.store.format1 import Library
from ccs.messages import HoldBack, Refusal, count
from ccs.sidebars.mirror.snapshots import Snapshots, rows_from_snapshots
from ccs.sidebars.row_edits import add_built_row
from ccs.sidebars.row_rules import Destination, Skip
from ccs.sidebars.signed_in import require_writable, target_sidebar
from ccs.stored import Settings


class _Mends(NamedTuple):
    plan: Plan
    destinations: dict[Sidebar, Destination]
    unlisted: list[Session]


def _mend(survey: Survey, leftovers: Leftovers, sidebars: Sequence[Sidebar]) -> _Mends:
    plan, unlisted = Plan("repair", "Repair"), unlisted_sessions(survey)
    destinations = {sidebar: Destination(survey, sidebar) for sidebar in survey.sidebars}
    LeftoverRepair(plan, survey, destinations, leftovers).settle_all()
    for sidebar in sidebars:
        if sidebar.unwritable:
            plan.hold(sidebar.path, f"ccs cannot mend this sidebar: {sidebar.unwritable}")
        else:
            RowRepair(plan, destinations[sidebar], unlisted).mend_all()
    FileRepair(plan, survey).mend_transcripts()
    return _Mends(plan, destinations, unlisted)


def plan_mends(survey: Survey, leftovers: Leftovers) -> Plan:
    """The part of a repair that mends files that exist, which needs nobody to be signed in."""
    return _mend(survey, leftovers, survey.sidebars).plan


def plan_repair(
    workspace: Workspace,
    *,
    store: str | None = None,
    live: str | None = None,
    include_cli: bool = False,
) -> Plan:
    survey = survey_to_change(workspace)
    unfinished = [operation.op_id for operation in workspace.journal().unfinished()]
    leftovers = left_behind(workspace, survey, unfinished, thorough=True)
    library = library_if_any(workspace)
    settings = workspace.stores.load(Settings) if library else Settings()
    snapshots = Snapshots(survey.disk, survey.locations.own)
    sidebars = (
        survey.sidebars if store is None else [require_writable(choose_sidebar(survey, store))]
    )
    plan, destinations, unlisted = _mend(survey, leftovers, sidebars)
    if library:
        _restore_transcripts(plan, survey, library, settings.maps)
    missing = []
    for session in unlisted:
        origin, saved = origin_of(session), snapshots.saved(session.id)
        if any(survey.deleted_anywhere(session.id, row.id) for row in saved):
            plan.skipped[Skip.DELETED.value] += 1
        elif origin == "scripted" and not saved:
            plan.skipped["scripted"] += 1
        elif origin == "terminal" and not (saved or include_cli):
            plan.skipped["from_a_terminal"] += 1
            plan.note("--include-cli also builds rows for sessions that began in a terminal.")
        elif not any(destination.lists(session.id) for destination in destinations.values()):
            missing.append(session)
    if missing and (survey.sidebars or survey.locations.data_dirs):
        _rebuild(plan, survey, missing, destinations, store, live)
    elif missing:
        plan.note(f"There is no sidebar to list {count(len(missing), 'session')}. {MAKE_A_SIDEBAR}")
    for finding in missing_directories(survey):
        if finding.severity == "problem":
            plan.note(f"{finding.message} That takes `{finding.fix}`, not a repair.")
    if plan.groups:
        plan.summary = f"Repair {count(len(plan.groups), 'problem')}"
    return plan.using(settings, library.folder) if library else plan


def _restore_transcripts(
    plan: Plan, survey: Survey, library: Library, maps: Mapping[str, str]
) -> None:
    restoration = Restoration(plan, survey, library, Places(survey, maps))
    for session in survey.sessions:
        if not (session.transcript or session.remote) and session.id in library.entries:
            try:
                restoration.add(session.id, "its transcript is gone; ")
            except HoldBack as held:
                plan.hold(session.label, f"its transcript cannot be restored: {held}")


def _rebuild(
    plan: Plan,
    survey: Survey,
    sessions: list[Session],
    destinations: dict[Sidebar, Destination],
    store: str | None,
    live: str | None,
) -> None:
    subject = f"{count(len(sessions), 'conversation')} that no sidebar opens"
    for path, reason in survey.unreadable_sidebars.items():
        if store is None:
            plan.hold(subject, f"{path} may list them, but cannot be read ({reason})")
            return
    try:
        sidebar = target_sidebar(plan, survey, store, live)
    except Refusal as refusal:
        if not plan.groups:
            raise
        plan.hold(subject, " ".join([str(refusal), "; ".join(refusal.candidates)]))
        return
    for session in sessions:
        try:
            _add_row(plan, destinations[sidebar], session)
        except HoldBack as held:
            plan.hold(session.label, f"no row can be built: {held}")


def _add_row(plan: Plan, destination: Destination, session: Session) -> None:
    assert session.transcript
    sidebar = destination.sidebar
    wrong = f"no sidebar opens it; a row in {sidebar.name}"
    for old in rows_from_snapshots(destination.survey, sidebar, session.id):
        if old.opens == session.id and not destination.has_name(old.id):
            effect = plan.create(
                os.path.join(sidebar.path, f"local_{old.id}.json"), old.data, old.mtime_ns
            )
            detail = f"{wrong} is restored from {old.origin}"
            plan.add(session.label, [effect], session_id=session.transcript_id, detail=detail)
            destination.expect(old.id, session.id)
            return
    add_built_row(plan, destination, session.transcript, f"{wrong} is built from its transcript")
