"""What the five views share: their way to the API, and their frame."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ccs import api
from ccs.gui.questions import Question, offer
from ccs.gui.review import Review
from ccs.gui.widgets import Part, column, heading, label
from ccs.gui.wording import IN_WINDOW
from ccs.gui.work import Lane

T = TypeVar("T")


class Desk(QObject):
    """Each job opens its own workspace, and so finds the app's folders anew."""

    failed = Signal(str)
    settled = Signal(bool)

    def __init__(
        self, window: QWidget, open_workspace: Callable[[], api.Workspace], data_dirs: Sequence[str]
    ) -> None:
        super().__init__(window)
        self._open_workspace, self.data_dirs = open_workspace, data_dirs
        self.lane = Lane(self)  # one for reading and changing, so that no view sees half a change
        self.review: Review | None = None
        self._window = window
        self._answer: tuple[api.Dispute, str] | None = None

    def open_workspace(self) -> api.Workspace:
        """A fresh workspace, whose outcomes name the window's controls."""
        workspace = self._open_workspace()
        workspace.wording = IN_WINDOW
        return workspace

    def read(self, job: Callable[[api.Workspace], T], done: Callable[[T], object]) -> None:
        self.lane.run(lambda: job(self.open_workspace()), done, self.failed.emit)

    def change(self, planner: Callable[[api.Workspace], api.Plan]) -> None:
        self.propose(lambda workspace: api.propose(workspace, planner))

    def propose(self, proposer: Callable[[api.Workspace], api.Proposal]) -> None:
        # The last one can go only now: a job may have reported to it after it was closed.
        if earlier := self.review:
            self.lane.run(lambda: None, lambda _: earlier.deleteLater(), self.failed.emit)
        self.review = Review(self._window, self.lane, lambda: proposer(self.open_workspace()))
        self.review.settled.connect(self.settled)
        self.review.open()

    def answer_to(self, dispute: api.Dispute | None) -> str | None:
        """An answer lasts only while the files say what they said."""
        return self._answer[1] if self._answer and self._answer[0] == dispute else None

    def ask_which_account(self, then: Callable[[str | None], object]) -> None:
        """Goes on with None, unasked, if the identity files agree."""

        def look(workspace: api.Workspace) -> tuple[api.Dispute, api.Overview] | None:
            dispute = api.identity_dispute(workspace)
            return (dispute, api.overview(workspace)) if dispute and dispute.choices else None

        def ask(dispute: api.Dispute, overview: api.Overview) -> None:
            def answered() -> None:
                self._answer = dispute, box.currentData()
                then(box.currentData())

            box = offer(QComboBox(), (s for s in overview.sidebars if s.path in dispute.choices))
            box.setPlaceholderText("Choose an account")
            box.setCurrentIndex(box.findData(self.answer_to(dispute)))
            said = "\n".join(["Claude's files disagree on who is signed in:", *dispute.said])
            asked = Question(self._window, "Which account does the app show?", said, box, answered)
            asked.proceed.setEnabled(box.currentIndex() >= 0)
            box.currentIndexChanged.connect(lambda: asked.proceed.setEnabled(True))

        self.read(look, lambda found: ask(*found) if found else then(None))


class Page(QWidget):
    title = ""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.summary = label("Reading…", quiet=True)

    def lay_out(self, *parts: Part) -> None:
        top = column(heading(self.title, 1.6), self.summary)
        top.setSpacing(2)
        self.setLayout(column(top, *parts))

    def refresh(self) -> None:
        raise NotImplementedError
