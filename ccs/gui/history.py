from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QCheckBox, QWidget

from ccs import api
from ccs.gui.page import Desk, Page
from ccs.gui.table import Column, Table
from ccs.gui.widgets import Reader, button, card, column, heading, label, moment, row, split
from ccs.gui.wording import IN_WINDOW, plainly
from ccs.messages import count
from ccs.views.lines import GAP, Line, change_lines, held_lines


def _state(operation: api.OperationSummary) -> str:
    if operation.undone:
        return "Undone"
    if operation.finished or operation.damage:
        return operation.state.replace("_", " ").capitalize()
    return "Unfinished"


def _why_no_undo(operation: api.OperationSummary) -> str:
    if operation.undoable:
        return ""
    if operation.undone:
        return "It is undone already. To have it back, undo its undo."
    if operation.damage:
        return "Its record is damaged, so it cannot be undone."
    if not operation.finished:
        return "It is unfinished. Use “Recover” first."
    if operation.state == "rolled_back":
        return "It was rolled back, so there is nothing to undo."
    if operation.state == "abandoned":
        return "It was closed unfinished, so it cannot be undone."
    if operation.op_type in ("backup", "share"):
        return "What was backed up stays, since it may be the only copy."
    return "None of its changes is of a kind that can be taken back."


_EMPTY = "Each change that ccs makes is listed here, and most can be undone."
_COLUMNS = [
    Column("When", lambda op: moment(op.started_at), 16, lambda op: op.started_at),
    Column("What", lambda op: plainly(op.summary)),
    Column("By", lambda op: "Automatic" if op.background else "You", 10),
    Column("State", _state, 14),
]


class HistoryPage(Page):
    """The History view: the journal's operations, the changes of the selected one, and Undo."""

    title = "History"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.table = Table("Operations", lambda operation: operation.op_id)
        self._newest: str | None = None
        self.timeline = Timeline()
        self.changes = Reader("Changes", "Select a change to see what it did.")
        self._details, self._why_not = QCheckBox("Show &details"), label(quiet=True)
        self._details.toggled.connect(lambda: self._picked())
        self._undo = button("&Undo…", self._plan_undo, primary=True)
        self._undo.setEnabled(False)
        detail = QWidget()
        detail.setLayout(column(self.timeline, self.changes))
        buttons = row(self._undo, self._why_not, self._details)
        buttons.setStretch(1, 1)
        self._listing, self._empty = QWidget(), QWidget()
        self._listing.setLayout(column(split(self.table, detail, (2, 3)), buttons))
        self._empty.setLayout(column(card(heading("No changes yet"), label(_EMPTY)), None))
        self._empty.hide()
        self.lay_out(self._empty, self._listing)
        self.table.picked.connect(self._picked)

    def refresh(self) -> None:
        self.desk.read(api.operations, self._fill)

    def _fill(self, operations: list[api.OperationSummary]) -> None:
        self._empty.setVisible(not operations)
        self._listing.setVisible(bool(operations))
        self.table.fill(_COLUMNS, operations)
        if operations and operations[0].op_id != self._newest:
            self._newest = operations[0].op_id
            self.table.selectRow(self.table.items.index(operations[0]))
        nothing = "ccs has changed nothing yet"
        self.summary.setText(count(len(operations), "operation") if operations else nothing)

    def _picked(self) -> None:
        self._undo.setEnabled(any(op.undoable for op in self.table.selection))
        self._why_not.setText("".join(map(_why_no_undo, self.table.selection)))
        self.timeline.show_phases([])
        self.timeline.setVisible(self._details.isChecked())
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
        in_detail = self._details.isChecked()
        summary = plainly(trail.summary)
        lines: list[Line] = [("strong", summary), ("quiet", f"Operation {trail.op_id}")]
        # A log has its notes as the command line words them.
        notes = map(IN_WINDOW.text, (trail.reason, *trail.notes))
        held = [api.Held(each.subject, IN_WINDOW.text(each.why)) for each in trail.held]
        lines += [("plain", note) for note in notes if note]
        lines += [GAP, *held_lines(held), *change_lines(trail.changes, in_detail, aligned=False)]
        self.changes.show_lines(lines)

    def _plan_undo(self) -> None:
        op_id = self.table.selection[0].op_id
        self.desk.change(lambda workspace: api.plan_undo(workspace, op_id))


class Timeline(QWidget):
    """Draws the phases that an operation reached as dots on a line, with their times."""

    def __init__(self) -> None:
        super().__init__()
        self.phases: list[tuple[str, str]] = []
        self.setAccessibleName("Phases")
        self.setFixedHeight(self.fontMetrics().height() * 2 + 30)

    def show_phases(self, reached: Sequence[tuple[str, int]]) -> None:
        """Show these phases, each given as its name and its time in epoch milliseconds."""
        self.phases = [(name.replace("_", " "), _after(at - reached[0][1])) for name, at in reached]
        self.setAccessibleDescription(", ".join(" ".join(phase) for phase in self.phases))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.phases:
            return
        step, height = self.width() / len(self.phases), self.fontMetrics().height()
        colours = self.palette()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(colours.highlight(), 2))
            painter.setBrush(colours.highlight())
            painter.drawLine(QPointF(step / 2, 12), QPointF(self.width() - step / 2, 12))
            for number in range(len(self.phases)):
                painter.drawEllipse(QPointF(step * (number + 0.5), 12), 4, 4)
            for number, texts in enumerate(self.phases):
                for line, brush in enumerate((colours.text(), colours.placeholderText())):
                    painter.setPen(brush.color())
                    box = QRectF(step * number, 24 + line * height, step, height)
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, texts[line])


def _after(milliseconds: int) -> str:
    return f"{milliseconds:+} ms" if milliseconds < 1000 else f"+{milliseconds / 1000:,.1f} s"
