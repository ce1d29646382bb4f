"""The dialog that reads the whole backup, and says whether all of it could be restored."""

from functools import partial

from PySide6.QtWidgets import QDialog, QProgressBar

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.widgets import Reader, button, column, heading, row
from ccs.gui.wording import IN_WINDOW
from ccs.messages import count
from ccs.views.lines import GAP, Line

_AFRESH = "“Back up now” makes each afresh, on a machine that still has it."


class _CancelledError(Exception):
    """Nobody is waiting for the result any more."""


class Verifying(QDialog):
    """Opens at once, and starts to read. Closing it stops that."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk.window)
        self._desk, self._is_wanted = desk, True
        self._title, self._body = heading("Reading every copy…"), Reader("The result")
        self._progress = QProgressBar()
        self._progress.setTextVisible(False)
        self._progress.setRange(0, 0)
        self._close = button("Cancel", self.reject)
        layout = column(self._title, self._body, self._progress, row(None, self._close))
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        self.setWindowTitle("Verify the backup")
        self.resize(640, 300)
        self.open()
        self._close.setFocus()
        desk.lane.run(self._verify, self._verified, self._refused)

    def reject(self) -> None:
        self._is_wanted = False
        super().reject()

    def _verify(self) -> api.Verification | None:
        def report(phase: str, done: int, total: int) -> None:
            if not self._is_wanted or self._desk.lane.stopped:
                raise _CancelledError
            self._desk.lane.post(partial(self._advance, done, total))

        try:
            return api.verify_backup(self._desk.open_workspace(), report)
        except _CancelledError:
            return None

    def _advance(self, done: int, total: int) -> None:
        self._progress.setRange(0, total)
        self._progress.setValue(done)

    def _verified(self, found: api.Verification | None) -> None:
        if found is None:
            return
        read = f"Every copy of {count(found.sessions, 'session')} in {found.folder} was read."
        damage = [f"{each.subject}: {each.why}" for each in found.damaged]
        said = [read, *damage, *[_AFRESH] * bool(damage), *found.warnings]
        title = f"{len(damage):,} could not be restored" if damage else "The backup is sound"
        self._end(title, [line for s in said for line in (("plain", IN_WINDOW.text(s)), GAP)])

    def _refused(self, why: str) -> None:
        self._end("The backup cannot be verified now", [("plain", why)])

    def _end(self, title: str, lines: list[Line]) -> None:
        self._title.setText(title)
        self._body.show_lines(lines)
        self._progress.hide()
        self._close.setText("Close")
