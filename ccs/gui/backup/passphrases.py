"""Asks for passphrases. One is never shown, and goes nowhere but to the API."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.questions import Question
from ccs.gui.widgets import card, column, entry, form, label

_LOST = "If you lose the passphrase, you lose the backup: nobody can open it without."


def _secret(hint: str) -> QLineEdit:
    field = entry(hint)
    field.setEchoMode(QLineEdit.EchoMode.Password)
    return field


class NewPassphrase:
    """Two fields for a new passphrase, under a warning. `part` shows them."""

    def __init__(self) -> None:
        self.fields = _secret("New passphrase"), _secret("The same again")
        first, again = self.fields
        self._differ = label(quiet=True)
        fields = form({"&Passphrase": first, "&Again": again, "": self._differ})
        self.part = card(label(_LOST), fields, notice=True)
        for field in self.fields:
            field.textChanged.connect(self._compare)

    @property
    def typed(self) -> str | None:
        """The passphrase, once both fields have it."""
        first, again = (field.text() for field in self.fields)
        return first if first and first == again else None

    def _compare(self) -> None:
        self._differ.setText("The two differ." if self.fields[1].text() and not self.typed else "")


def when_unlocked(desk: Desk, then: Callable[[], object], source: str | None = None) -> None:
    """Call `then`, after asking for the passphrase if this machine lacks a key of the backup."""

    def ask(why: str = "") -> None:
        field = _secret("Passphrase of the backup")

        def unlock() -> None:
            if not (typed := field.text()):
                then()  # another machine's key may be locked, while ours is not
                return
            job = partial(_unlock, desk, typed, source)
            desk.lane.run(job, lambda _: unlocked(), ask)

        text = "The backup is encrypted. This machine keeps its key, so you are asked only once."
        refusal = [card(label(why), notice=True)] if why else []
        Question(desk.window, "Unlock the backup", text, column(*refusal, field), unlock)

    def unlocked() -> None:
        desk.settled.emit(True)
        then()

    desk.read(partial(api.locked_keys, source=source), lambda locked: ask() if locked else then())


def _unlock(desk: Desk, passphrase: str, source: str | None) -> None:
    api.unlock(desk.open_workspace(), passphrase, source)
