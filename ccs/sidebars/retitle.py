"""Plans `retitle`: a session's title in its rows, and in Claude Code's own picker."""

from ccs.claude.desktop.rows import Row
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core import titles
from ccs.core.choosing import choose_session, choose_sidebar
from ccs.core.guards import require_changeable, survey_to_change
from ccs.core.plan import APP_CLOSED, Plan
from ccs.core.workspace import Workspace
from ccs.messages import Problem, Refusal, quoted, refuse, short, suggest
from ccs.sidebars.row_edits import checked_title
from ccs.sidebars.row_rules import Skip, read_to_change
from journal import codec


def plan_retitle(workspace: Workspace, only: str, title: str, *, store: str | None = None) -> Plan:
    """Plan to rename the session named by `only` everywhere, or just in the sidebar `store`."""
    survey, title = survey_to_change(workspace), checked_title(title)
    session = choose_session(survey.sessions, only)
    if not session.rows:
        require_changeable(survey, session)
    plan = Plan("retitle", f"Rename {session.label} to {quoted(title)}")
    rows = _rows_to_rename(survey, session)
    if store is None:
        plan.hold_unreadable(survey.unreadable_sidebars, ", so any row there keeps its title")
    else:
        path = choose_sidebar(survey, store).path
        if not (rows := [row for row in rows if row.sidebar_path == path]):
            step = suggest("new-row", short(session.id), title="TITLE") + " makes one."
            raise refuse("not_found", f"{session.label} has no row there to rename.", step)
    for row in rows:
        with plan.holding(session.label):
            _rename_row(plan, survey, row, title)
    if not rows:
        plan.guards.remove(APP_CLOSED)  # the app has nothing of it to write over
    if store is None:
        _rename_in_picker(plan, survey, session, title)
    return plan


def _rows_to_rename(survey: Survey, session: Session) -> list[Row]:
    """The session's rows, and rows with the same ids in the sidebars where it has none."""
    covered = {row.sidebar_path for row in session.rows}
    namesakes = {twin.path: twin for row in session.rows for twin in survey.rows_by_id[row.id]}
    return [*session.rows, *(row for row in namesakes.values() if row.sidebar_path not in covered)]


def _rename_row(plan: Plan, survey: Survey, row: Row, title: str) -> None:
    document, fields = read_to_change(survey, row)
    wanted = fields | {"title": title, "titleSource": "user"}
    if wanted == fields:
        plan.skipped[Skip.THERE.value] += 1
        return
    edit = plan.replace(document, codec.encode(wanted))
    detail = f"in {survey.sidebar_of(row).name}"
    plan.add(row.label, [edit], session_id=row.facts.opens, detail=detail)


def _rename_in_picker(plan: Plan, survey: Survey, session: Session, title: str) -> None:
    for copy in (each for each in session.copies if not survey.profile_of(each).is_read_only):
        with plan.holding(session.label):
            facts = (copy := titles.current(survey, copy)).facts
            if facts.titled_by_user and facts.title == title:
                plan.skipped.update([] if session.rows else [Skip.THERE.value])
            elif not (problem := _why_no_line_can_be_added(survey, session, facts.warning)):
                titles.add_title(plan, survey, session.label, copy, title)
            elif session.rows:
                plan.note("Claude Code's own picker keeps the old title. " + problem.words)
            else:
                raise Refusal(problem)


def _why_no_line_can_be_added(survey: Survey, session: Session, odd: str | None) -> Problem | None:
    live = survey.live
    if cli := live.by_id.get(session.id):
        message = f"{session.label} is open in Claude Code {cli.where}."
        return Problem("in_use", message, "Type /rename there, or exit it first.", *cli.way_out)
    if live.unlisted or any(cli.unreadable for cli in live.clis):
        message = f"{session.label} may be open: Claude Code's list of open sessions is unreadable."
        return Problem("in_use", message, "Type /rename in the session.")
    if odd and not (session.transcript and session.transcript.facts.first_message):
        return Problem("damaged", f"Its transcript cannot take a title: {odd}.")
    return None
