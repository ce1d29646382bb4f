"""Small widgets and layouts. Qt takes some strings for markup; these show every string as text."""

from collections.abc import Callable, Iterable
from datetime import datetime
from itertools import groupby

from PySide6 import QtWidgets
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QLabel, QLayout, QVBoxLayout, QWidget

from ccs.views.lines import Line

Part = QWidget | QLayout | None  # None takes up the spare room


def label(text: str = "", *, quiet: bool = False) -> QLabel:
    """A label of plain text that wraps and can be selected. A `quiet` one is dimmed."""
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    made.setWordWrap(True)
    made.setText(text)
    if quiet:
        made.setObjectName("quiet")
    return made


def heading(text: str = "", scale: float = 1.15) -> QLabel:
    """A bold label, `scale` times the usual size."""
    made = label(text)
    font = made.font()
    font.setPointSizeF(font.pointSizeF() * scale)
    font.setWeight(QFont.Weight.DemiBold)
    made.setFont(font)
    return made


def button(
    text: str, action: Callable[[], object], *, primary: bool = False
) -> QtWidgets.QPushButton:
    """A button that calls `action` with no arguments. A `primary` one is blue."""
    made = QtWidgets.QPushButton(text)
    made.setObjectName("primary" if primary else "")
    made.clicked.connect(lambda: action())
    return made


def set_primary(made: QtWidgets.QPushButton, primary: bool) -> None:
    """Make a button blue, or plain again."""
    made.setObjectName("primary" if primary else "")
    made.style().polish(made)


def entry(hint: str) -> QtWidgets.QLineEdit:
    """A one-line text field, with `hint` as its placeholder and accessible name."""
    made = QtWidgets.QLineEdit()
    made.setPlaceholderText(hint)
    made.setAccessibleName(hint)
    made.setTextMargins(4, 3, 4, 3)
    return made


def row(*parts: Part) -> QHBoxLayout:
    """A layout of the parts side by side."""
    _fill(layout := QHBoxLayout(), parts)
    return layout


def column(*parts: Part) -> QVBoxLayout:
    """A layout of the parts from top to bottom."""
    _fill(layout := QVBoxLayout(), parts)
    return layout


def _fill(layout: QHBoxLayout | QVBoxLayout, parts: Iterable[Part]) -> None:
    layout.setSpacing(10)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, int(isinstance(part, QtWidgets.QSplitter)))


def form(fields: dict[str, QWidget | QLayout]) -> QtWidgets.QFormLayout:
    """A layout of fields, each beside its label."""
    layout = QtWidgets.QFormLayout()
    for name, field in fields.items():
        layout.addRow(name, field)
    return layout


def card(*parts: Part, notice: bool = False) -> QtWidgets.QFrame:
    """A framed column of parts. A `notice` is tinted amber."""
    frame, layout = QtWidgets.QFrame(), column(*parts)
    frame.setObjectName("notice" if notice else "card")
    layout.setContentsMargins(16, 12, 16, 12)
    frame.setLayout(layout)
    return frame


def split(upper: QWidget, lower: QWidget, sizes: tuple[int, int]) -> QtWidgets.QSplitter:
    """Two widgets above and below a movable divider, with heights in the ratio of `sizes`."""
    splitter = QtWidgets.QSplitter(Qt.Orientation.Vertical)
    splitter.setChildrenCollapsible(False)
    splitter.setHandleWidth(10)
    splitter.addWidget(upper)
    splitter.addWidget(lower)
    splitter.setSizes([size * 1000 for size in sizes])
    return splitter


def moment(epoch_ms: int | None) -> str:
    """The local date and time to the minute, or "" if the time is missing or out of range."""
    try:
        return f"{datetime.fromtimestamp(epoch_ms / 1000):%Y-%m-%d %H:%M}" if epoch_ms else ""
    except (OverflowError, OSError, ValueError):  # a file can claim any time
        return ""


class Reader(QtWidgets.QPlainTextEdit):
    """A read-only pane of styled lines, which can be selected and copied."""

    def __init__(self, name: str, hint: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText(hint)
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(12)

    def show_lines(self, lines: Iterable[Line]) -> None:
        """Replace the text with these styled lines."""
        self.clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        for style, run in groupby(lines, lambda line: line[0]):
            look = QTextCharFormat()
            if style in ("strong", "warning"):
                look.setFontWeight(QFont.Weight.DemiBold)
            elif style == "quiet":
                is_dark = self.palette().text().color().lightness() > 128
                look.setForeground(QColor("#9c9c9c" if is_dark else "#6e6e6e"))
            if cursor.position():
                cursor.insertBlock(QTextBlockFormat(), look)
            cursor.insertText("\n".join(text for _, text in run), look)
        cursor.endEditBlock()
        self.moveCursor(QTextCursor.MoveOperation.Start)
