from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QListWidget, QProgressBar, QStackedWidget, QWidget

from ccs import api
from ccs.gui.accounts import AccountsPage
from ccs.gui.health import HealthPage
from ccs.gui.history import HistoryPage
from ccs.gui.page import Desk
from ccs.gui.sessions import SessionsPage
from ccs.gui.settings import SettingsPage
from ccs.gui.theme import follow_system
from ccs.gui.widgets import button, card, column, label, row
from ccs.gui.work import Lane

_BANNER_EVERY_MS = 5000


class Window(QWidget):
    """The main window: the five views, and a banner. It stays open while a change is applied."""

    def __init__(
        self, open_workspace: Callable[[], api.Workspace], data_dirs: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.desk = desk = Desk(self, open_workspace, data_dirs)
        self.sessions = SessionsPage(desk)
        others = (AccountsPage, HealthPage, HistoryPage, SettingsPage)
        self.pages = [self.sessions, *(kind(desk) for kind in others)]
        self.navigation, self._stack = QListWidget(), QStackedWidget()
        self.banner, self._busy = label(), QProgressBar()
        self._recover = button("Recover…", lambda: desk.propose(api.propose_recovery))
        self._lay_out()
        self._failure: str | None = None
        self._obstacles = api.Obstacles(None, [])
        self._closing = self._only_watching = False
        desk.failed.connect(self._fail)
        desk.settled.connect(self._settled)
        desk.lane.changed.connect(self._show_busy)
        for number, page in enumerate(self.pages):
            self.navigation.addItem(page.title)
            self._stack.addWidget(page)
            go = partial(self.navigation.setCurrentRow, number)
            QShortcut(QKeySequence(f"Ctrl+{number + 1}"), self).activated.connect(go)
        QShortcut(QKeySequence.StandardKey.Refresh, self).activated.connect(self.refresh)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._find)
        QShortcut(QKeySequence("Ctrl+Q"), self).activated.connect(self.close)
        self.navigation.currentRowChanged.connect(lambda: self.refresh())
        self.navigation.setCurrentRow(0)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._watch)
        self._timer.start(_BANNER_EVERY_MS)

    def _lay_out(self) -> None:
        self.navigation.setObjectName("navigation")
        self.navigation.setAccessibleName("Views")
        self.navigation.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 18)
        self.navigation.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._busy.setTextVisible(False)
        self._busy.setFixedHeight(4)
        self._busy.setRange(0, 0)
        policy = self._busy.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self._busy.setSizePolicy(policy)
        message = row(self.banner, self._recover)
        message.setStretch(0, 1)
        self._notice = card(message, notice=True)
        self._notice.hide()
        content = column(self._notice, self._stack, self._busy)
        content.setStretch(1, 1)
        content.setContentsMargins(12, 18, 22, 6)
        self.setLayout(row(self.navigation, content))
        self.setWindowTitle("Claude Code sessions")
        self.resize(1120, 720)

    def refresh(self) -> None:
        """Show the chosen page, and read its files and the banner's again."""
        self._failure, self._only_watching = None, False
        self._stack.setCurrentIndex(self.navigation.currentRow())
        self.pages[self.navigation.currentRow()].refresh()
        self.desk.read(api.obstacles, self._show_banner)

    def _find(self) -> None:
        self.navigation.setCurrentRow(self.pages.index(self.sessions))
        self.sessions.filter.setFocus()
        self.sessions.filter.selectAll()

    def _watch(self) -> None:
        if not self.desk.lane.pending:
            self._only_watching = True
            self.desk.read(api.obstacles, self._show_banner)

    def _show_busy(self) -> None:
        self._busy.setVisible(self.desk.lane.pending > self._only_watching)

    def _fail(self, why: str) -> None:
        self._failure = why
        self._show_banner(self._obstacles)

    def _show_banner(self, obstacles: api.Obstacles) -> None:
        self._obstacles = obstacles
        unfinished = [
            f"Operation {op_id} is unfinished. Nothing else can change until it is settled."
            for op_id in obstacles.unfinished
        ]
        self.banner.setText("\n".join(filter(None, [self._failure, obstacles.app, *unfinished])))
        self._recover.setVisible(bool(unfinished))
        self._notice.setVisible(bool(self.banner.text()))

    def _settled(self, as_shown: bool) -> None:
        # A close that waited for the change is dropped if that went wrong, so the reason is seen.
        if self._closing and as_shown:
            self.close()
        else:
            self._closing = False
            self.refresh()

    def closeEvent(self, event: QCloseEvent) -> None:
        review = self.desk.review
        if review and review.applying:
            self._closing = True
            review.waiting.setText("The window closes once this is finished.")
            event.ignore()
            return
        if review:
            review.reject()
        self._timer.stop()
        self.sessions.stop_searching()
        for lane in self.desk.findChildren(Lane):
            lane.stop()
        event.accept()


def run(open_workspace: Callable[[], api.Workspace], data_dirs: Sequence[str]) -> int:
    """Show the window until it is closed, and return Qt's exit code."""
    application = QApplication(["ccs-gui"])
    follow_system(application)
    window = Window(open_workspace, data_dirs)
    window.show()
    return application.exec()
