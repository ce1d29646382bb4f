from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QWidget

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button, list_sidebars
from ccs.gui.table import Column, Table
from ccs.gui.widgets import button, column, entry, form, label, moment, row
from ccs.messages import count, quoted, short


class SessionActions(QWidget):
    """The buttons that act on the selected sessions."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._selected: Sequence[api.SessionSummary] = ()
        self._overview = api.Overview([], [], [], [])
        self._copy = button("&Copy to account…", self._ask_account)
        self._move = button("&Move to folder…", self._ask_folder)
        self._rename = button("Re&name…", self._ask_title)
        self._archive = button("Arc&hive", self._toggle_archived)
        self._repoint = button("Re&point…", self._ask_conversation)
        self._resume = button("Copy &resume command", self._copy_resume_command)
        self._said = label(quiet=True)
        changes = (self._copy, self._move, self._rename, self._archive, self._repoint)
        self.setLayout(row(*changes, None, self._said, self._resume))
        self.act_on((), self._overview)

    def act_on(self, selected: Sequence[api.SessionSummary], overview: api.Overview) -> None:
        """Point the buttons at this selection, and enable those that suit it."""
        self._selected, self._overview = selected, overview
        one = selected[0] if len(selected) == 1 else None
        self._copy.setEnabled(bool(selected and overview.sidebars))
        self._archive.setEnabled(bool(selected))
        self._archive.setText("Unarc&hive" if self._all_archived else "Arc&hive")
        self._move.setEnabled(one is not None)
        self._rename.setEnabled(one is not None)
        self._repoint.setEnabled(bool(one and one.listed))
        self._resume.setEnabled(bool(one and api.resume_command(one)))
        self._said.clear()

    @property
    def _all_archived(self) -> bool:
        return bool(self._selected) and all(session.archived for session in self._selected)

    def _ask_account(self) -> None:
        ids, sidebars = [session.id for session in self._selected], self._overview.sidebars
        lacking = [s for s in sidebars if any(s.name not in e.sidebars for e in self._selected)]
        box = list_sidebars(QComboBox(), sidebars)
        box.setCurrentIndex(sidebars.index((lacking or sidebars)[0]))

        def plan() -> None:
            self._desk.change(partial(api.plan_copy, ids=ids, to=box.currentData()))

        text = f"Which account should list {count(len(ids), 'session')} as well?"
        Question(self, "Copy to an account", text, box, plan)

    def _ask_folder(self) -> None:
        session, field = self._selected[0], entry("The project's folder")
        field.setText(session.cwd or "")
        field.selectAll()

        def plan() -> None:
            self._desk.change(partial(api.plan_move, session=session.id, directory=field.text()))

        text = f"Which folder does {quoted(session.title)} belong in?"
        Question(self, "Move to a folder", text, row(field, browse_button(field)), plan)

    def _ask_title(self) -> None:
        session, field = self._selected[0], entry("The new title")
        field.setText(session.title or "")
        field.selectAll()

        def plan() -> None:
            self._desk.change(partial(api.plan_retitle, only=session.id, title=field.text()))

        Question(self, "Rename", "The title changes in every account that lists it.", field, plan)

    def _toggle_archived(self) -> None:
        ids, archived = [session.id for session in self._selected], not self._all_archived
        self._desk.change(lambda workspace: api.plan_archive(workspace, ids, archived=archived))

    def _ask_conversation(self) -> None:
        session, overview = self._selected[0], self._overview
        box = list_sidebars(
            QComboBox(), (s for s in overview.sidebars if s.name in session.sidebars)
        )
        field, table = entry("Filter by title or id"), Table("Conversations", lambda s: s.id)
        columns = [
            Column("Title", lambda s: s.title or "Untitled"),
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

        text = f"Which conversation should the sidebar's entry {quoted(session.title)} open?"
        asked = Question(self, "Repoint", text, column(form({"&In": box}), field, table), plan)
        asked.proceed.setEnabled(False)
        table.picked.connect(lambda: asked.proceed.setEnabled(bool(table.selection)))

    def _copy_resume_command(self) -> None:
        QGuiApplication.clipboard().setText(api.resume_command(self._selected[0]) or "")
        self._said.setText("Copied")
