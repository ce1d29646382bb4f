"""The badges beside the views' names, which say at once that something needs attention."""

import gc
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QModelIndex, QObject, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListWidget, QStyledItemDelegate, QStyleOptionViewItem

from ccs.gui.health.cards import Alike, grouped
from ccs.gui.health.examining import examine
from ccs.gui.page import Desk

BADGE = Qt.ItemDataRole.UserRole
_OF_BACKUP = {
    "no_backup": "none",
    "backup_failing": "failing",
    "library_locked": "locked",
    "library_unplugged": "away",
}
_THREAD_SWITCH_SECONDS = 0.0001
_LULL_SECONDS = 0.5


@contextmanager
def _unnoticed() -> Iterator[None]:
    """Keep the main thread quick while this thread computes.

    Painting takes the interpreter back for each cell, and would wait 5 ms each time. A garbage
    collection would stop it for as long as it takes to walk every session.
    """
    interval, was_collecting = sys.getswitchinterval(), gc.isenabled()
    sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
    gc.disable()
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        if was_collecting:
            gc.enable()


class _WantedElsewhereError(Exception):
    """The lane is needed for something that a person is waiting for."""


class Attention(QObject):
    """Examines the machine while the window is idle, and puts the badges into `views`."""

    def __init__(self, desk: Desk, views: QListWidget) -> None:
        super().__init__(views)
        self._desk, self._views = desk, views
        self._is_due = True
        self._idle_at, self._not_before = time.monotonic(), 0.0
        views.setItemDelegate(_Badges(views))
        desk.lane.changed.connect(self._examine_if_idle)

    def look_again(self) -> None:
        """Examine the machine once more, when the window is next idle."""
        self._is_due = True

    def wait_for_a_lull(self) -> None:
        """Hold the examination up for a moment, as a person is typing."""
        self._not_before = time.monotonic() + _LULL_SECONDS

    def show(self, groups: Sequence[Alike]) -> None:
        """Set the badges by these findings, which are the latest."""
        self._is_due = False
        pressing = [group.findings[0].kind for group in groups if group.pressing]
        backup = next((_OF_BACKUP[kind] for kind in pressing if kind in _OF_BACKUP), "")
        self._set("Health", str(len(pressing) or ""), f"{len(pressing)} to see to")
        self._set("Backup", backup, backup)

    def _set(self, title: str, badge: str, spoken: str) -> None:
        [item] = self._views.findItems(title, Qt.MatchFlag.MatchExactly)
        item.setData(BADGE, badge)
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{title}, {spoken}" if badge else title)

    def _examine_if_idle(self) -> None:
        if self._desk.lane.pending:
            return
        earlier, self._idle_at = self._idle_at, time.monotonic()
        if self._is_due:
            self._is_due = False
            if self._idle_at - earlier > _LULL_SECONDS:  # the person has waited, so goes first
                self.wait_for_a_lull()
            # The view that needs the files says why they cannot be read.
            self._desk.lane.run(self._examine, self._examined, lambda why: None)

    def _examine(self) -> list[Alike] | None:
        def give_way(phase: str, done: int, total: int) -> None:
            while self._desk.lane.pending <= 1 and not self._desk.lane.stopped:
                if time.monotonic() >= self._not_before:
                    return
                time.sleep(0.01)
            raise _WantedElsewhereError

        try:
            give_way("", 0, 0)
            with _unnoticed():
                return grouped(examine(self._desk.open_workspace(), give_way))
        except _WantedElsewhereError:  # what it has read is in the index, for the next time
            return None

    def _examined(self, groups: list[Alike] | None) -> None:
        if groups is None:
            self._is_due = True
        elif not self._is_due:  # or else a change has been made since
            self.show(groups)


class _Badges(QStyledItemDelegate):
    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if not (text := index.data(BADGE)):
            return
        painter.save()
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() * 0.9)
        painter.setFont(font)
        height = painter.fontMetrics().height() + 4
        width = max(height, painter.fontMetrics().horizontalAdvance(text) + 12)
        item = QRectF(option.rect)
        pill = QRectF(item.right() - width - 6, item.center().y() - height / 2, width, height)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("#f0b13c"))
        painter.drawRoundedRect(pill, height / 2, height / 2)
        painter.setPen(QColor("black"))
        painter.drawText(pill, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()
