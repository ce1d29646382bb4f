from collections.abc import Callable
from functools import partial
from itertools import dropwhile

from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QDialog, QProgressBar, QWidget

from ccs import api
from ccs.gui.widgets import Reader, button, card, column, heading, label, row
from ccs.gui.wording import IN_WINDOW, in_window, plainly
from ccs.gui.work import Lane
from ccs.views.lines import GAP, files_changed, outcome_lines


class Review(QDialog):
    """The dialog that every change goes through: it shows the plan, and waits for Apply."""

    settled = Signal(bool)  # after Apply: whether all went as shown
    succeeded = Signal()

    def __init__(self, parent: QWidget, lane: Lane, propose: Callable[[], api.Proposal]) -> None:
        super().__init__(parent)
        self.applying = False
        self._lane, self._propose = lane, propose
        self._proposal: api.Proposal | None = None
        self._outcome: api.Outcome | None = None
        self.title, self.state, self.refusal, self.warnings = heading(), label(), label(), label()
        self._refused = card(self.refusal, notice=True)
        self._warned = card(self.warnings, notice=True)
        self.body, self.progress = Reader("The plan"), QProgressBar()
        self.progress.setTextVisible(False)
        self.waiting = label()
        self._files = QCheckBox("Show every &file")
        self._files.toggled.connect(lambda: self._show_body())
        self._again = button("&Plan again", self._plan)
        self._close = button("Cancel", self.reject)
        self._apply = button("&Apply", self._start, primary=True)
        self._close.setDefault(True)  # so that a stray Enter changes nothing
        self._buttons = row(self._files, None, self._again, self._close, self._apply)
        notices = (self._refused, self._warned)
        work = (self.progress, self.waiting)
        layout = column(self.title, self.state, *notices, self.body, *work, self._buttons)
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        self.setWindowTitle("Review the change")
        self.resize(760, 480)
        # A modal dialog blocks its window's own shortcuts.
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(parent.close)
        self._plan()

    def offer(self, text: str, step: Callable[[], object]) -> None:
        """Add a button that closes the review, and goes on to the next step."""

        def go_on() -> None:
            self.accept()
            step()

        self._buttons.addWidget(button(text, go_on, primary=True))

    def reject(self) -> None:
        if not self.applying:
            super().reject()

    def _plan(self) -> None:
        self.title.setText("Working out the plan…")
        self._show(None, "Nothing has changed yet.", working=True)
        self._lane.run(self._propose, self._planned, self._not_planned)

    def _not_planned(self, refusal: str) -> None:
        self.title.setText("This cannot be done now")
        self._show(None, "Nothing has changed.", refusal)

    def _planned(self, proposal: api.Proposal) -> None:
        self._proposal, shown = proposal, proposal.shown
        self.title.setText(plainly(shown.summary) or shown.op_type.capitalize())
        if shown.result != "planned":
            state = "Nothing can be changed." if shown.held else "There is nothing to do."
        elif shown.changes:
            verb = "writes" if shown.op_type == "backup" else "changes"
            state = f"Nothing has changed yet. Apply {verb} {files_changed(shown)}."
        else:
            state = "Nothing has changed yet."
        self._show(shown, state, shown.refusal)
        self._apply.setEnabled(shown.result == "planned" and not shown.refusal)

    def _start(self) -> None:
        assert self._proposal
        self.applying = True
        self.waiting.setText("You can close this window when the change is finished.")
        self._show(self._outcome, "Checking that the plan still holds…", working=True)

        def report(phase: str, done: int, total: int) -> None:
            self._lane.post(partial(self._advance, phase, done, total))

        self._lane.run(partial(self._proposal.apply, report), self._applied, self._not_applied)

    def _advance(self, phase: str, done: int, total: int) -> None:
        self.state.setText(f"Working toward “{phase.replace('_', ' ')}”…")
        self.progress.setRange(0, total if done else 0)
        self.progress.setValue(done)

    def _applied(self, outcome: api.Outcome) -> None:
        as_shown = not outcome.refusal and outcome.held == (self._outcome or outcome).held
        if outcome.result == "completed" and outcome.op_type == "backup":  # whose copies stay
            state = f"Done: {files_changed(outcome)} written." if outcome.changes else "Done."
        elif outcome.result == "completed":
            state = f"Done: {files_changed(outcome)} changed." if outcome.changes else "Done."
            state += " History can undo it." if outcome.undoable else ""
        else:
            state = "Rolled back." if outcome.result == "rolled_back" else "Nothing was changed."
        self._end(outcome, state, outcome.refusal, as_shown)

    def _not_applied(self, refusal: str) -> None:
        self._end(self._outcome, "The plan was not carried out.", refusal, False)

    def _end(self, outcome: api.Outcome | None, state: str, refusal: str | None, ok: bool) -> None:
        self.applying = False
        self._show(outcome, state, refusal)
        self._apply.hide()
        self._close.setText("Close")
        self.settled.emit(ok)
        if ok:
            self.succeeded.emit()

    def _show(
        self,
        outcome: api.Outcome | None,
        state: str,
        refusal: str | None = None,
        *,
        working: bool = False,
    ) -> None:
        self._outcome = outcome
        self.state.setText(state)
        outcome = outcome and in_window(outcome)
        self.refusal.setText(IN_WINDOW.text(refusal or ""))
        self._refused.setVisible(bool(refusal))
        self.warnings.setText("\n".join(dict.fromkeys(outcome.warnings if outcome else ())))
        self._warned.setVisible(bool(self.warnings.text()))
        self.progress.setRange(0, 0)
        self.progress.setVisible(working)
        self.waiting.setVisible(self.applying)
        self._files.setVisible(bool(outcome and outcome.changes))
        self._again.setVisible(bool(refusal))
        self._apply.show()
        self._apply.setEnabled(False)
        self._close.setEnabled(not self.applying)
        self._close.setFocus()
        self._show_body()

    def _show_body(self) -> None:
        outcome, every_file = self._outcome and in_window(self._outcome), self._files.isChecked()
        lines = outcome_lines(outcome, every_file, window=True) if outcome else ()
        self.body.show_lines(dropwhile(GAP.__eq__, lines))
