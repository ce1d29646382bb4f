"""Plans `ccs undo`: a new operation, worked out afresh against the disk."""

import os
from collections.abc import Callable

from ccs.claude import Survey, paths
from ccs.core import (
    APP_CLOSED,
    IDLE,
    Plan,
    Workspace,
    can_undo,
    next_to_undo,
    require_idle,
    why_it_stays,
)
from ccs.history.audit import _readable, choose_operation, require_in_reach
from ccs.history.undo_files import EditReversal, file_back
from ccs.history.undo_moves import MoveReversal
from ccs.launchers.managers import agent_installed
from ccs.messages import HoldBack, Refusal, why
from ccs.move.relocation import Relocation, moves_of
from ccs.sidebars.mirror.baseline import refresh_baseline_after
from journal import COMPLETED, Append, Drop, Edit, Effect, Group, Log


def _plan(survey: Survey, log: Log, reach: Callable[[str], bool], *, force: bool) -> Plan:
    """`reach` says whether operations may touch a path."""
    if log.state != COMPLETED:
        step = "It changed nothing." if log.finished else "Run `ccs recover --apply` first."
        raise Refusal(f"Operation {log.op_id} is {log.state}, not completed. {step}")
    verb, _, original = log.intent.summary.partition(": ")
    if not log.intent.undoes:
        original = log.intent.summary
    plan = Plan("undo", f"{'Redo' if verb == 'Undo' else 'Undo'}: {original}")
    plan.undoes = log.op_id
    if log.intent.op_type != "mirror" and APP_CLOSED not in log.intent.guards:
        plan.guards.clear()  # it changed none of Claude's files, so neither does this
    reversal = _Reversal(plan, survey, log, force, reach)
    groups = list(log.active_groups.values())
    for group in groups:
        try:
            reversal.reverse(group)
        except Refusal as refusal:
            if len(groups) == 1:
                raise
            plan.hold(group.label, str(refusal))
    _note_missing_directories(plan, survey)
    if log.intent.op_type == "exclude":
        plan.note("It stays excluded from sharing, until `ccs library include` reverses that.")
    if not plan.groups and plan.held:
        plan.note(
            f"Operation {log.op_id} cannot be reversed now. `ccs undo --list` shows the others, "
            "and `ccs undo --id OP` reverses one."
        )
    elif not plan.groups:
        state = "has nothing left to reverse" if can_undo(log) else "cannot be reversed"
        plan.note(
            f"Operation {log.op_id} {state}, so this undo changes nothing. After it, "
            "`ccs undo --apply` goes on to the change before."
        )
    return plan


def _note_missing_directories(plan: Plan, survey: Survey) -> None:
    """A project's folder is for its owner to rename back."""
    targets = {leg.to_directory for group in plan.groups for leg in moves_of(group)}
    gone: list[str] = []
    for directory in sorted(filter(None, targets)):
        if survey.is_gone(directory) and all(not paths.is_within(directory, d) for d in gone):
            gone.append(directory)
            plan.note(f"{directory} does not exist. Put that folder back, to resume there.")


class _Reversal:
    def __init__(
        self, plan: Plan, survey: Survey, log: Log, force: bool, reach: Callable[[str], bool]
    ) -> None:
        self._plan = plan
        self._survey = survey
        self._log = log
        self._edits = EditReversal(plan, survey, log)
        self._moves = MoveReversal(survey, self._edits, force)
        self._reach = reach
        self._new_folders = set(log.planned.new_folders)

    def reverse(self, group: Group) -> None:
        if reason := why_it_stays(group):
            self._plan.skipped["staying"] += 1
            self._plan.note(reason)
            return
        relocation = Relocation(self._plan, self._survey)
        legs = moves_of(group)
        edits = [effect for effect in group.effects if isinstance(effect, Edit)]
        try:
            if legs:
                self._moves.back(relocation, legs, edits)
            else:
                relocation.effects += self._effects_back(group, edits)
        except HoldBack as stuck:
            self._plan.hold(group.label, f"it stays as it is, because {stuck}")
            return
        about = {key: value for key, value in group.about.items() if key == "session_id"}
        about["of"] = self._log.intent.op_type
        if not legs:
            about["detail"] = self._describe(relocation.effects)
        relocation.finish(group.label, self._made_for(group), **about)

    def _effects_back(self, group: Group, edits: list[Edit]) -> list[Effect]:
        files = [effect for effect in group.effects if not isinstance(effect, Edit | Append)]
        try:
            effects = [back for file in files for back in file_back(self._survey, file)]
        except OSError as error:
            raise HoldBack(f"{error.filename} cannot be read ({why(error)})") from None
        inside = os.path.join(self._survey.locations.projects, "")
        session = group.about.get("session_id")
        if session and any(effect.path.startswith(inside) for effect in effects):
            require_idle(self._survey, session)
            self._plan.guards.add(IDLE + session.lower())
            self._require_unopened(session.lower(), edits, effects)
        # A row that cannot go back keeps the files that it depends on.
        return effects + [back for e in edits for back in self._edits.back(e, whole=bool(files))]

    def _require_unopened(self, session_id: str, edits: list[Edit], effects: list[Effect]) -> None:
        """A row made since an import would be left opening nothing."""
        session = self._survey.session_by_id.get(session_id)
        dropped = {effect.path for effect in effects if isinstance(effect, Drop)}
        if session and edits and all(copy.path in dropped for copy in session.copies):
            for row in session.rows:
                if row.path not in {edit.path for edit in edits}:
                    raise HoldBack(f"{row.path} opens it too")

    def _made_for(self, group: Group) -> list[str]:
        """The folders that the operation made to hold this group's files."""
        made = set()
        for effect in group.effects:
            folder = os.path.dirname(effect.path)
            while folder in self._new_folders and self._reach(folder):
                made.add(folder)
                folder = os.path.dirname(folder)
        return sorted(made)

    def _describe(self, effects: list[Effect]) -> str:
        edits = [effect for effect in effects if isinstance(effect, Edit)]
        edit = edits[-1] if edits else None  # a row comes after its deletion marker
        sidebar = self._survey.sidebar_holding(edit.path) if edit else None
        goes = edit.after is None if edit else all(isinstance(each, Drop) for each in effects)
        verb = "take out" if goes else "put back"
        return f"{verb} ({sidebar.name})" if sidebar else verb


def plan_undo(workspace: Workspace, op_id: str | None = None, *, force: bool = False) -> Plan:
    journal = workspace.journal()
    if op_id is not None:
        log = _readable(choose_operation(journal, op_id))
    elif waiting := next_to_undo(journal.foreground()):
        log = waiting
    else:
        plan = Plan("undo")
        plan.note("No operation is left to undo.")
        return plan
    require_in_reach(journal, log)
    plan = _plan(workspace.survey(), log, journal.reaches, force=force)
    plan.after = lambda done: refresh_baseline_after(workspace, done) if done else None
    if log.intent.op_type == "mirror" and agent_installed(workspace):
        plan.warn("The agent will mirror this again. `ccs agent uninstall` stops it.")
    return plan
