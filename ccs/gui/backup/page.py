from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.advice import BOXES
from ccs.gui.backup import keeping, restoring, sharing
from ccs.gui.backup.passphrases import when_unlocked
from ccs.gui.backup.verifying import Verifying
from ccs.gui.cards import Fact, Scroller, titled
from ccs.gui.page import Desk, Page
from ccs.gui.widgets import button, card, heading, label, moment, row, set_primary
from ccs.gui.wording import IN_WINDOW
from ccs.messages import count
from ccs.views import units

_SHARING = (
    "Through a synced folder, your machines exchange the sessions of the last "
    f"{api.ShareOptions().days:g} days. “Back up now” sends older ones too."
)
_MOST_WARNINGS = 5


class _Found(NamedTuple):
    glance: api.Glance
    state: api.BackupState
    library: api.LibraryOverview
    home: str


def _read(workspace: api.Workspace) -> _Found:
    library, home = api.library_overview(workspace), workspace.locations.home
    return _Found(api.glance(workspace), api.backup_state(workspace), library, home)


class BackupPage(Page):
    """The Backup view: the backup's state, and the buttons to keep, restore and share."""

    title = "Backup"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._found: _Found | None = None
        self._headline, self._counts, self._trouble = heading(), label(quiet=True), label()
        self._catch_up = button("Catch &up…", partial(keeping.turn_on, desk), primary=True)
        self._unlock = button("Un&lock…", partial(keeping.unlock, desk), primary=True)
        trouble = row(self._trouble, self._catch_up, self._unlock)
        trouble.setStretch(0, 1)
        self._troubled = card(trouble, notice=True)
        self._on = button("Back up &automatically…", partial(keeping.turn_on, desk), primary=True)
        self._off = button("Turn &off…", partial(keeping.turn_off, desk))
        self._encrypt = button("&Encrypt…", self._ask_to_encrypt)
        choose = button("&Choose folder…", self._ask_for_folder)
        self._automatic = Fact("Automatic", self._on, self._off)
        self._folder, self._encrypted = Fact("Folder", choose), Fact("Encrypted", self._encrypt)
        self._verify = button("&Verify", lambda: when_unlocked(desk, partial(Verifying, desk)))
        self._now = button("&Back up now…", partial(keeping.back_up, desk))
        to_file = button("Save to one &file…", self._ask_for_file)
        facts = self._automatic, self._folder, self._encrypted
        top = titled(self._headline, self._counts)
        state = card(top, *facts, row(self._now, self._verify, to_file, None))
        self._lacking = label(quiet=True)
        self._restore = button("&Restore what is missing…", partial(restoring.restore, desk))
        elsewhere = button("Restore from else&where…", partial(restoring.ask_for_source, desk))
        back = card(titled("Restore", self._lacking), row(self._restore, elsewhere, None))
        self._sharing = label(quiet=True)
        self._keep_both = QCheckBox(BOXES["fork"])
        self._keep_both.setChecked(True)
        self._locate = button("Locate a &project…", self._ask_for_project)
        shares = row(button("&Share now…", self._share), self._locate, None)
        others = card(titled("Your other machines", self._sharing), self._keep_both, shares)
        self._cards = Scroller("Backup")
        self._cards.show_parts(self._troubled, state, back, others, None)
        self._cards.content.hide()  # until it is read
        self.lay_out(self._cards)

    def refresh(self) -> None:
        self.desk.read(_read, self._fill)

    def _fill(self, found: _Found) -> None:
        self._found = found
        glance, state, library, _ = found
        self.summary.setText("A copy of every session, with project memory and prompt history")
        self._headline.setText(_headline(found))
        self._counts.setText(_counts(found))
        self._counts.setVisible(bool(self._counts.text()))
        self._show_trouble(state, library)
        automatic = (
            "On, but not working"
            if state.trouble or glance.expiring is None
            else "On: after every turn"
        )
        self._automatic.say(automatic if glance.automatic else "Off")
        self._on.setVisible(not glance.automatic)
        self._off.setVisible(glance.automatic)
        where = ", on this machine only" * state.is_default_folder
        self._folder.say(
            library.folder + (f", synced by {library.cloud}" if library.cloud else where)
        )
        self._encrypted.say("Yes" + ", and locked" * state.locked if library.encrypted else "No")
        self._encrypt.setVisible(not library.encrypted)
        has_backup = bool(library.sessions) or state.locked
        set_primary(self._now, bool(glance.automatic and glance.expiring))
        self._verify.setEnabled(has_backup)
        self._restore.setEnabled(has_backup)
        set_primary(self._restore, bool(glance.only_in_backup))
        self._lacking.setText(
            f"The backup has {count(glance.only_in_backup, 'session')} that this machine lacks."
            if glance.only_in_backup
            else "On a new machine, restore from the old one's backup file or folder."
        )
        self._sharing.setText(_sharing(found))
        self._locate.setVisible(not state.is_default_folder)
        self._cards.content.show()

    def _show_trouble(self, state: api.BackupState, library: api.LibraryOverview) -> None:
        said = map(IN_WINDOW.text, filter(None, [state.trouble, *library.warnings]))
        warnings = list(dict.fromkeys(said))
        if more := len(warnings[_MOST_WARNINGS:]):
            warnings[_MOST_WARNINGS:] = [f"And {more:,} more, which “Verify” lists."]
        self._trouble.setText("\n".join(warnings))
        self._troubled.setVisible(bool(warnings))
        self._catch_up.setVisible(bool(state.trouble) and not state.locked)
        self._unlock.setVisible(state.locked)

    def _ask_for_folder(self) -> None:
        assert self._found
        is_encrypted = self._found.library.encrypted and not self._found.state.locked
        keeping.ask_for_folder(self.desk, is_encrypted=is_encrypted)

    def _ask_to_encrypt(self) -> None:
        assert self._found
        keeping.ask_to_encrypt(self.desk, self._found.library.folder)

    def _ask_for_file(self) -> None:
        assert self._found
        keeping.ask_for_file(self.desk, self._found.home)

    def _ask_for_project(self) -> None:
        sharing.ask_for_project(self.desk, self._keep_both.isChecked())

    def _share(self) -> None:
        assert self._found
        if not self._found.state.is_default_folder:
            sharing.share(self.desk, self._keep_both.isChecked())
        elif self._found.library.encrypted:  # it goes there whole, or the new folder would be plain
            self._ask_for_folder()
        else:
            sharing.ask_for_folder(self.desk, self._keep_both.isChecked())


def _headline(found: _Found) -> str:
    missing = found.glance.not_backed_up
    if missing is None:
        return "The backup is locked" if found.state.locked else "The backup is out of reach"
    if missing:
        return f"{count(missing, 'session')} {'has' if missing == 1 else 'have'} no backup"
    if stale := found.glance.expiring:
        return f"The backup lacks the latest of {count(stale, 'session')}"
    return "Every session has a copy" if found.library.sessions else "Nothing to back up yet"


def _counts(found: _Found) -> str:
    glance, state, library, _ = found
    said = []
    if glance.expiring:
        said.append(f"Claude Code will delete {count(glance.expiring, 'session')} within a week.")
    elif glance.not_backed_up:
        said.append("Claude Code deletes a session that lies idle, by default after 30 days.")
    if library.sessions:
        held = count(len(library.sessions), "session")
        said.append(f"The backup holds {held}, in {units.size(library.size)}.")
    if state.last_full:
        said.append(f"Last full backup: {moment(state.last_full)}.")
    if library.excluded:
        said.append("Settings lists what is left out.")
    return " ".join(said)


def _sharing(found: _Found) -> str:
    library = found.library
    machines = {name for session in library.sessions for name in session.machines}
    if others := sorted(machines - {library.machine}):
        return f"{_SHARING} The backup has sessions of {', '.join(others)}."
    if found.state.is_default_folder:
        return _SHARING
    return f"{_SHARING} None has used the folder above yet: choose the same one on each."
