import os
from collections.abc import Callable

from ccs.claude import paths
from ccs.claude.renaming import Rename
from ccs.claude.survey import Survey
from ccs.core.guards import require_idle
from ccs.core.plan import APP_CLOSED, IDLE, About, Plan, about_of
from ccs.core.undoable import can_undo, next_to_undo, why_it_stays
from ccs.core.workspace import Workspace
from ccs.history.audit import choose_operation, require_in_reach, require_readable
from ccs.history.undo_files import EditReversal, file_back
from ccs.history.undo_moves import MoveReversal
from ccs.history.undo_packs import packs_back
from ccs.history.undo_renames import finish_rename_back
from ccs.history.undo_titles import title_back
from ccs.launchers.managers import agent_installed
from ccs.messages import RUN_RECOVER, HoldBack, Refusal, cannot_read, refuse, suggest
from ccs.move.relocation import Relocation
from ccs.sidebars.mirror.baseline import refresh_baseline_after
from journal import COMPLETED, Append, Copy, Discard, Drop, Edit, Effect, Group, Journal, Log, Move


def plan_undo(workspace: Workspace, op_id: str | None = None, *, force: bool = False) -> Plan:
    """Plan to reverse an operation, by default the latest, from the files as they are."""
    journal = workspace.journal()
    if op_id is not None:
        log = require_readable(choose_operation(journal, op_id))
    elif waiting := next_to_undo(journal.foreground()):
        log = waiting
    else:
        plan = Plan("undo")
        plan.note("No operation is left to undo.")
        return plan
    if can_undo(log) or log.state != COMPLETED:  # otherwise none of its files is touched
        require_in_reach(journal, log)
    plan = _plan(workspace.survey_for_undo(), journal, log, force=force)
    plan.after = lambda done: refresh_baseline_after(workspace, done) if done else None
    if log.intent.op_type == "mirror" and agent_installed(workspace):
        plan.warn("The agent will mirror this again. " + suggest("agent uninstall") + " stops it.")
    return plan


def _summary(journal: Journal, log: Log) -> str:
    """Name the change that began a chain of undos. Reversing an undo is a redo."""
    redoes = False
    while log.intent.undoes:
        earlier = next(iter(journal.operations(log.intent.undoes)), None)
        if not isinstance(earlier, Log) or earlier.started_at >= log.started_at:
            break
        log, redoes = earlier, not redoes
    return f"{'Redo' if redoes else 'Undo'}: {log.intent.summary}"


def _plan(survey: Survey, journal: Journal, log: Log, *, force: bool) -> Plan:
    if log.state != COMPLETED:
        step = "It changed nothing." if log.finished else RUN_RECOVER
        raise refuse("invalid", f"Operation {log.op_id} is {log.state}, not completed.", step)
    plan = Plan("undo", _summary(journal, log))
    plan.undoes = log.op_id
    if log.intent.op_type != "mirror" and APP_CLOSED not in log.intent.guards:
        plan.guards.clear()  # it changed none of Claude's files, so neither does this
    reversal = _Reversal(plan, survey, log, force, journal.reaches)
    groups = list(log.active_groups.values())
    for group in groups:
        try:
            reversal.reverse(group)
        except Refusal as refusal:
            if len(groups) == 1:
                raise
            plan.hold(group.label, refusal.problem)
    finish_rename_back(plan, survey, log, groups)
    _note_missing_directories(plan, survey)
    if log.intent.op_type == "exclude":
        plan.note(
            "It stays excluded from sharing, until "
            + suggest("library include")
            + " reverses that."
        )
    if not plan.groups and plan.held:
        steps = suggest("undo", list=True) + " shows the others, and " + suggest("undo", "OP")
        plan.note(f"Operation {log.op_id} cannot be reversed now. " + steps + " reverses one.")
    elif not plan.groups:
        state = "has nothing left to reverse" if can_undo(log) else "cannot be reversed"
        then = "After it, " + suggest("undo", apply=True) + " goes on to the change before."
        plan.note(f"Operation {log.op_id} {state}, so this undo changes nothing. " + then)
    return plan


def _note_missing_directories(plan: Plan, survey: Survey) -> None:
    """Note each directory that sessions go back to but is gone: undo renames no project."""
    targets = {leg.to_directory for group in plan.groups for leg in about_of(group).get("legs", [])}
    gone: list[str] = []
    for directory in sorted(filter(None, targets)):
        if survey.is_gone(directory) and all(not paths.is_within(directory, d) for d in gone):
            gone.append(directory)
            plan.note(f"{directory} does not exist. Put that folder back, to resume there.")


class _Reversal:
    def __init__(
        self, plan: Plan, survey: Survey, log: Log, force: bool, reach: Callable[[str], bool]
    ) -> None:
        self._plan, self._survey, self._log = plan, survey, log
        self._edits = EditReversal(plan, survey, log)
        self._moves = MoveReversal(survey, self._edits, force)
        self._reach = reach
        self._new_folders = set(log.planned.new_folders)

    def reverse(self, group: Group) -> None:
        if reason := why_it_stays(group):
            self._plan.skipped["staying"] += 1
            self._plan.note(reason)
            return
        if "titles" in about_of(group):
            with self._plan.holding(group.label, "it stays as it is, because "):
                title_back(self._plan, self._survey, group)
            return
        rename = about_of(group).get("rename")
        relocation = Relocation(self._plan, self._survey, rename and rename.reverse)
        legs = about_of(group).get("legs", [])
        edits = [effect for effect in group.effects if isinstance(effect, Edit)]
        try:
            if legs:
                self._moves.back(relocation, legs, edits)
            else:
                relocation.effects += self._effects_back(group, edits, relocation.rename)
        except HoldBack as stuck:
            self._plan.hold(group.label, stuck.problem.within("it stays as it is, because "))
            return
        about: About = {
            "session_id": about_of(group).get("session_id"),
            "of": self._log.intent.op_type,
        }
        if not legs:
            about["detail"] = self._describe(relocation.effects)
        relocation.finish(group.label, self._made_for(group), **about)

    def _effects_back(self, group: Group, edits: list[Edit], rename: Rename | None) -> list[Effect]:
        files = [effect for effect in group.effects if not isinstance(effect, Edit | Append)]
        try:
            effects = [back for file in files for back in self._file_back(file)]
        except OSError as error:
            raise HoldBack("unreadable", cannot_read(None, error)) from None
        inside = tuple(os.path.join(each.projects, "") for each in self._survey.profiles)
        session = about_of(group).get("session_id")
        if session and any(effect.path.startswith(inside) for effect in effects):
            require_idle(self._survey, session)
            self._plan.guards.add(IDLE + session.lower())
            self._require_unopened(session.lower(), edits, effects)
        # A row that cannot go back keeps the files that it depends on.
        whole = bool(files)
        return effects + [b for e in edits for b in self._edits.back(e, whole=whole, rename=rename)]

    def _file_back(self, effect: Effect) -> list[Effect]:
        if isinstance(effect, Discard):
            return packs_back(self._plan, self._survey, self._log, effect)
        assert isinstance(effect, Move | Copy | Drop)
        return file_back(self._survey, effect)

    def _require_unopened(self, session_id: str, edits: list[Edit], effects: list[Effect]) -> None:
        """Raise HoldBack if undoing an import would leave a row, made since, opening nothing."""
        session = self._survey.session_by_id.get(session_id)
        dropped = {effect.path for effect in effects if isinstance(effect, Drop)}
        if session and edits and all(copy.path in dropped for copy in session.copies):
            for row in session.rows:
                if row.path not in {edit.path for edit in edits}:
                    raise HoldBack("conflict", f"{row.path} opens it too")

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
