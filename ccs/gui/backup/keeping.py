"""Opens the plans that make a backup, and asks for what they need."""

import os
from datetime import date
from functools import partial

from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.backup.passphrases import NewPassphrase, when_unlocked
from ccs.gui.confirming import always_applied
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button, file_button
from ccs.gui.widgets import column, entry, row

_CHOOSE = (
    "The old folder is left as it is. "
    "On another drive or in a synced folder, the backup outlives this machine."
)
_ENCRYPT = (
    "An encrypted backup needs a new or empty folder, which is filled from the backup that you "
    "have. This machine keeps the key, so only another machine asks for the passphrase."
)
_ONE_FILE = "It holds every session, with memory and prompt history. Take it to a new machine."


def back_up(
    desk: Desk,
    options: api.BackupOptions | None = None,
    passphrase: str | None = None,
    summary: str | None = None,
) -> None:
    """Review a backup. The plan warns of a synced folder, so Apply is the consent to one."""
    wanted = (options or api.BackupOptions())._replace(yes=True)

    def propose(workspace: api.Workspace) -> api.Proposal:
        plan = partial(
            api.plan_backup, options=wanted, passphrase=passphrase, data_dirs=desk.data_dirs
        )
        proposal = api.propose(workspace, plan)
        shown = proposal.shown
        if shown.warnings:
            shown.context.insert(0, "Apply accepts the warning above.")
        if wanted.file:
            return proposal
        if summary:
            shown.context.append(f"{shown.summary}.")
            shown.summary = summary
        return always_applied(proposal, partial(api.merge_packs, workspace))

    if wanted.file:
        desk.propose(propose)
    else:
        when_unlocked(desk, partial(desk.propose, propose), wanted.dir)


def turn_on(desk: Desk, folder: str | None = None) -> None:
    """Review backing up everything now, and after every turn from now on."""
    back_up(desk, api.BackupOptions(folder, auto=True), summary="Back up now, and after every turn")


def turn_off(desk: Desk) -> None:
    """Review a last backup, and stopping the automatic one. It stops even if that backup fails."""

    def plan(workspace: api.Workspace) -> api.Plan:
        made = api.plan_backup(workspace, api.BackupOptions(auto=False))
        made.summary = "Turn off automatic backup"
        made.note("What is backed up stays. Later turns get a copy only when you back up.")
        return made

    desk.change(plan)


def unlock(desk: Desk) -> None:
    """Ask for the passphrase of the backup in use."""
    when_unlocked(desk, lambda: None)


def ask_for_folder(desk: Desk, *, is_encrypted: bool = False) -> None:
    """Ask where the backup should be from now on. An encrypted one is copied, so as to stay so."""
    folder = entry("Backup folder")

    def review() -> None:
        if is_encrypted:
            desk.change(partial(api.plan_library_move, folder=folder.text(), yes=True))
        else:
            back_up(desk, api.BackupOptions(folder.text()))

    text, fields = (
        _CHOOSE + " It stays encrypted." * is_encrypted,
        row(folder, browse_button(folder)),
    )
    Question(desk.window, "Choose the backup's folder", text, fields, review).require(folder)


def ask_to_encrypt(desk: Desk, current: str) -> None:
    """Ask for a passphrase, and for the folder of the encrypted backup."""
    folder, new = entry("Folder of the encrypted backup"), NewPassphrase()
    folder.setText(f"{current}-encrypted")

    def review() -> None:
        options = api.BackupOptions(folder.text(), encrypt=True)
        back_up(desk, options, new.typed, "Encrypt the backup")

    fields = column(row(folder, browse_button(folder)), new.part)
    asked = Question(desk.window, "Encrypt the backup", _ENCRYPT, fields, review)
    asked.require(folder, *new.fields, also=lambda: new.typed is not None)
    new.fields[0].setFocus()


def ask_for_file(desk: Desk, home: str) -> None:
    """Ask which file to write everything to, and whether to encrypt it."""
    file, new = entry("File to write"), NewPassphrase()
    file.setText(os.path.join(home, f"claude-{date.today()}.ccs"))
    encrypt = QCheckBox("&Encrypt it with a passphrase")

    def review() -> None:
        options = api.BackupOptions(file=file.text(), encrypt=encrypt.isChecked())
        back_up(desk, options, new.typed)

    new.part.hide()
    fields = column(row(file, file_button(file, is_new=True)), encrypt, new.part)
    asked = Question(desk.window, "Save everything to one file", _ONE_FILE, fields, review)
    check = asked.require(file, also=lambda: bool(new.typed) or not encrypt.isChecked())
    for signal in (encrypt.toggled, *(field.textChanged for field in new.fields)):
        signal.connect(lambda: check())
    encrypt.toggled.connect(new.part.setVisible)
    encrypt.toggled.connect(lambda: asked.fit())
