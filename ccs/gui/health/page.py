from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ccs import api
from ccs.gui.cards import Scroller
from ccs.gui.health import mends
from ccs.gui.health.cards import Alike, Card, grouped
from ccs.gui.health.examining import examine
from ccs.gui.page import Desk, Page
from ccs.gui.widgets import button, card, heading, label, row
from ccs.messages import REPAIR, count

_WELL = "No session is lost, broken or about to be deleted without a copy."


class HealthPage(Page):
    """The Health view: a card for each group of findings, with the buttons that mend it."""

    title = "Health"
    examined = Signal(object)  # with the groups of findings

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._findings: list[api.Diagnosis] | None = None
        self._cards = Scroller("Findings")
        self._repair = button("&Repair all…", partial(mends.repair, desk))
        self._repair.hide()
        renamed = button("I re&named a folder…", partial(mends.ask_for_folders, desk))
        self.lay_out(row(self._repair, renamed, None), self._cards)

    def refresh(self) -> None:
        def report(phase: str, done: int, total: int) -> None:
            if total and (percent := 100 * done // total) != reported[-1]:
                reported.append(percent)
                said = f"Reading your conversations, {percent}%…"
                self.desk.lane.post(partial(self.summary.setText, said))

        reported = [-1]
        self.desk.read(lambda workspace: grouped(examine(workspace, report)), self._fill)

    def _fill(self, groups: list[Alike]) -> None:
        findings = [finding for group in groups for finding in group.findings]
        self.examined.emit(groups)
        pressing = sum(group.pressing for group in groups)
        needs = f"{count(pressing, 'thing')} need{'s' * (pressing == 1)} attention"
        self.summary.setText(
            f"{needs}. A button shows its plan before it changes anything."
            if pressing
            else "Nothing needs attention"
        )
        self._repair.setVisible(any(each.fix == REPAIR for each in findings))
        if findings != self._findings:  # or else the place and the focus are kept
            self._findings = findings
            self._cards.show_parts(*self._parts(groups), None)

    def _parts(self, groups: list[Alike]) -> list[QWidget]:
        parts: list[QWidget] = [Card(self.desk, group) for group in groups if group.pressing]
        parts = parts or [card(heading("All is well"), label(_WELL, quiet=True))]
        if others := [Card(self.desk, group) for group in groups if not group.pressing]:
            parts += [between := heading("Good to know"), *others]
            between.setContentsMargins(0, 10, 0, 0)
        return parts
