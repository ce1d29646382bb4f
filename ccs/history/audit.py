"""Lists past operations, and chooses and describes one, from the journal."""

import os
from typing import Any

from msgspec import Struct

from ccs.claude.desktop.rows import row_id_of
from ccs.claude.documents import ABSENT, Fields, differences, read_document
from ccs.core.outcomes import Change, Held, change_of, held_in
from ccs.core.undoable import can_undo, undone
from ccs.core.workspace import Workspace
from ccs.messages import option, quoted, refuse, suggest
from journal import Edit, Journal, Log, UnreadableLog


class OperationSummary(Struct):
    """One operation in the journal, as `operations` lists it."""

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
        """Whether it has ended, and so needs no recovery."""
        return self.state in ("completed", "rolled_back", "abandoned")


class Event(Struct):
    """One entry in an operation's log: the phase that it reached, and when."""

    seq: int
    phase: str
    at: int


class AuditTrail(Struct):
    """The full record of one operation. `graph` is a Mermaid diagram of its phases."""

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
    """List the journal's operations, newest first. Each log is verified and replayed."""
    found = workspace.journal().operations()
    reversed_ids = undone(log for log in found if isinstance(log, Log))
    return [_summarize(op, op.op_id in reversed_ids) for op in found]


def _summarize(op: Log | UnreadableLog, is_undone: bool) -> OperationSummary:
    if isinstance(op, UnreadableLog):
        return OperationSummary(op.op_id, None, op.state, op.started_at, op.why, damage=op.why)
    what = op.op_id, op.intent.op_type, op.state, op.started_at, op.intent.summary
    return OperationSummary(*what, is_undone, can_undo(op) and not is_undone, op.intent.background)


def audit_trail(workspace: Workspace, op_id: str | None = None) -> AuditTrail:
    """Describe what one operation, by default the newest, did to each file."""
    log = require_readable(choose_operation(workspace.journal(), op_id))
    changes = []
    for group in log.active_groups.values():
        for effect in group.effects:
            changes.append(change_of(group, effect))
            if isinstance(effect, Edit):
                changes[-1].fields = _field_changes(workspace, log, effect)
    intent, events = log.intent, [Event(each.seq, each.phase, each.at) for each in log.entries]
    graph = log.protocol.mermaid([event.phase for event in events])
    plan = log.op_id, intent.op_type, log.state, intent.summary, list(intent.command), intent.undoes
    return AuditTrail(*plan, events, changes, held_in(log), list(intent.notes), log.reason, graph)


def require_in_reach(journal: Journal, log: Log) -> None:
    """Refuse if the operation touches files outside the folders that this run manages."""
    if objection := journal.objection(log):
        message = f"Operation {log.op_id} cannot be acted on: {objection}. No file was touched."
        places = "CLAUDE_CONFIG_DIR, " + option(home=True) + " and " + option(data_dir=True)
        raise refuse(
            "invalid", message, "Run this again with the " + places + " that it was started with."
        )


def choose_operation(journal: Journal, text: str | None) -> Log | UnreadableLog:
    """The operation whose id starts with `text`, or without it the newest."""
    start = (text or "").strip().lower()
    matches = journal.operations(start)
    if matches and (text is None or (len(matches) == 1 and start)):
        return matches[0]
    if not (matches or journal.operations()):
        message = "The journal is empty: ccs has changed nothing yet."
        raise refuse("not_found", message, "Start with " + suggest("list") + ".")
    if not matches:
        step = suggest("journal list") + " shows them."
        raise refuse("not_found", f"No operation has the id {quoted(text)}.", step)
    lines = [f"{op.op_id} {op.intent.summary if isinstance(op, Log) else op.why}" for op in matches]
    raise refuse("ambiguous", "That id is blank or too short.", "Name one of these", among=lines)


def require_readable(operation: Log | UnreadableLog) -> Log:
    """Return the operation's log, or refuse if it cannot be read."""
    if isinstance(operation, UnreadableLog):
        step = (
            "Its files stay as they are."
            if operation.abandoned
            else "See " + suggest("recover") + "."
        )
        raise refuse(
            "damaged", f"The log of {operation.op_id} cannot be read: {operation.why}.", step
        )
    return operation


def _field_changes(workspace: Workspace, log: Log, edit: Edit) -> dict[str, dict[str, Any]] | None:
    """The fields that an edit changed. None unless the journal has both versions of the file."""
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
    is_row = row_id_of(os.path.basename(edit.path)) is not None
    changed = ((name, {"before": old, "after": new}) for name, old, new in differences(*versions))
    return {
        name: {side: value for side, value in sides.items() if is_row and value is not ABSENT}
        for name, sides in changed
    }
