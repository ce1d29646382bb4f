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
        self.fit()
        self.open()
        if first := self.findChild(QLineEdit) or self.findChild(QComboBox):
            first.setFocus()

    def fit(self) -> None:
        """Take the height that the parts need. Qt's own guess is for narrower, wrapped text."""
        layout = self.layout()
        assert layout
        layout.activate()
        width = max(self.minimumWidth(), layout.minimumSize().width())
        self.resize(width, layout.totalHeightForWidth(width))

    def require(
        self, *fields: QLineEdit, also: Callable[[], bool] = lambda: True
    ) -> Callable[[], None]:
        """Allow Continue only while these are filled in, and `also` holds. Returns that check."""

        def check() -> None:
            self.proceed.setEnabled(all(field.text().strip() for field in fields) and also())

        for field in fields:
            field.textChanged.connect(lambda: check())
        check()
        return check


def list_sidebars(box: QComboBox, sidebars: Iterable[api.SidebarSummary]) -> QComboBox:
    """Fill `box` with the sidebars, each with its path as data, keeping the current choice."""
    chosen = box.currentData()
    box.clear()
    for sidebar in sidebars:
        box.addItem(sidebar.label, sidebar.path)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box


def browse_button(field: QLineEdit, text: str = "&Browse…") -> QWidget:
    """A button that opens a folder chooser, and puts the chosen path into `field`."""

    def browse() -> None:
        if folder := QFileDialog.getExistingDirectory(field, "Choose a folder", field.text()):
            field.setText(folder)

    return button(text, browse)


def file_button(field: QLineEdit, *, is_new: bool = False) -> QWidget:
    """A button that opens a file chooser, and puts the chosen path into `field`."""

    def browse() -> None:
        if is_new:  # the plan refuses a file that exists, so the chooser must not offer to replace
            never = QFileDialog.Option.DontConfirmOverwrite
            path, _ = QFileDialog.getSaveFileName(
                field, "Name the file", field.text(), options=never
            )
        else:
            path, _ = QFileDialog.getOpenFileName(field, "Choose a file", field.text())
        field.setText(path or field.text())

    return button("&Browse…" if is_new else "&File…", browse)
