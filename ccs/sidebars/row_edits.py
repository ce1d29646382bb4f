"""Plans the commands that change one session's rows: `repoint` and `new-row`."""

import os
import uuid

from ccs.claude.desktop.worktrees import lease_holder
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.core.choosing import choose_row, choose_session, describe_sidebar
from ccs.core.guards import survey_to_change
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.messages import REPAIR, SEE_DOCTOR, HoldBack, Refusal, refuse, suggest, words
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
    title = None if title is None else checked_title(title)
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


def checked_title(text: str) -> str:
    """The title that a person typed, without the space around it. Refuses a blank one."""
    if not text.strip():
        raise refuse("invalid", "The title is blank.", "Give one with a word in it.")
    return text.strip()


def _choose_transcript(survey: Survey, text: str) -> tuple[Session, Transcript]:
    session = choose_session(survey.sessions, text)
    if session.transcript is None:
        raise refuse("not_found", f"{session.label} has no transcript on this machine.", SEE_DOCTOR)
    return session, session.transcript
