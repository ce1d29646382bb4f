"""The fields that narrow the list and the search. They are folded away until wanted."""

from pathlib import PurePosixPath, PureWindowsPath

from PySide6.QtCore import QStringListModel, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QCompleter,
    QGridLayout,
    QLabel,
    QLineEdit,
    QWidget,
)

from ccs import api
from ccs.gui.sessions.columns import name_of
from ccs.gui.widgets import button, entry, row
from ccs.messages import quoted
from ccs.views.units import parse_moment

_WHEN = "Type a date such as 2026-03-31, or an age such as 12h, 3d or 2w."


class FilterPanel(QWidget):
    """One field for each of `api.Filters`, and a box for tool output."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._folders: list[str] = []
        self._folder, self._branch = entry("Any folder"), entry("Any git branch")
        self._since, self._until = entry("2026-03-31, or 2w"), entry("2026-04-30, or 3d")
        self._edited, self._profile = entry("Any file"), QComboBox()
        self._tools = QCheckBox("Search t&ool output too")
        self._fields = (self._folder, self._branch, self._since, self._until, self._edited)
        self._known = QStringListModel(self)
        completer = QCompleter(self._known, self)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self._folder.setCompleter(completer)
        self._profile.addItem("Any profile")
        self._lay_out()
        for field in self._fields:
            field.editingFinished.connect(self.changed)
        self._profile.activated.connect(self.changed)
        self._tools.clicked.connect(self.changed)

    def _lay_out(self) -> None:
        named: dict[str, QWidget] = {
            "Fol&der": self._folder,
            "&Branch": self._branch,
            "&Used since": self._since,
            "Used until": self._until,
            "Ed&ited file": self._edited,
            "Profile": self._profile,
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        self._names = {field: QLabel(name) for name, field in named.items()}
        for number, (field, name) in enumerate(self._names.items()):
            name.setTextFormat(Qt.TextFormat.PlainText)
            name.setBuddy(field)
            field.setAccessibleName(name.text().replace("&", ""))
            grid.addWidget(name, number // 2, number % 2 * 2)
            grid.addWidget(field, number // 2, number % 2 * 2 + 1)
            grid.setColumnStretch(number % 2 * 2 + 1, 1)
        grid.addLayout(row(self._tools, None, button("Clear filters", self._clear)), 3, 0, 1, 4)

    def offer(self, overview: api.Overview) -> None:
        """Offer this machine's folders, and its profiles if there are several."""
        self._folders = sorted({session.cwd for session in overview.sessions if session.cwd})
        self._known.setStringList(self._folders)
        box, several = self._profile, len(overview.profiles) > 1
        chosen = box.currentData()
        box.clear()
        box.addItem("Any profile")
        for name in overview.profiles if several else ():
            box.addItem(name, name)
        box.setCurrentIndex(max(box.findData(chosen), 0))
        box.setVisible(several)
        self._names[box].setVisible(several)

    @property
    def in_use(self) -> int:
        """How many of the fields are filled in."""
        filled = sum(bool(field.text().strip()) for field in self._fields)
        return filled + self.tools + (self._profile.currentIndex() > 0)

    @property
    def tools(self) -> bool:
        """Whether a search covers tool calls and their results."""
        return self._tools.isChecked()

    def filters(self) -> api.Filters:
        """What the fields ask for. Raises Refusal, which names the field, if one makes no sense."""
        since, until = self._moment(self._since, 0), self._moment(self._until, 1)
        branch, edited = (field.text().strip() or None for field in (self._branch, self._edited))
        return api.Filters(
            self._project(), branch, edited, since, until, self._profile.currentData()
        )

    def _moment(self, field: QLineEdit, days_later: int) -> int | None:
        text = field.text().strip()
        if (moment := parse_moment(text, days_later)) is None and text:
            raise api.Refusal(f"{field.accessibleName()}: {quoted(text)} is not a time. {_WHEN}")
        return moment

    def _project(self) -> str | None:
        """A whole path, or the name by which the table shows one."""
        text = self._folder.text().strip()
        is_whole = PurePosixPath(text).is_absolute() or PureWindowsPath(text).is_absolute()
        if not text or is_whole or text.startswith("~"):
            return text or None
        named = [each for each in self._folders if name_of(each).casefold() == text.casefold()]
        if len(named) != 1:
            which = f"{len(named)} folders are" if named else "no session's folder is"
            step = "Choose one of those offered as you type, or give its whole path."
            raise api.Refusal(f"Folder: {which} called {quoted(text)}. {step}")
        return named[0]

    def _clear(self) -> None:
        for field in self._fields:
            field.clear()
        self._profile.setCurrentIndex(0)
        self._tools.setChecked(False)
        self.changed.emit()
