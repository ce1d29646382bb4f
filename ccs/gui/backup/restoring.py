"""Opens the plans that bring sessions back from a backup."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.advice import BOXES
from ccs.gui.backup.passphrases import when_unlocked
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button, file_button
from ccs.gui.widgets import column, entry, row

_ELSEWHERE = (
    "Choose a backup file, or another machine's backup folder. "
    "What this machine lacks is added, and nothing is replaced."
)


def restore(
    desk: Desk, source: str | None = None, session: str | None = None, profile: str | None = None
) -> None:
    """Review restoring one session or all that is missing, from the backup or from `source`."""
    options = api.RestoreOptions(session, source, profile=profile)
    when_unlocked(
        desk, lambda: desk.change(partial(api.plan_restore_backup, options=options)), source
    )


def ask_for_source(desk: Desk) -> None:
    """Ask which file or folder to restore from."""
    source, into_default = entry("Backup file or folder"), QCheckBox(BOXES["into_default"])
    choosers = file_button(source), browse_button(source, "F&older…")
    Question(
        desk.window,
        "Restore from elsewhere",
        _ELSEWHERE,
        column(row(source, *choosers), into_default),
        lambda: restore(desk, source.text(), None, "default" if into_default.isChecked() else None),
    ).require(source)
