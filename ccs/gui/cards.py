"""The parts of a view that is a column of cards."""

from PySide6.QtWidgets import QHBoxLayout, QLabel, QScrollArea, QVBoxLayout, QWidget

from ccs.gui.widgets import Part, column, heading, label, row

_LEAST_DIGITS = 78  # room for a card's words beside two buttons


class Slot(QWidget):
    """A column whose parts can be replaced."""

    def __init__(self) -> None:
        super().__init__()
        self._layout, self._holder = column(), QWidget()
        self._layout.addWidget(self._holder)
        self.setLayout(self._layout)

    def show_parts(self, *parts: Part) -> None:
        """Show these parts in the place of the earlier ones, which are deleted."""
        earlier, self._holder = self._holder, QWidget()
        self._holder.setLayout(column(*parts))
        self._layout.replaceWidget(earlier, self._holder)
        earlier.hide()
        earlier.deleteLater()
        self._holder.show()


class Scroller(QScrollArea):
    """A `Slot` that scrolls when the window is too low for it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.content = Slot()
        self.setWidget(self.content)
        self.content.setAutoFillBackground(False)
        self.viewport().setObjectName("scrolled")
        self.verticalScrollBar().setObjectName("cardbar")
        self.setWidgetResizable(True)
        self.setAccessibleName(name)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * _LEAST_DIGITS)

    def show_parts(self, *parts: Part) -> None:
        """As for a `Slot`."""
        self.content.show_parts(*parts)


def titled(title: str | QLabel, meaning: str | QLabel = "") -> QVBoxLayout:
    """A heading, with a dimmed sentence close under it."""
    layout = column(heading(title) if isinstance(title, str) else title)
    if meaning:
        layout.addWidget(label(meaning, quiet=True) if isinstance(meaning, str) else meaning)
    layout.setSpacing(2)
    return layout


def described(name: str, details: str, *buttons: QWidget) -> QHBoxLayout:
    """One thing in a list: its name over its details, and beside them the buttons for it."""
    layout = row(titled(heading(name, 1), details), *buttons)
    layout.setStretch(0, 1)
    for each in buttons:
        each.setAccessibleDescription(f"{name} {details}")
    return layout


class Fact(QWidget):
    """A line of a name, its value, and the buttons that change it."""

    def __init__(self, name: str, *buttons: QWidget) -> None:
        super().__init__()
        self._value, named = label(), label(name, quiet=True)
        named.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 11)
        layout = row(named, self._value, *buttons)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def say(self, value: str) -> None:
        """Show this value."""
        self._value.setText(value)
