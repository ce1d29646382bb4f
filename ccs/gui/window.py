from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QListWidget, QProgressBar, QStackedWidget, QWidget

from ccs import api
from ccs.gui.accounts import AccountsPage
from ccs.gui.attention import Attention
from ccs.gui.backup.page import BackupPage
from ccs.gui.cannot_open import CannotOpen
from ccs.gui.health.page import HealthPage
from ccs.gui.history import HistoryPage
from ccs.gui.page import Desk
from ccs.gui.sessions import SessionsPage
from ccs.gui.settings import SettingsPage
from ccs.gui.theme import follow_system
from ccs.gui.widgets import button, card, column, label, row
from ccs.gui.work import Lane
from ccs.messages import short

_BANNER_EVERY_MS = 5000


class Window(QWidget):
    """The main window: the views, and a banner. It stays open while a change is applied."""

    def __init__(
        self, open_workspace: Callable[[], api.Workspace], data_dirs: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.desk = desk = Desk(self, open_workspace, data_dirs)
        self.sessions = SessionsPage(desk)
        accounts, health = AccountsPage(desk), HealthPage(desk)
        others = (kind(desk) for kind in (BackupPage, HistoryPage, SettingsPage))
        self.pages = [self.sessions, accounts, health, *others]
        self.navigation, self._stack = QListWidget(), QStackedWidget()
        self.banner, self._busy = label(), QProgressBar()
        self._recover = button("Recover…", lambda: desk.propose(api.propose_recovery))
        self._lay_out()
        self._failure: str | None = None
        self._obstacles = api.Obstacles(None, [])
        self._closing = self._only_watching = False
        self._attention = Attention(desk, self.navigation)
        health.examined.connect(self._attention.show)
        self.sessions.filter.textEdited.connect(lambda: self._attention.wait_for_a_lull())
        desk.view_wanted.connect(self._go)
        desk.session_wanted.connect(self._show_session)
        desk.failed.connect(self._fail)
        desk.settled.connect(self._settled)
        desk.lane.changed.connect(self._show_busy)
        for number, page in enumerate(self.pages):
            self.navigation.addItem(page.title)
            self._stack.addWidget(page)
            go = partial(self.navigation.setCurrentRow, number)
            QShortcut(QKeySequence(f"Ctrl+{number + 1}"), self).activated.connect(go)
        QShortcut(QKeySequence.StandardKey.Refresh, self).activated.connect(self._read_again)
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
        self.navigation.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 20)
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

    def _read_again(self) -> None:
        self._attention.look_again()
        self.refresh()

    def _go(self, title: str) -> None:
        self.navigation.setCurrentRow([page.title for page in self.pages].index(title))

    def _show_session(self, session_id: str) -> None:
        self._find()
        self.sessions.filter.setText(short(session_id))

    def _find(self) -> None:
        self._go(self.sessions.title)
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
            self._read_again()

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


def run(home: str | None, data_dirs: Sequence[str]) -> int:
    """Show the window until it is closed, or else why it cannot open. Returns the exit code."""
    application = QApplication.instance() or QApplication(["ccs-gui"])
    assert isinstance(application, QApplication)
    follow_system(application)
    open_at = partial(api.Workspace, data_dirs=data_dirs)
    try:
        open_at(home)
    except (api.Refusal, OSError) as error:
        failure = CannotOpen(error, home, open_at)
        if not failure.exec():
            return 1
        home = failure.home
    window = Window(partial(open_at, home), data_dirs)
    window.show()
    return application.exec()
