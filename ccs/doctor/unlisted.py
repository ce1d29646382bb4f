"""Conversations that no sidebar opens, and the rows that list them again."""

import os
from collections.abc import Iterator

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.doctor.findings import Checkup, Diagnosis, Mending
from ccs.messages import DAY_MS, REPAIR, Problem, Refusal, count, option, problem_of, short, suggest
from ccs.sidebars.row_edits import add_built_row
from ccs.sidebars.row_rules import Destination, Skip
from ccs.sidebars.signed_in import target_sidebar
from ccs.sidebars.unlisted import origin_of, unlisted_sessions

_RECENT_DAYS = 30
_FIXES = {"desktop": REPAIR, "terminal": suggest("repair", include_cli=True)}
_MAKE_A_SIDEBAR = (
    "Sign in to the desktop app, start one session and quit it. Then run "
    + REPAIR
    + ", with "
    + option(data_dir="DIR")
    + " if the app keeps its files in an unusual place."
)


def check(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find the conversations that no row opens, recent and large ones first."""
    survey, found = checkup.survey, unlisted_sessions(checkup.survey)
    if not survey.sidebars:
        if begun := sum(origin_of(session) == "desktop" for session in found):
            message = f"No sidebar was found, but the desktop app began {count(begun, 'session')}."
            yield Diagnosis("no_sidebar", "note", message, _MAKE_A_SIDEBAR)
        return

    def recent_and_large_first(session: Session) -> tuple[bool, int]:
        size = session.transcript.stat.size if session.transcript else 0
        return survey.now - session.last_activity > _RECENT_DAYS * DAY_MS, -size

    for session in sorted(found, key=recent_and_large_first):
        assert session.transcript
        origin, path = origin_of(session), session.transcript.path
        remark = "" if origin == "desktop" else " (normal for the CLI)"
        message = f"No sidebar opens {session.label}{remark}."
        fix = _FIXES.get(origin) or suggest("new-row", short(session.id))
        yield Diagnosis("unlisted_session", "note", message, fix, path, session.id)


def mend(mending: Mending, store: str | None, live: str | None, include_cli: bool) -> None:
    """Give each unlisted session a row: from a snapshot, or else built from its transcript."""
    plan, survey, missing = mending.plan, mending.survey, []
    for session in mending.unlisted:
        origin, saved = origin_of(session), mending.snapshots.saved(session.id)
        if not (survey.locations.data_dirs or origin == "desktop" or saved or include_cli):
            continue  # with no desktop app, nobody misses its row
        if any(survey.deleted_anywhere(session.id, row.id) for row in saved):
            plan.skipped[Skip.DELETED.value] += 1
        elif origin == "scripted" and not saved:
            plan.skipped["scripted"] += 1
        elif origin == "terminal" and not (saved or include_cli):
            plan.skipped["from_a_terminal"] += 1
            also = " also builds rows for sessions that began in a terminal."
            plan.note(option(include_cli=True, of="repair") + also)
        elif not any(each.lists(session.id) for each in mending.destinations.values()):
            missing.append(session)
    if missing and (survey.sidebars or survey.locations.data_dirs):
        for part, sessions in _by_app(survey, missing, store).items():
            _rebuild(mending, part, sessions, store, live if part is survey else None)
    elif missing:
        plan.note(_no_sidebar_for(missing).words)


def _no_sidebar_for(sessions: list[Session]) -> Problem:
    message = f"There is no sidebar to list {count(len(sessions), 'session')}."
    return Problem("not_found", message, _MAKE_A_SIDEBAR)


def _by_app(
    survey: Survey, sessions: list[Session], store: str | None
) -> dict[Survey, list[Session]]:
    """The sessions, under the survey whose desktop app can open them. A named sidebar takes all."""
    apps = [each for each in (survey, *survey.by_profile) if each.app_sidebars and store is None]
    found: dict[Survey, list[Session]] = {}
    for session in sessions:
        able = (a for a in apps if not survey.is_out_of_reach(a.app_sidebars[0], session.id))
        found.setdefault(next(able, survey), []).append(session)
    return found


def _rebuild(
    mending: Mending, survey: Survey, sessions: list[Session], store: str | None, live: str | None
) -> None:
    plan = mending.plan
    subject = f"{count(len(sessions), 'conversation')} that no sidebar opens"
    for path, reason in survey.unreadable_sidebars.items():
        if store is None:
            message = f"{path} may list them, but cannot be read ({reason})"
            plan.hold(subject, Problem("unreadable", message))
            return
    try:
        if not survey.sidebars:
            raise Refusal(_no_sidebar_for(sessions))
        sidebar = target_sidebar(plan, survey, store, live)
    except Refusal as refusal:
        if not plan.groups:
            raise
        plan.hold(subject, problem_of(refusal))
        return
    for session in sessions:
        with plan.holding(session.label, "no row can be built: "):
            _add_row(mending, mending.destinations[sidebar], session)


def _add_row(mending: Mending, destination: Destination, session: Session) -> None:
    assert session.transcript
    plan, sidebar = mending.plan, destination.sidebar
    destination.require_can_open(session.id)
    wrong = f"no sidebar opens it; a row in {sidebar.name}"
    for old in mending.snapshots.rows_for(mending.survey, sidebar, session.id):
        if old.opens == session.id and not destination.has_id(old.id):
            effect = plan.create(
                os.path.join(sidebar.path, f"local_{old.id}.json"), old.data, old.mtime_ns
            )
            detail = f"{wrong} is restored from {old.origin}"
            plan.add(session.label, [effect], session_id=session.transcript_id, detail=detail)
            destination.will_list(old.id, session.id)
            return
    add_built_row(plan, destination, session.transcript, f"{wrong} is built from its transcript")
