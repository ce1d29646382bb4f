"""Gets a session ready to resume, and puts the command that resumes it on the clipboard."""

from collections.abc import Callable

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.questions import Question
from ccs.messages import quoted, user_shell

_COPIED = "Copied. Paste it into a terminal to carry on."
_WILL_COPY = "Apply also copies the command that resumes it, to paste into a terminal."


class Resuming:
    """One press of the button. `tell` gets the words to show once the command is copied."""

    def __init__(
        self,
        parent: QWidget,
        desk: Desk,
        session: api.SessionSummary,
        profile: str | None,
        tell: Callable[[str], object],
    ) -> None:
        self._parent, self._desk, self._tell = parent, desk, tell
        self._session, self._profile = session, profile
        self._command = ""

    def start(self) -> None:
        """Copy the command at once if the session is ready, and otherwise ask first."""

        def look() -> api.Outcome:
            workspace = self._desk.open_workspace()
            return api.preview(workspace, self._plan(workspace))

        # The review explains a refusal too, and offers to plan again.
        self._desk.lane.run(look, self._decide, lambda why: self._review())

    def _plan(self, workspace: api.Workspace) -> api.Plan:
        plan = api.plan_resume(workspace, self._session.id, profile=self._profile)
        launch = plan.launch
        if not (command := user_shell().launch(launch.cwd, launch.command, launch.environment)):
            raise api.Refusal(
                "Its folder has a character that cannot be quoted for cmd.exe. "
                "Move the session to another folder, or start the window from PowerShell."
            )
        self._command = command
        return plan

    def _decide(self, shown: api.Outcome) -> None:
        if shown.changes:
            self._review()
        elif shown.held:
            reasons = (f"{quoted(self._session.title)}: {each.why}" for each in shown.held)
            text = "\n\n".join([*reasons, *shown.warnings])
            # Through a lambda, since a connection to a method does not keep its object alive.
            Question(self._parent, "Resume it all the same?", text, None, lambda: self._copy())
        else:
            self._copy(*shown.warnings)

    def _review(self) -> None:
        def propose(workspace: api.Workspace) -> api.Proposal:
            proposal = api.propose(workspace, self._plan)
            proposal.shown.notes.append(_WILL_COPY)
            return proposal

        self._desk.propose(propose)
        assert self._desk.review
        self._desk.review.settled.connect(lambda as_shown: self._copy() if as_shown else None)

    def _copy(self, *warnings: str) -> None:
        QGuiApplication.clipboard().setText(self._command)
        self._tell(" ".join([_COPIED, *warnings]))
