"""Dialogs and fields that ask for what a plan needs. Answering changes no file."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDialog, QFileDialog, QLineEdit, QWidget

from ccs import api
from ccs.gui.widgets import Part, button, column, heading, label, row


class Question(QDialog):
    """A dialog around one `field`, which opens at once and calls `then` on Continue."""

    def __init__(
        self, parent: QWidget, title: str, text: str, field: Part, then: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self.proceed = button("Continue", self.accept, primary=True)
        self.proceed.setDefault(True)
        buttons = row(None, button("Cancel", self.reject), self.proceed)
        layout = column(heading(title), label(text), field, buttons)
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        self.setWindowTitle(title)
        self.setMinimumWidth(560)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.accepted.connect(then)
        self.open()
        if first := self.findChild(QLineEdit) or self.findChild(QComboBox):
            first.setFocus()


def list_sidebars(box: QComboBox, sidebars: Iterable[api.SidebarSummary]) -> QComboBox:
    """Fill `box` with the sidebars, each with its path as data, keeping the current choice."""
    chosen = box.currentData()
    box.clear()
    for sidebar in sidebars:
        box.addItem(sidebar.label, sidebar.path)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box


def browse_button(field: QLineEdit) -> QWidget:
    """A button that opens a folder chooser, and puts the chosen path into `field`."""

    def browse() -> None:
        if folder := QFileDialog.getExistingDirectory(field, "Choose a folder", field.text()):
            field.setText(folder)

    return button("&Browse…", browse)
