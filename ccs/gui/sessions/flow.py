"""A row of buttons that wraps, so that their number does not decide the window's least width."""

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QWidget

_GAP = 6


class Flow(QWidget):
    """Places its visible parts as words are placed in a paragraph."""

    def __init__(self, *parts: QWidget) -> None:
        super().__init__()
        self._parts = parts
        for part in parts:
            part.setParent(self)

    def minimumSizeHint(self) -> QSize:
        return QSize(max(part.sizeHint().width() for part in self._parts), 0)

    def event(self, event: QEvent) -> bool:
        # Qt asks for a layout when a part is shown, hidden or given other words.
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._place()
        return super().event(event)

    def _place(self) -> None:
        left = top = height = 0
        for part in (each for each in self._parts if each.isVisibleTo(self)):
            width, height = part.sizeHint().width(), part.sizeHint().height()
            if left and left + width > self.width():
                left, top = 0, top + height + _GAP
            part.setGeometry(left, top, width, height)
            left += width + _GAP
        self.setFixedHeight(top + height)
