from typing import NamedTuple

from PySide6.QtWidgets import QCheckBox, QComboBox

from ccs import api
from ccs.gui.advice import BOXES
from ccs.gui.cards import Scroller, Slot, titled
from ccs.gui.page import Desk, Page
from ccs.gui.profiles import profiles_card
from ccs.gui.questions import list_sidebars
from ccs.gui.table import Column, Table
from ccs.gui.widgets import button, card, column, entry, form, heading, label, row
from ccs.messages import count

_MIRROR = (
    "The desktop app keeps a separate list of sessions for each account. This adds the missing "
    "ones to each list, and removes nothing."
)
_TOO_FEW = "Another account appears here once you have signed in to it in the desktop app."
_MOST_ROWS = 8


class _Found(NamedTuple):
    sidebars: list[api.SidebarSummary]
    dispute: api.Dispute | None
    profiles: api.ProfileList
    has_app: bool


def _read(workspace: api.Workspace) -> _Found:
    sidebars, dispute = api.overview(workspace).sidebars, api.identity_dispute(workspace)
    return _Found(sidebars, dispute, api.profiles(workspace), workspace.has_app)


class AccountsPage(Page):
    """The Accounts view: the desktop app's accounts, if it has any, and the profiles."""

    title = "Accounts"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._listed: api.ProfileList | None = None
        mirror = button("&Show all my sessions in every account", self._mirror, primary=True)
        self._mirror_updates = QCheckBox(BOXES["mirror_update"])
        self.dispute = label()
        settle = button("Say &which…", lambda: desk.ask_which_account(self._answered))
        question = row(self.dispute, settle)
        question.setStretch(0, 1)
        self._disputed = card(question, notice=True)
        self.table = Table("Accounts", lambda sidebar: sidebar.path)
        self.source, self.target = QComboBox(), QComboBox()
        self.source.activated.connect(lambda: _keep_apart(self.source, self.target))
        self.target.activated.connect(lambda: _keep_apart(self.target, self.source))
        self.only = entry("Any title")
        self.update_rows = QCheckBox(BOXES["update"])
        self.newer_only = QCheckBox(BOXES["newer_only"])
        self.allow_orphan = QCheckBox(BOXES["allow_orphan"])
        self.newer_only.setChecked(True)
        for option in (self.newer_only, self.allow_orphan):
            option.setEnabled(False)
            self.update_rows.toggled.connect(option.setEnabled)
        refinements = column(self.newer_only, self.allow_orphan)
        refinements.setContentsMargins(22, 0, 0, 0)
        ends = form({"&From": self.source, "&To": self.target, "Title &contains": self.only})
        sync = row(button("S&ync…", self._sync), None)
        self._one_way = card(heading("Sync one way"), ends, self.update_rows, refinements, sync)
        self._about, self._mirroring, self._profiles = label(quiet=True), Slot(), Slot()
        self._mirroring.show_parts(self._mirror_updates, row(mirror, None))
        self._app = card(titled("In the desktop app", self._about), self.table, self._mirroring)
        cards = Scroller("Accounts and profiles")
        cards.show_parts(self._disputed, self._app, self._profiles, self._one_way, None)
        for hidden in (self._disputed, self._app, self._one_way):
            hidden.hide()
        self.lay_out(cards)

    def refresh(self) -> None:
        self.desk.read(_read, self._fill)

    def _fill(self, found: _Found) -> None:
        sidebars, dispute, profiles, has_app = found
        self._app.setVisible(has_app)
        self._fill_app(sidebars, dispute)
        if profiles != self._listed:  # or else the focus is kept
            self._listed = profiles
            self._profiles.show_parts(profiles_card(self.desk, profiles))
        tally = [count(len(sidebars), "account")] * has_app
        self.summary.setText(" and ".join([*tally, count(len(profiles.profiles), "profile")]))

    def _fill_app(self, sidebars: list[api.SidebarSummary], dispute: api.Dispute | None) -> None:
        answer = self.desk.answer_to(dispute)

        def state(sidebar: api.SidebarSummary) -> str:
            if sidebar.unwritable:
                return f"Read-only: {sidebar.unwritable}"
            if dispute and not answer:
                return "May be signed in" if sidebar.path in dispute.choices else ""
            return "Signed in" if (sidebar.path == answer if answer else sidebar.signed_in) else ""

        columns = [
            Column("Account", lambda s: s.label, tip=lambda s: s.name),
            Column("Sessions", lambda s: f"{s.rows:,}", 10, lambda s: s.rows),
            Column("State", state, 18, tip=state),
        ]
        self.table.fill(columns, sidebars)
        list_sidebars(self.source, sorted(sidebars, key=lambda s: (-s.rows, not s.signed_in)))
        list_sidebars(self.target, sorted(sidebars, key=lambda s: not s.signed_in))
        _keep_apart(self.source, self.target)
        self.table.setVisible(bool(sidebars))
        rows = self.table.verticalHeader().defaultSectionSize() * min(len(sidebars), _MOST_ROWS)
        self.table.setFixedHeight(self.table.horizontalHeader().sizeHint().height() + rows + 4)
        self._one_way.setVisible(len(sidebars) > 1)
        self._mirroring.setVisible(len(sidebars) > 1)
        self._about.setText(_MIRROR if len(sidebars) > 1 else _TOO_FEW)
        self.dispute.setText(
            "Claude's files disagree on who is signed in. "
            + ("ccs goes by your answer." if answer else "Which account does the app show?")
        )
        self._disputed.setVisible(bool(dispute and dispute.choices))

    def _answered(self, live: str | None) -> None:
        self.target.setCurrentIndex(max(self.target.findData(live), 0))
        self.refresh()

    def _mirror(self) -> None:
        options = api.MirrorOptions(update=self._mirror_updates.isChecked())
        self.desk.change(lambda workspace: api.plan_mirror(workspace, options))

    def _sync(self) -> None:
        update = self.update_rows.isChecked()
        options = api.SyncOptions(
            source=self.source.currentData(),
            to=self.target.currentData(),
            only=self.only.text().strip() or None,
            update=update,
            newer_only=update and self.newer_only.isChecked(),
            allow_orphan=update and self.allow_orphan.isChecked(),
        )
        self.desk.change(lambda workspace: api.plan_sync(workspace, options))


def _keep_apart(chosen: QComboBox, other: QComboBox) -> None:
    if other.count() and other.currentData() == chosen.currentData():
        other.setCurrentIndex((other.currentIndex() + 1) % other.count())
