"""What the views share: the `Desk` through which they call the API, and their base class."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from ccs import api
from ccs.gui.account_names import by_email
from ccs.gui.questions import Question, list_sidebars
from ccs.gui.review import Review
from ccs.gui.widgets import Part, column, heading, label
from ccs.gui.wording import IN_WINDOW
from ccs.gui.work import Lane

T = TypeVar("T")


class Desk(QObject):
    """Runs the views' API calls off the main thread, and opens the review of each change."""

    failed = Signal(str)
    settled = Signal(bool)
    view_wanted = Signal(str)  # by its title
    session_wanted = Signal(str)  # by its id

    def __init__(
        self, window: QWidget, open_workspace: Callable[[], api.Workspace], data_dirs: Sequence[str]
    ) -> None:
        super().__init__(window)
        self._open_workspace, self.data_dirs = open_workspace, data_dirs
        self.lane = Lane(self)  # reads and changes share it, so that no view sees half a change
        self.review: Review | None = None
        self.window = window
        self._answer: tuple[api.Dispute, str] | None = None

    def open_workspace(self) -> api.Workspace:
        """A new workspace, which finds the app's folders anew and words advice for the window."""
        workspace = self._open_workspace()
        workspace.wording = IN_WINDOW
        return workspace

    def read(self, job: Callable[[api.Workspace], T], done: Callable[[T], object]) -> None:
        """Run `job` on a new workspace, and give its result to `done`, or emit `failed`."""
        self.lane.run(lambda: job(self.open_workspace()), done, self.failed.emit)

    def change(self, planner: Callable[[api.Workspace], api.Plan]) -> None:
        """Open a review of the plan that `planner` makes. Nothing changes until Apply."""
        self.propose(lambda workspace: api.propose(workspace, planner))

    def propose(self, proposer: Callable[[api.Workspace], api.Proposal]) -> Review:
        """Open a review of the proposal that `proposer` makes. Nothing changes until Apply."""

        def proposed() -> api.Proposal:
            workspace = self.open_workspace()
            return by_email(workspace, proposer(workspace))

        # A job may still report to the earlier review, so its deletion queues behind all jobs.
        if earlier := self.review:
            self.lane.run(lambda: None, lambda _: earlier.deleteLater(), self.failed.emit)
        self.review = Review(self.window, self.lane, proposed)
        self.review.settled.connect(self.settled)
        self.review.open()
        return self.review

    def answer_to(self, dispute: api.Dispute | None) -> str | None:
        """The sidebar that the person said is signed in, unless the dispute has changed since."""
        return self._answer[1] if self._answer and self._answer[0] == dispute else None

    def ask_which_account(self, then: Callable[[str | None], object]) -> None:
        """Ask which sidebar is signed in, and call `then` with it, or with None if undisputed."""

        def look(workspace: api.Workspace) -> tuple[api.Dispute, api.Overview] | None:
            dispute = api.identity_dispute(workspace)
            return (dispute, api.overview(workspace)) if dispute and dispute.choices else None

        def ask(dispute: api.Dispute, overview: api.Overview) -> None:
            def answered() -> None:
                self._answer = dispute, box.currentData()
                then(box.currentData())

            box = list_sidebars(
                QComboBox(), (s for s in overview.sidebars if s.path in dispute.choices)
            )
            box.setPlaceholderText("Choose an account")
            box.setCurrentIndex(box.findData(self.answer_to(dispute)))
            said = "\n".join(["Claude's files disagree on who is signed in:", *dispute.said])
            asked = Question(self.window, "Which account does the app show?", said, box, answered)
            asked.proceed.setEnabled(box.currentIndex() >= 0)
            box.currentIndexChanged.connect(lambda: asked.proceed.setEnabled(True))

        self.read(look, lambda found: ask(*found) if found else then(None))


class Page(QWidget):
    """The base of the views: a title and a summary line above the view's own parts."""

    title = ""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.summary = label("Reading…", quiet=True)

    def lay_out(self, *parts: Part) -> None:
        """Stack these parts under the page's title and summary."""
        top = column(heading(self.title, 1.6), self.summary)
        top.setSpacing(2)
        self.setLayout(column(top, *parts))

    def refresh(self) -> None:
        """Read the view's data again, and show it when it arrives."""
        raise NotImplementedError
