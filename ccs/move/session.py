"""Plans the move of one session or several, to another directory or profile."""

import os
from collections.abc import Sequence
from functools import partial

from ccs.claude import paths
from ccs.claude.desktop.rows import Row
from ccs.claude.profile import Profile
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.core.choosing import choose_profile, choose_session, matching
from ccs.core.guards import require_changeable, survey_to_change
from ccs.core.joining import join_halves
from ccs.core.plan import IDLE, About, Plan
from ccs.core.workspace import Workspace
from ccs.messages import (
    SEE_DOCTOR,
    HoldBack,
    Problem,
    Refusal,
    argument,
    cannot_read,
    count,
    option,
    problem_of,
    quoted,
    refuse,
    short,
    suggest,
)
from ccs.move.checks import require_known_naming, require_not_recent, transcript_to_move
from ccs.move.handover import parcels
from ccs.move.relocation import Relocation
from ccs.sidebars.row_fields import filed_under
from ccs.sidebars.row_rules import sessions_by_id
from journal import Copy, Effect


def plan_move(
    workspace: Workspace,
    session: str,
    directory: str | os.PathLike[str] | None = None,
    *,
    profile: str | None = None,
    force: bool = False,
) -> Plan:
    """Plan to file one session, named by id or title, under another directory or profile."""
    survey = survey_to_change(workspace)
    if os.sep in session and not matching(survey.sessions, session):
        step = (
            "For all of a folder's sessions, run " + suggest("move", project=("OLD", "NEW")) + "."
        )
        raise refuse("not_found", f"No session matches {quoted(session)}.", step)
    chosen = choose_session(survey.sessions, session)
    directory = _destination(workspace, survey, directory, profile)
    plan = Plan("move")
    move = _Move(plan, _part_for(survey, chosen, profile), chosen.id, directory, force)
    move.add(names_a_profile=profile is not None)
    move.describe(names_a_profile=profile is not None)
    return plan


def plan_moves(
    workspace: Workspace,
    ids: Sequence[str],
    directory: str | os.PathLike[str] | None = None,
    *,
    profile: str | None = None,
    force: bool = False,
) -> Plan:
    """Plan to move these sessions as one operation. One that cannot move is held."""
    survey = survey_to_change(workspace)
    directory = _destination(workspace, survey, directory, profile)
    place = _place(directory, None if profile is None else _target(survey, profile))
    plan = Plan("move", f"Move {count(len(set(ids)), 'session')} to {place}")
    # Those with rows go first, since a row takes its earlier transcripts along.
    chosen = sorted(sessions_by_id(plan, survey, ids), key=lambda session: not session.rows)
    for session in chosen:
        if session.id in _carried(plan):
            continue
        try:
            move = _Move(plan, _part_for(survey, session, profile), session.id, directory, force)
            if not move.add(names_a_profile=profile is not None):
                plan.skipped["already_there"] += 1
        except (Refusal, HoldBack) as error:
            plan.hold(session.label, problem_of(error))
    plan.held = list(dict.fromkeys(plan.held))  # each session meets the same unreadable sidebars
    return plan


def _carried(plan: Plan) -> set[str]:
    """The ids of the transcripts that the plan moves so far."""
    guards = (guard for guard in plan.guards if guard.startswith(IDLE))
    return {guard.removeprefix(IDLE) for guard in guards}


def _destination(
    workspace: Workspace,
    survey: Survey,
    directory: str | os.PathLike[str] | None,
    profile: str | None,
) -> str | None:
    """The directory as the disk spells it. Refuses if it is missing, or nothing is named."""
    if directory is not None:
        require_folder(survey, directory := workspace.directory(directory))
    elif profile is None:
        step = "Give a directory, or " + option(profile="NAME") + "."
        raise refuse("invalid", "There is nowhere to move it to.", step)
    return directory


def _place(directory: str | None, profile: Profile | None) -> str:
    return " in ".join(filter(None, [directory, profile and f"profile {profile.name}"]))


def _part_for(survey: Survey, session: Session, profile: str | None) -> Survey:
    """The survey of the profiles that a session leaves and goes to."""
    transcript = _movable(survey, session)
    to = survey.profile_of(transcript) if profile is None else _target(survey, profile)
    # A copy that a third profile has of its own is left alone.
    sources = (each for each in map(survey.profile_of, session.copies) if each != to)
    source = to if profile is None else next(sources, to)
    part = survey.within(to, survey.projects.owner_of_root(to), source)
    require_known_naming(part)
    return part


def _target(survey: Survey, name: str) -> Profile:
    profile = choose_profile(survey.profiles, name)
    if profile.is_read_only:
        raise refuse("unwritable", f"ccs only reads profile {profile.name}.", "Name another.")
    if reason := survey.projects.unreadable.get(profile.projects):
        raise refuse("unreadable", f"{cannot_read(profile.projects, reason)}.", "Mend that first.")
    return profile


def _movable(survey: Survey, session: Session) -> Transcript:
    """The session's transcript. Refuses if it has none that ccs may move."""
    require_changeable(survey, session)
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
    return session.transcript


class _Move:
    """Files a session in the survey's `profile`, under `directory` or else where it is."""

    def __init__(
        self, plan: Plan, survey: Survey, identifier: str, directory: str | None, force: bool
    ) -> None:
        session = survey.session_by_id[identifier]
        assert session.transcript
        self._survey, self._session, self._force = survey, session, force
        self._directory, self._transcript = directory, session.transcript
        self._plan, self._about = plan, About(session_id=session.transcript_id)
        self._relocation = Relocation(plan, survey)

    def add(self, *, names_a_profile: bool) -> bool:
        """Add the move to the plan as one group. False if the session is there already."""
        plan, survey, session, directory = self._plan, self._survey, self._session, self._directory
        relocation, carried = self._relocation, _carried(plan)
        rows = [row for row in survey.related_rows(session) if not row.facts.remote]
        rows = [row for row in rows if self._is_concerned(row)]
        for identifier in _transcripts_to_carry(plan, survey, session, rows):
            if identifier in carried:  # each group must be able to go, and come back, alone
                message = f"It shares transcript {short(identifier)} with another of these."
                raise refuse("conflict", message, "Move it afterwards.")
            self._carry(identifier, names_a_profile)
        for row in rows:
            if directory and row.facts.directory != directory:
                relocation.rewrite(row, partial(filed_under, directory=directory))
        # An earlier session of the plan may bring a file that the two share.
        relocation.effects = [
            each
            for each in relocation.effects
            if not (isinstance(each, Copy) and plan.touches(each.path))
        ]
        relocation.finish(session.label, **self._about)
        if relocation.effects:
            hold_stuck_rows(plan, survey, rows, {session.id})
        owners = map(survey.profile_of, session.copies)
        owner = next((each for each in owners if each != survey.profile), survey.profile)
        if owner != survey.profile:
            plan.note(
                "The project's memory, prompt history, trust and MCP servers are each profile's "
                f"own, and stay in {owner.name}. From now on the session goes to the library if "
                f"{survey.profile.name} does, and under that name."
            )
        return bool(relocation.effects)

    def describe(self, *, names_a_profile: bool) -> None:
        """Give a plan that has only this move its summary, and say how to carry on."""
        plan, survey, session, directory = self._plan, self._survey, self._session, self._directory
        place = _place(directory, survey.profile if names_a_profile else None)
        plan.summary = f"Move {session.label} to {place}"
        if not plan.groups:
            plan.note(f"{session.label} is already {'filed under' if directory else 'in'} {place}.")
        if names_a_profile or (plan.groups and survey.locations.has_added):
            resume = suggest("resume", short(session.id), profile=survey.profile.name)
            plan.note("To carry on, run " + resume + ".")
        elif plan.groups:
            there = argument(str(directory))
            plan.note(f"To carry on, run `claude --resume {session.transcript_id}` in {there}.")

    def _is_concerned(self, row: Row) -> bool:
        """False for a row that opens the copy which another profile has of its own."""
        survey, opens = self._survey, row.facts.opens or ""
        everywhere = survey.whole.projects.transcripts.get(opens, [])
        others = (each for each in everywhere if each.folder not in survey.projects.names)
        return not any(survey.looks_in(survey.sidebar_of(row), each.folder) for each in others)

    def _carry(self, identifier: str, names_a_profile: bool) -> None:
        survey, relocation, directory = self._survey, self._relocation, self._directory
        folder = self._folder()
        if not (transcript := transcript_to_move(survey, identifier, folder)):
            return
        if names_a_profile and not directory and self._merge(transcript, folder):
            return
        seen_from = survey.projects.profiles_at(folder)
        if names_a_profile and survey.profile_of(transcript) in seen_from:  # through a link
            for parcel in parcels(survey, transcript, survey.profile):
                relocation.carry_files(*parcel._replace(shared=True))
        worktree = partial(_worktree_at, directory) if directory else lambda state: state
        relocation.carry(transcript, folder, directory or transcript.facts.directory, worktree)
        if relocation.effects and not self._force:
            require_not_recent(survey.around(transcript), transcript)

    def _merge(self, transcript: Transcript, folder: str) -> bool:
        """Leave one copy in `folder`, if one is there already and either continues the other."""
        survey, relocation = self._survey, self._relocation
        copies = survey.projects.transcripts[transcript.id.lower()]
        there = next((c for c in copies if c.folder == folder and c is not transcript), None)
        if there is None or there.stat.size == transcript.stat.size:
            return False
        if survey.holds(there.path, transcript.path):
            effects: list[Effect] = [survey.drop_effect(transcript.path, there.path)]
        elif not (effects := join_halves(self._plan, survey, there, transcript.path)):
            return False
        if not self._force:
            require_not_recent(survey.around(transcript), transcript)
        relocation.merge(transcript, folder, effects)
        self._about["stays"] = "Two copies were made one, and a transcript only ever grows."
        return True

    def _folder(self) -> str:
        projects = self._survey.projects
        if self._directory:
            return projects.folder_for(self._directory)
        # The same name as now, even if Claude Code chose it by a rule that ccs does not know.
        return projects.folder_named(os.path.basename(self._transcript.folder))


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
