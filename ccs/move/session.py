"""Plans `ccs move SESSION DIR`."""

import os
from functools import partial

from ccs.claude import paths
from ccs.claude.desktop.rows import Row
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_session, matching
from ccs.core.guards import survey_to_change
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.messages import SEE_DOCTOR, Problem, argument, quoted, refuse, short, suggest
from ccs.move.checks import require_known_naming, require_not_recent, transcript_to_move
from ccs.move.relocation import Relocation
from ccs.sidebars.row_fields import filed_under


def plan_move(
    workspace: Workspace, session: str, directory: str | os.PathLike[str], *, force: bool = False
) -> Plan:
    """Plan to file one session, named by id or title, under another directory."""
    survey = survey_to_change(workspace)
    if os.sep in session and not matching(survey.sessions, session):
        step = (
            "For all of a folder's sessions, run " + suggest("move", project=("OLD", "NEW")) + "."
        )
        raise refuse("not_found", f"No session matches {quoted(session)}.", step)
    chosen = choose_session(survey.sessions, session)
    return _plan(survey, chosen, workspace.directory(directory), force)


def _plan(survey: Survey, session: Session, directory: str, force: bool) -> Plan:
    require_folder(survey, directory)
    if session.remote:
        raise refuse(
            "invalid", f"{session.label} runs on another machine.", "Move it with ccs there."
        )
    if session.transcript is None:
        if hiding_place := survey.projects.hiding_place(session.transcript_id):
            raise refuse(
                "unreadable", f"Its transcript may be in {hiding_place}.", "Mend that first."
            )
        raise refuse("not_found", f"{session.label} has no transcript to move.", SEE_DOCTOR)
    require_known_naming(survey)

    plan = Plan("move", f"Move {session.label} to {directory}")
    folder = survey.projects.folder_for(directory)
    rows = [row for row in survey.related_rows(session) if not row.facts.remote]
    relocation = Relocation(plan, survey)
    for identifier in _transcripts_to_carry(plan, survey, session, rows):
        if transcript := transcript_to_move(survey, identifier, folder):
            relocation.carry(transcript, folder, directory, partial(_worktree_at, directory))
            if relocation.effects and not force:
                require_not_recent(survey, transcript)
    for row in rows:
        if row.facts.directory != directory:
            relocation.rewrite(row, partial(filed_under, directory=directory))
    relocation.finish(session.label, session_id=session.transcript_id)
    if not plan.groups:
        plan.note(f"{session.label} is already filed under {directory}.")
        return plan
    hold_stuck_rows(plan, survey, rows, {session.id})
    plan.note(
        f"To carry on, run `claude --resume {session.transcript_id}` in {argument(directory)}."
    )
    return plan


def require_folder(survey: Survey, directory: str, first: str = "Create it") -> None:
    """Refuse unless `directory` is a folder. `first` is the first remedy to suggest."""
    if not survey.is_folder(directory):
        problem = "is not a folder" if survey.stat(directory) else "does not exist"
        raise refuse("not_found", f"{directory} {problem}.", f"{first}, or correct the path.")


def _worktree_at(directory: str, state: dict[str, object] | None) -> dict[str, object] | None:
    """The session's worktree state if `directory` is that very worktree, and otherwise None."""
    path = state.get("worktreePath") if state else None
    return state if isinstance(path, str) and paths.below(directory, path) == [] else None


def _transcripts_to_carry(
    plan: Plan, survey: Survey, session: Session, rows: list[Row]
) -> list[str]:
    opened = dict.fromkeys([session.id, *(row.facts.opens for row in rows if row.facts.opens)])
    earlier = []
    for identifier in dict.fromkeys(each for row in rows for each in row.facts.lineage):
        other = survey.session_by_id.get(identifier)
        if other is None or identifier in opened:
            continue
        if other.rows:
            plan.note(f"Its earlier transcript {short(identifier)} stays: another row opens it.")
        else:
            earlier.append(identifier)
    return [*opened, *earlier]


def hold_stuck_rows(plan: Plan, survey: Survey, rows: list[Row], opened: set[str]) -> None:
    """Hold or note the damaged and unreadable rows that may belong to what is moving."""
    ids = {row.id for row in rows} | opened
    for row in (*survey.rows, *survey.drafts):
        if not row.healthy and (row.id in ids or row.facts.opens in opened):
            message = f"this row stays as it is: {row.facts.damage}."
            plan.hold(row.path, Problem("damaged", message, SEE_DOCTOR))
        elif (
            not row.healthy
            and not row.facts.opens
            and not any(twin.healthy for twin in survey.rows_by_id.get(row.id, []))
        ):
            plan.note(
                f"Not known to be this session's, and left alone: {row.path}: {row.facts.damage}"
            )
    plan.hold_unreadable(survey.unreadable_sidebars, ", so any row there keeps the old directory")
