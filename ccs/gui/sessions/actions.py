"""The buttons under the conversation, and the questions that they ask."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox, QWidget

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button, list_sidebars
from ccs.gui.sessions.columns import title_of
from ccs.gui.sessions.exporting import ask_to_export
from ccs.gui.sessions.flow import Flow
from ccs.gui.sessions.resuming import Resuming
from ccs.gui.table import Column, Table
from ccs.gui.widgets import button, column, entry, form, label, moment, row
from ccs.messages import count, quoted, short


class SessionActions(QWidget):
    """The buttons that act on the selected sessions. One that this machine cannot use is hidden."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._selected: Sequence[api.SessionSummary] = ()
        self._overview = api.Overview([], [], [], [])
        self._resume = button("Copy &resume command", self._get_ready, primary=True)
        self._restore = button("Res&tore…", self._bring_back)
        self._export = button("E&xport…", lambda: ask_to_export(self, desk, self._selected[0]))
        self._rename = button("Re&name…", self._ask_title)
        self._move = button("&Move to folder…", self._ask_folder)
        self._hand_over = button("Hand o&ver…", self._ask_profile)
        self._copy = button("&Copy to account…", self._ask_account)
        self._archive = button("Arc&hive", self._toggle_archived)
        self._repoint = button("Re&point…", self._ask_conversation)
        tips = {
            self._resume: "Get the session ready, and copy the command that carries it on",
            self._restore: "Bring the session back from the backup",
            self._export: "Save the conversation as a web page or as Markdown",
            self._rename: "Give the session another title",
            self._move: "File the sessions under another project",
            self._hand_over: "Hand the sessions over to another profile of Claude Code",
            self._copy: "Have an account of the desktop app list the sessions",
            self._archive: "Archive or unarchive the sessions in every account",
            self._repoint: "Make the desktop app open another conversation under this title",
        }
        for each, tip in tips.items():
            each.setToolTip(tip)
        self._said = label()
        self._said.hide()
        self.setLayout(column(self._said, Flow(*tips)))
        self.act_on((), self._overview)

    def act_on(self, selected: Sequence[api.SessionSummary], overview: api.Overview) -> None:
        """Point the buttons at this selection, and enable those that suit it."""
        if [each.id for each in selected] != self._ids:
            self._said.hide()
        self._selected, self._overview = selected, overview
        one = selected[0] if len(selected) == 1 else None
        any_here = any(each.path and not each.read_only for each in selected)
        any_listed, has_app = any(each.listed for each in selected), bool(overview.sidebars)
        self._resume.setEnabled(bool(one and one.size is not None and not one.read_only))
        in_backup = bool(one and one.machine)  # Restore takes the place of the moves
        self._restore.setVisible(in_backup)
        self._export.setEnabled(bool(one and one.size is not None))
        self._rename.setEnabled(bool(one) and (any_here or any_listed))
        self._move.setVisible(not in_backup)
        self._move.setEnabled(any_here)
        self._hand_over.setVisible(len(overview.changeable_profiles) > 1 and not in_backup)
        self._hand_over.setEnabled(any_here)
        self._copy.setEnabled(bool(self._lacking) and (any_here or any_listed))
        self._archive.setText("Unarc&hive" if self._all_archived else "Arc&hive")
        self._archive.setEnabled(any_listed)
        self._repoint.setEnabled(bool(one and one.listed))
        for each in (self._copy, self._archive, self._repoint):
            each.setVisible(has_app)

    @property
    def _ids(self) -> list[str]:
        return [session.id for session in self._selected]

    @property
    def _subject(self) -> str:
        selected = self._selected
        return quoted(selected[0].title) if len(selected) == 1 else count(len(selected), "session")

    @property
    def _lacking(self) -> list[api.SidebarSummary]:
        """The sidebars that do not list every selected session."""
        sidebars = self._overview.sidebars
        return [s for s in sidebars if any(s.name not in e.sidebars for e in self._selected)]

    @property
    def _all_archived(self) -> bool:
        return bool(self._selected) and all(session.archived for session in self._selected)

    def _get_ready(self) -> None:
        session = self._selected[0]
        is_ambiguous = len(self._overview.profiles) > 1 and not session.machine
        profile = session.profile if is_ambiguous else None  # two may each have a copy
        Resuming(self, self._desk, session, profile, self._tell).start()

    def _tell(self, words: str) -> None:
        self._said.setText(words)
        self._said.show()

    def _bring_back(self) -> None:
        wanted = api.RestoreOptions(self._selected[0].id)
        self._desk.change(lambda workspace: api.plan_restore_backup(workspace, wanted))

    def _ask_account(self) -> None:
        ids, sidebars = self._ids, self._overview.sidebars
        if len(sidebars) == 1:
            self._desk.change(partial(api.plan_copy, ids=ids, to=sidebars[0].path))
            return
        box = list_sidebars(QComboBox(), sidebars)
        box.setAccessibleName("Account")
        box.setCurrentIndex(sidebars.index(self._lacking[0]))

        def plan() -> None:
            self._desk.change(partial(api.plan_copy, ids=ids, to=box.currentData()))

        text = f"Which account should list {self._subject} as well?"
        Question(self, "Copy to an account", text, box, plan)

    def _ask_folder(self) -> None:
        ids, field = self._ids, entry("The project's folder")
        field.setText(self._selected[0].cwd or "")
        field.selectAll()

        def plan() -> None:
            self._desk.change(partial(api.plan_moves, ids=ids, directory=field.text()))

        text = f"Which folder should {self._subject} be filed under?"
        asked = Question(self, "Move to a folder", text, row(field, browse_button(field)), plan)
        asked.require(field)

    def _ask_profile(self) -> None:
        ids, box, names = self._ids, QComboBox(), self._overview.changeable_profiles
        box.setAccessibleName("Profile")
        for name in names:
            box.addItem(name, name)
        box.setCurrentIndex(int(names[0] == self._selected[0].profile))

        def plan() -> None:
            self._desk.change(partial(api.plan_moves, ids=ids, profile=box.currentData()))

        text = f"Which profile should take over {self._subject}?"
        Question(self, "Hand over to a profile", text, box, plan)

    def _ask_title(self) -> None:
        session, field = self._selected[0], entry("The new title")
        field.setText(session.title or "")
        field.selectAll()

        def plan() -> None:
            self._desk.change(partial(api.plan_retitle, only=session.id, title=field.text()))

        text = "What should this session be called?"
        if len(session.sidebars) > 1:
            text += " The title changes in every account that lists it."
        Question(self, "Rename", text, field, plan).require(field)

    def _toggle_archived(self) -> None:
        ids, archived = self._ids, not self._all_archived
        self._desk.change(lambda workspace: api.plan_archive(workspace, ids, archived=archived))

    def _ask_conversation(self) -> None:
        session, overview = self._selected[0], self._overview
        box = list_sidebars(
            QComboBox(), (s for s in overview.sidebars if s.name in session.sidebars)
        )
        field, table = entry("Filter by title or id"), Table("Conversations", lambda s: s.id)
        columns = [
            Column("Title", title_of),
            Column("Id", lambda s: short(s.id), 10),
            Column("Last used", lambda s: moment(s.last_activity), 16),
        ]
        table.fill(columns, [s for s in overview.sessions if s.path and s.id != session.id])

        def matching(found: list[api.SessionSummary]) -> list[api.SessionSummary]:
            text = field.text().casefold()
            return [s for s in found if text in f"{s.title} {s.id}".casefold()]

        field.textChanged.connect(lambda: table.narrow_by(matching))

        def plan() -> None:
            to, store = table.selection[0].id, box.currentData()
            self._desk.change(lambda space: api.plan_repoint(space, session.id, to, store=store))

        text = f"Which conversation should the desktop app open for {quoted(session.title)}?"
        asked = Question(self, "Repoint", text, column(form({"&In": box}), field, table), plan)
        asked.proceed.setEnabled(False)
        table.picked.connect(lambda: asked.proceed.setEnabled(bool(table.selection)))
