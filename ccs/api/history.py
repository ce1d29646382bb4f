"""Reads the journal, and plans undo from it."""

import os
from typing import Any

from msgspec import Struct

from ccs.api.agent import agent_installed
from ccs.api.outcomes import Change, Held, change_of
from ccs.api.workspace import Workspace
from ccs.claude.documents import Fields, read_document
from ccs.claude.rows import row_id
from ccs.errors import Refusal
from ccs.plans import undo
from ccs.plans.fields import ABSENT, differences
from ccs.plans.plan import Plan
from ccs.plans.undoable import can_undo, next_to_undo, undone
from ccs.words import quoted
from journal.engine import Journal, Unreadable
from journal.log import Log
from journal.records import Edit


class OperationSummary(Struct):
    op_id: str
    op_type: str | None  # None when the log cannot be read
    state: str
    started_at: int
    summary: str
    undone: bool = False
    undoable: bool = False  # not undone yet, and undo can reverse at least part of it
    background: bool = False
    damage: str | None = None

    @property
    def finished(self) -> bool:
        return self.state in ("completed", "rolled_back", "abandoned")


class Event(Struct):
    seq: int
    phase: str
    at: int


class AuditTrail(Struct):
    op_id: str
    op_type: str
    state: str
    summary: str
    command: list[str]
    undoes: str | None
    events: list[Event]
    changes: list[Change]
    held: list[Held]
    notes: list[str]
    reason: str
    graph: str


def operations(workspace: Workspace) -> list[OperationSummary]:
    """Newest first. Every log's chain is checked and replayed on the way."""
    found = workspace.journal().operations()
    reversed_ids = undone(log for log in found if isinstance(log, Log))
    return [
        OperationSummary(op.op_id, None, op.state, op.started_at, op.why, damage=op.why)
        if isinstance(op, Unreadable)
        else OperationSummary(
            op.op_id,
            op.intent.op_type,
            op.state,
            op.started_at,
            op.intent.summary,
            op.op_id in reversed_ids,
            can_undo(op) and op.op_id not in reversed_ids,
            op.intent.background,
        )
        for op in found
    ]


def audit_trail(workspace: Workspace, op_id: str | None = None) -> AuditTrail:
    """Of one operation, by default the newest."""
    log = _readable(choose_operation(workspace.journal(), op_id))
    changes = []
    for group in log.active_groups.values():
        for effect in group.effects:
            changes.append(change_of(group, effect))
            if isinstance(effect, Edit):
                changes[-1].fields = _field_changes(workspace, log, effect)
    held = [Held(log.intent.groups[each.group].label, each.why) for each in log.held]
    return AuditTrail(
        log.op_id,
        log.intent.op_type,
        log.state,
        log.intent.summary,
        list(log.intent.command),
        log.intent.undoes,
        [Event(entry.seq, entry.phase, entry.at) for entry in log.entries],
        changes,
        held + [Held(kept.path, f"kept: {kept.why}") for kept in log.kept],
        list(log.intent.notes),
        log.reason,
        log.protocol.mermaid([entry.phase for entry in log.entries]),
    )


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
    plan = undo.plan_undo(workspace.survey(), log, journal.reaches, force=force)
    if log.intent.op_type == "mirror" and agent_installed(workspace):
        plan.warn("The agent will mirror this again. `ccs agent uninstall` stops it.")
    return plan


def require_in_reach(journal: Journal, log: Log) -> None:
    if objection := journal.objection(log):
        raise Refusal(
            f"Operation {log.op_id} cannot be acted on: {objection}. No file was touched. Run this "
            "again with the CLAUDE_CONFIG_DIR, --home and --data-dir that it was started with."
        )


def choose_operation(journal: Journal, text: str | None) -> Log | Unreadable:
    """The one whose id starts with `text`, or without it the newest."""
    start = (text or "").strip().lower()
    matches = journal.operations(start)
    if matches and (text is None or (len(matches) == 1 and start)):
        return matches[0]
    if not (matches or journal.operations()):
        raise Refusal("The journal is empty: ccs has changed nothing yet. Start with `ccs list`.")
    if not matches:
        raise Refusal(f"No operation has the id {quoted(text)}. `ccs journal list` shows them.")
    lines = [f"{op.op_id} {op.intent.summary if isinstance(op, Log) else op.why}" for op in matches]
    raise Refusal("That id is blank or too short. Name one of these:", lines)


def _readable(operation: Log | Unreadable) -> Log:
    if isinstance(operation, Unreadable):
        step = "Its files stay as they are." if operation.abandoned else "See `ccs recover`."
        raise Refusal(f"The log of {operation.op_id} cannot be read: {operation.why}. {step}")
    return operation


def _field_changes(workspace: Workspace, log: Log, edit: Edit) -> dict[str, dict[str, Any]] | None:
    """None where there are not two versions to compare, or their copies have expired."""
    versions: list[Fields] = []
    for digest in (edit.before, edit.after):
        try:
            copy = read_document(workspace.disk, log.copy_path(digest)) if digest else None
            if copy is None:
                return None
            versions.append(copy.fields())
        except (OSError, ValueError):
            return None
    # Claude's settings files can hold secrets, so only the names of their fields are given.
    is_row = row_id(os.path.basename(edit.path)) is not None
    return {
        name: {
            side: value
            for side, value in (("before", before), ("after", after))
            if is_row and value is not ABSENT
        }
        for name, before, after in differences(*versions)
    }
