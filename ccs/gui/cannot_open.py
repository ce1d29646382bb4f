"""What is shown in the place of the window, when Claude's files cannot even be looked for."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QFileDialog

from ccs import api
from ccs.gui.widgets import button, card, column, heading, label, row
from ccs.gui.work import words_of


class CannotOpen(QDialog):
    """Gives the cause, and tries again. Once it is accepted, `home` is the folder that opened."""

    def __init__(
        self, error: Exception, home: str | None, open_at: Callable[[str | None], api.Workspace]
    ) -> None:
        super().__init__()
        self.home, self._open_at = home, open_at
        self._cause = label(words_of(error))
        again = button("&Try again", lambda: self._try(self.home), primary=True)
        choose = button("&Choose a home folder…", self._choose)
        layout = column(
            heading("ccs cannot open your sessions"),
            card(self._cause, notice=True),
            None,
            row(choose, None, button("&Quit", self.reject), again),
        )
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        self.setWindowTitle("Claude Code sessions")
        self.setMinimumWidth(560)
        again.setDefault(True)

    def _choose(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a home folder"):
            self._try(folder)

    def _try(self, home: str | None) -> None:
        try:
            self._open_at(home)
        except (api.Refusal, OSError) as error:
            self._cause.setText(words_of(error))
        else:
            self.home = home
            self.accept()
