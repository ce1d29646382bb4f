from contextlib import suppress
from functools import partial
from pathlib import PureWindowsPath

from ccs import api
from ccs.gui.conversation import Conversation
from ccs.gui.page import Desk, Page
from ccs.gui.session_actions import SessionActions
from ccs.gui.table import Column, Table
from ccs.gui.widgets import button, card, entry, heading, label, moment, row, split
from ccs.gui.work import Lane
from ccs.messages import count, quoted

_EMPTY = (
    "Sessions appear here once you have used Claude Code on this machine, in a terminal or in the "
    "desktop app's Code tab. If yours are on another machine, choose a library folder in Settings "
    "on both, and press Share now. ccs looked in:"
)


class _Superseded(Exception):
    """Raised inside a search to end it, once it has been replaced or cancelled."""


class SessionsPage(Page):
    """The Sessions view: every session, the sidebars that list it, a search and a preview."""

    title = "Sessions"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._overview = api.Overview([], [], [], [])
        self._words: dict[str, str] = {}
        self._found: dict[str, api.SearchResult] | None = None
        self._sought, self._unread = "", 0
        self._search_lane = Lane(desk)
        self.filter, self.search = (
            entry("Filter by title, folder or id"),
            entry("Search in what was said"),
        )
        for field in (self.filter, self.search):
            field.setClearButtonEnabled(True)
        self.table = Table("Sessions", lambda session: session.id, many=True)
        self.conversation, self._actions = Conversation(desk), SessionActions(desk)
        self._searched = label()
        self._empty = card(heading("No sessions yet"), label(_EMPTY), self._searched, None)
        self._empty.hide()
        self._split = split(self.table, self.conversation, (3, 2))
        finders = row(self.filter, self.search, button("&Search", self._search))
        self.lay_out(finders, self._empty, self._split, self._actions)
        self.filter.textChanged.connect(self._narrow)
        self.filter.returnPressed.connect(self._enter_table)
        self.search.returnPressed.connect(self._search)
        self.search.textChanged.connect(lambda text: None if text else self._search())
        self.table.picked.connect(self._picked)

    def refresh(self) -> None:
        self.desk.read(api.overview, self._fill)

    def _fill(self, overview: api.Overview) -> None:
        self._overview, sessions = overview, overview.sessions
        self._words = {s.id: f"{s.title or ''}\n{s.cwd or ''}\n{s.id}".casefold() for s in sessions}
        columns = [
            Column("Title", lambda s: s.title or "Untitled"),
            Column("Folder", lambda s: PureWindowsPath(s.cwd or "").name, 16),  # takes / and \
            Column("Last used", lambda s: moment(s.last_activity), 16, lambda s: s.last_activity),
            *(Column(s.label, partial(_listing, s.name), 19) for s in overview.sidebars),
        ]
        self.table.fill(columns, sessions)
        self._searched.setText("\n".join(overview.searched))
        self._empty.setVisible(not sessions)
        self._split.setVisible(bool(sessions))
        self._actions.setVisible(bool(sessions))
        self._count()

    def _enter_table(self) -> None:
        self.table.setFocus()
        if not self.table.selection:
            self.table.selectRow(0)

    def _narrow(self) -> None:
        self.table.narrow_by(self._matching)
        self._count()

    def _matching(self, sessions: list[api.SessionSummary]) -> list[api.SessionSummary]:
        words, found = self._words, self._found
        if found is not None:
            sessions = [session for session in sessions if session.id in found]
        for term in self.filter.text().casefold().split():
            sessions = [session for session in sessions if term in words[session.id]]
        return sessions

    def _count(self) -> None:
        shown, total = len(self.table.items), len(self._overview.sessions)
        text = count(total, "session") if shown == total else f"{shown:,} of {total:,} sessions"
        if self._found is not None:
            text += f" with {quoted(self._sought)}"
        if self._overview.warnings or self._unread:
            text += ". Some files need a look, so this may be incomplete: see Health."
        self.summary.setText(text)

    def _picked(self) -> None:
        selected = self.table.selection
        self._actions.act_on(selected, self._overview)
        one = selected[0] if len(selected) == 1 else None
        self.conversation.show_session(one and (self._found or {}).get(one.id, one))

    def stop_searching(self) -> None:
        """End any search that is under way."""
        self._found = None

    def _search(self) -> None:
        text, lane = self.search.text(), self._search_lane
        found: dict[str, api.SearchResult] = {}
        unread: list[str] = []
        self._sought, self._unread, self._found = text, 0, found if text.strip() else None
        self._narrow()

        def show(progress: str | None) -> None:
            if self._found is found:
                self._unread = len(unread)
                self._narrow()
                if progress:
                    self.summary.setText(progress)

        def advance(done: int, total: int) -> None:
            if self._found is not found:
                raise _Superseded
            if done % max(total // 20, 1) == 0:
                lane.post(partial(show, f"Searching: {done:,} of {total:,} sessions read…"))

        def seek() -> None:
            workspace = self.desk.open_workspace()
            with suppress(_Superseded):
                for result in api.search(workspace, text, warn=unread.append, progress=advance):
                    found[result.id] = result

        if self._found is found:
            self.summary.setText("Searching…")
            lane.run(seek, show, self.desk.failed.emit)


def _listing(sidebar: str, session: api.SessionSummary) -> str:
    if sidebar not in session.sidebars:
        return "—"
    return "Archived" if sidebar in session.archived_in else "✓ Listed"
