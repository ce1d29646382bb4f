from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.page import Desk, Page
from ccs.gui.widgets import Reader, button, row
from ccs.gui.wording import BOXES, IN_WINDOW
from ccs.messages import count
from ccs.views.lines import GAP, Line


class HealthPage(Page):
    """The Health view: what `doctor` finds, with buttons to repair and to recover."""

    title = "Health"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.findings = Reader("Findings")
        self._include_cli = QCheckBox(BOXES["include_cli"])
        repair = button("&Repair…", lambda: desk.ask_which_account(self._repair), primary=True)
        recover = button("Re&cover…", lambda: desk.propose(api.propose_recovery))
        self.lay_out(self.findings, row(repair, recover, self._include_cli, None))

    def refresh(self) -> None:
        self.desk.read(api.diagnose, self._fill)

    def _fill(self, findings: list[api.Diagnosis]) -> None:
        lines: list[Line] = []
        tally = []
        for severity in ("problem", "note"):
            if found := [finding for finding in findings if finding.severity == severity]:
                tally.append(count(len(found), severity))
                lines += [("strong", f"{severity.title()}s"), GAP]
            for finding in found:
                lines += [("plain", finding.message), ("quiet", IN_WINDOW.fix(finding.fix)), GAP]
        well: list[Line] = [
            ("strong", "Nothing is wrong."),
            ("quiet", "ccs found nothing to mend."),
        ]
        self.findings.show_lines(lines or well)
        self.summary.setText(" and ".join(tally) or "No problems")

    def _repair(self, live: str | None) -> None:
        include_cli = self._include_cli.isChecked()
        self.desk.change(lambda space: api.plan_repair(space, live=live, include_cli=include_cli))
