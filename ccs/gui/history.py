"""History: the journal, and Undo."""

from functools import partial

from PySide6.QtWidgets import QWidget

from ccs import api
from ccs.gui.page import Desk, Page
from ccs.gui.table import Column, Table
from ccs.gui.timeline import Timeline
from ccs.gui.widgets import Reader, button, column, moment, row, split
from ccs.messages import count
from ccs.views.lines import GAP, Line, change_lines, held_lines


def _state(operation: api.OperationSummary) -> str:
    if operation.undone:
        return "Undone"
    if operation.finished or operation.damage:
        return operation.state.replace("_", " ").capitalize()
    return "Unfinished"


_COLUMNS = [
    Column("When", lambda op: moment(op.started_at), 16, lambda op: op.started_at),
    Column("What", lambda op: op.summary),
    Column("By", lambda op: "Automatic" if op.background else "You", 10),
    Column("State", _state, 14),
]


class HistoryPage(Page):
    title = "History"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.table = Table("Operations", lambda operation: operation.op_id)
        self._newest: str | None = None
        self.timeline = Timeline()
        self.changes = Reader("Changes", "Each change that ccs makes is recorded here.")
        self._undo = button("&Undo…", self._plan_undo, primary=True)
        self._undo.setEnabled(False)
        detail = QWidget()
        detail.setLayout(column(self.timeline, self.changes))
        self.lay_out(split(self.table, detail, (2, 3)), row(self._undo, None))
        self.table.picked.connect(self._picked)

    def refresh(self) -> None:
        self.desk.read(api.operations, self._fill)

    def _fill(self, operations: list[api.OperationSummary]) -> None:
        self.table.fill(_COLUMNS, operations)
        if operations and operations[0].op_id != self._newest:
            self._newest = operations[0].op_id
            self.table.selectRow(self.table.items.index(operations[0]))
        nothing = "ccs has changed nothing yet"
        self.summary.setText(count(len(operations), "operation") if operations else nothing)

    def _picked(self) -> None:
        self._undo.setEnabled(any(op.undoable for op in self.table.selection))
        self.timeline.show_phases([])
        self.changes.clear()
        for operation in self.table.selection:
            self.desk.lane.run(
                partial(self._read, operation.op_id),
                self._show,
                lambda why: self.changes.show_lines([("plain", why)]),
            )

    def _read(self, op_id: str) -> api.AuditTrail:
        return api.audit_trail(self.desk.open_workspace(), op_id)

    def _show(self, trail: api.AuditTrail) -> None:
        if trail.op_id not in (operation.op_id for operation in self.table.selection):
            return
        self.timeline.show_phases([(event.phase, event.at) for event in trail.events])
        lines: list[Line] = [("strong", trail.summary), ("quiet", f"Operation {trail.op_id}")]
        lines += [("plain", text) for text in (trail.reason, *trail.notes) if text]
        lines += [GAP, *held_lines(trail.held), *change_lines(trail.changes, True, aligned=False)]
        self.changes.show_lines(lines)

    def _plan_undo(self) -> None:
        op_id = self.table.selection[0].op_id
        self.desk.change(lambda workspace: api.plan_undo(workspace, op_id))
