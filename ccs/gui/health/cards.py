"""Groups alike findings, and shows each group as a card."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from ccs import api
from ccs.gui.cards import titled
from ccs.gui.health.kinds import kind_of
from ccs.gui.health.remedies import Findings, Remedy, remedies_for, steps_for
from ccs.gui.page import Desk
from ccs.gui.widgets import button, column, label, row
from ccs.gui.wording import IN_WINDOW

_AT_FIRST = 3
_AT_A_TIME = 50


class Alike(NamedTuple):
    """Findings of one kind that take the same buttons."""

    findings: list[api.Diagnosis]
    pressing: bool


def grouped(findings: Iterable[api.Diagnosis]) -> list[Alike]:
    """The findings in groups, those that need attention first."""
    groups: dict[object, Alike] = {}
    for finding in findings:
        remedies, pressing = remedies_for(finding), _is_pressing(finding)
        key = finding.kind, pressing, *((each.text, each.shared) for each in remedies)
        groups.setdefault(key, Alike([], pressing)).findings.append(finding)
    return sorted(groups.values(), key=lambda group: not group.pressing)


def _is_pressing(finding: api.Diagnosis) -> bool:
    if finding.severity == "problem" or kind_of(finding).pressing:
        return True
    # These notes are only worth a look where something was lost, and can be had back.
    return bool(finding.likely) or any(
        remedy.text in ("Restore…", "List again…") for remedy in remedies_for(finding)
    )


class Card(QFrame):
    """A heading, what it means, the findings a few at a time, and their buttons."""

    def __init__(self, desk: Desk, group: Alike) -> None:
        super().__init__()
        self._desk, self._group, self._shown = desk, group, 0
        findings, kind = group.findings, kind_of(group.findings[0])
        remedies = remedies_for(findings[0])
        self._shares_buttons = len(findings) == 1 or all(each.shared for each in remedies)
        steps = set(map(steps_for, findings))
        self._shares_steps = len(steps) == 1
        title = kind.title + f" ({len(findings):,})" * (len(findings) > 1)
        top = titled(title, kind.meaning)
        self._lines = column()
        self._lines.setSpacing(6)
        self._more = button("", partial(self._show_more, _AT_A_TIME))
        self._more.setObjectName("link")
        first = self._beside(top, findings, title) if self._shares_buttons else top
        layout = column(first, self._lines)
        layout.addWidget(self._more, 0, Qt.AlignmentFlag.AlignLeft)
        if self._shares_steps and (step := steps.pop()):
            layout.addWidget(label(step))
        layout.setSpacing(8)
        layout.setContentsMargins(16, 12, 16, 12)
        self.setLayout(layout)
        self.setObjectName("pressing" if group.pressing else "card")
        self.setAccessibleName(title)
        self._show_more(_AT_FIRST + (len(findings) == _AT_FIRST + 1))

    def _show_more(self, number: int) -> None:
        findings = self._group.findings
        for finding in findings[self._shown : self._shown + number]:
            message = IN_WINDOW.text(finding.message)
            steps = "" if self._shares_steps else steps_for(finding)
            line = column(label(f"{message}\n{steps}".strip()))
            self._lines.addLayout(
                line if self._shares_buttons else self._beside(line, [finding], message)
            )
        self._shown += number
        left = len(findings) - self._shown
        self._more.setText(
            f"Show {min(left, _AT_A_TIME)} more" + f" of {left:,}" * (left > _AT_A_TIME)
        )
        self._more.setHidden(left <= 0)

    def _beside(self, words: QVBoxLayout, findings: Findings, about: str) -> QHBoxLayout:
        layout = row(words)
        layout.setStretch(0, 1)
        for number, remedy in enumerate(remedies_for(findings[0])):
            made = self._button(remedy, findings, is_first=not number)
            made.setAccessibleDescription(about)
            layout.addWidget(made, 0, Qt.AlignmentFlag.AlignTop)
        return layout

    def _button(self, remedy: Remedy, findings: Findings, *, is_first: bool) -> QWidget:
        primary = is_first and remedy.changes and self._group.pressing
        return button(remedy.text, partial(remedy.act, self._desk, findings), primary=primary)
