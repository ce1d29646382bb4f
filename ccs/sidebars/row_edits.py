"""Plans the commands that change one session's rows: `repoint`, `new-row` and `retitle`."""

import os
import uuid

from ccs.claude.desktop.rows import Row
from ccs.claude.desktop.worktrees import lease_holder
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.core.choosing import choose_row, choose_session, choose_sidebar, describe_sidebar
from ccs.core.guards import require_changeable, survey_to_change
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.messages import REPAIR, SEE_DOCTOR, HoldBack, Refusal, option, refuse, suggest, words
from ccs.sidebars.repointing import Repointing
from ccs.sidebars.row_fields import fields_from_transcript
from ccs.sidebars.row_rules import Destination, Skip, read_to_change
from ccs.sidebars.signed_in import target_sidebar
from journal import codec

_BRINGS_BACK = "That session was deleted in the app, and this brings it back."


def plan_repoint(
    workspace: Workspace, only: str, to: str, *, store: str | None = None, live: str | None = None
) -> Plan:
    """Plan to make the row named by `only` open the transcript `to`."""
    plan, survey = Plan("repoint"), survey_to_change(workspace)
    sidebar = target_sidebar(plan, survey, store, live)
    row = choose_row(survey, sidebar.rows, only)
    session, transcript = _choose_transcript(survey, to)
    where = describe_sidebar(survey, sidebar, path=False)
    plan.summary = f"Point {row.label} in {where} at {session.label}"
    if row.facts.remote:
        raise refuse(
            "invalid", f"{row.label} runs on another machine, so no local transcript fits it."
        )
    if row.facts.opens == session.id:
        plan.note(f"{row.label} already opens that conversation.")
        return plan
    destination = Destination(survey, sidebar)
    try:
        document, fields = read_to_change(survey, row)
        detail, _ = Repointing(survey).repoint(destination, row, session.id, or_else=None)
    except HoldBack as held:
        raise Refusal(held.problem.within("Cannot repoint: ")) from None
    if destination.deleted_for(row, session.id):
        plan.warn(_BRINGS_BACK)
    edit = plan.replace(document, codec.encode(fields | {"cliSessionId": transcript.id}))
    plan.add(row.label, [edit], session_id=transcript.id, detail=detail)
    directory = row.facts.directory
    if directory and survey.around(transcript).projects.folder_for(directory) != transcript.folder:
        step = "Afterwards, run " + suggest("move", words.short(session.id), directory) + "."
        plan.warn("That conversation is filed under another directory than the row's. " + step)
    return plan


def plan_new_row(
    workspace: Workspace,
    to: str,
    *,
    store: str | None = None,
    live: str | None = None,
    title: str | None = None,
) -> Plan:
    """Plan a row for the transcript `to`, in the sidebar `store` or else the signed-in one."""
    plan, survey = Plan("new-row"), survey_to_change(workspace)
    sidebar = target_sidebar(plan, survey, store, live)
    session, transcript = _choose_transcript(survey, to)
    where = describe_sidebar(survey, sidebar, path=False)
    plan.summary = f"List {session.label} in {where}"
    destination = Destination(survey, sidebar)
    if there := destination.opener(session.id):
        if not (there.healthy and there.facts.opens):
            raise refuse("damaged", f"Its row {there.path} is damaged.", REPAIR + " mends it.")
        plan.skipped[Skip.THERE.value] += 1
        return plan
    title = None if title is None else _title(title)
    try:
        destination.require_can_open(session.id)
    except HoldBack as held:
        raise Refusal(held.problem.within(f"{session.label} cannot be listed there: ")) from None
    try:
        add_built_row(plan, destination, transcript, "new", title)
    except HoldBack as held:
        lead = f"No row can be built for {session.label}: "
        raise Refusal(held.problem.within(lead, ".", SEE_DOCTOR)) from None
    # The row's title may not be the transcript's, and the plan is to name one.
    plan.summary = f"List {plan.groups[0].label} in {where}"
    if survey.deleted_in(sidebar, None, session.id):
        plan.warn(_BRINGS_BACK)
    return plan


def add_built_row(
    plan: Plan,
    destination: Destination,
    transcript: Transcript,
    detail: str,
    title: str | None = None,
) -> None:
    """Plan a new row that is built from a transcript. Raises HoldBack if none can be."""
    survey, sidebar = destination.survey, destination.sidebar
    destination.require_can_open(transcript.id.lower())
    try:
        transcript = survey.reread(transcript)
        if not transcript.facts.directory:
            raise ValueError("its transcript names no directory")
        lease = lease_holder(survey.disk, sidebar.data_dir, transcript.facts.directory)
    except (OSError, ValueError) as error:
        raise HoldBack("unreadable", words.why(error)) from None
    identifier = lease if lease and not destination.has_id(lease) else transcript.id
    while destination.has_id(identifier.lower()):
        namesake = destination.by_id.get(identifier.lower())
        if namesake and not namesake.healthy:
            raise HoldBack("damaged", f"the damaged {namesake.path} has the name that it needs")
        # Derived, not random, so that building it again gives the same row.
        identifier = str(uuid.uuid5(uuid.NAMESPACE_OID, identifier))
    fields = fields_from_transcript(transcript, identifier, title)
    label = f"{words.short(transcript.id)} {words.quoted(fields['title'])}"
    if lease and lease != identifier:
        plan.warn(
            f"{label} ran in a worktree that another row now holds: it can be read, not continued."
        )
    path = os.path.join(sidebar.path, f"local_{identifier}.json")
    # A rebuilt row must not look newer than the real ones in other sidebars.
    effect = plan.create(path, codec.encode(fields), transcript.last_activity * 1_000_000)
    plan.add(label, [effect], session_id=transcript.id, detail=detail)
    destination.will_list(identifier.lower(), transcript.id.lower())


def plan_retitle(workspace: Workspace, only: str, title: str, *, store: str | None = None) -> Plan:
    """Plan to rename the session named by `only`, in every sidebar or just in `store`."""
    survey, title = survey_to_change(workspace), _title(title)
    session = choose_session(survey.sessions, only)
    if not session.rows:
        require_changeable(survey, session)
    plan = Plan("retitle", f"Rename {session.label} to {words.quoted(title)}")
    rows = _rows_to_rename(survey, session)
    if store is not None:
        path = choose_sidebar(survey, store).path
        rows = [row for row in rows if row.sidebar_path == path]
    else:
        plan.hold_unreadable(survey.unreadable_sidebars, ", so any row there keeps its title")
    if not rows:
        step = suggest("new-row", words.short(session.id), title="TITLE") + " makes one."
        message = f"{session.label} has no row{' there' if store else ''} to rename."
        raise refuse("not_found", message, step)
    for row in rows:
        with plan.holding(session.label):
            document, fields = read_to_change(survey, row)
            wanted = fields | {"title": title, "titleSource": "user"}
            if wanted == fields:
                plan.skipped[Skip.THERE.value] += 1
                continue
            edit = plan.replace(document, codec.encode(wanted))
            detail = f"in {survey.sidebar_of(row).name}"
            plan.add(row.label, [edit], session_id=row.facts.opens, detail=detail)
    return plan


def _rows_to_rename(survey: Survey, session: Session) -> list[Row]:
    """The session's rows, and rows with the same ids in the sidebars where it has none."""
    covered = {row.sidebar_path for row in session.rows}
    namesakes = {twin.path: twin for row in session.rows for twin in survey.rows_by_id[row.id]}
    return [*session.rows, *(row for row in namesakes.values() if row.sidebar_path not in covered)]


def _title(text: str) -> str:
    if not text.strip():
        raise refuse("invalid", "The title is blank.", "Give one with " + option(title=True) + ".")
    return text.strip()


def _choose_transcript(survey: Survey, text: str) -> tuple[Session, Transcript]:
    session = choose_session(survey.sessions, text)
    if session.transcript is None:
        raise refuse("not_found", f"{session.label} has no transcript on this machine.", SEE_DOCTOR)
    return session, session.transcript
