"""Puts the view together, and decides which sessions the table shows."""

import os

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from ccs import api
from ccs.gui.page import Desk, Page
from ccs.gui.sessions.actions import SessionActions
from ccs.gui.sessions.columns import columns_for, whereabouts
from ccs.gui.sessions.conversation import Conversation, Subject
from ccs.gui.sessions.filters import FilterPanel
from ccs.gui.sessions.search import Request, Search, phrases_in
from ccs.gui.table import Table
from ccs.gui.widgets import button, card, entry, heading, label, row, split
from ccs.gui.work import Lane
from ccs.messages import count, quoted, short

_LEAST_DIGITS, _LEAST_LINES = 72, 20  # below these, titles and the conversation cannot be read
_SELECT = "Select a session to read it."
_EMPTY = (
    "Sessions appear here once you have used Claude Code on this machine. If yours are in a "
    "backup or on another machine, see Backup. ccs looked in:"
)


class SessionsPage(Page):
    """The Sessions view. Typing narrows it by title, and Enter searches what was said."""

    title = "Sessions"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._overview = api.Overview([], [], [], [])
        self._words: dict[str, str] = {}
        self._search: Search | None = None
        self._refusal = ""  # why the filters cannot be used as they are
        self._phrases: tuple[str, ...] = ()  # those that Enter was pressed on, until the next key
        self._search_lane = Lane(desk)
        self.filter = entry("Search titles and what was said")
        self.filter.setClearButtonEnabled(True)
        self._panel, self._unfold = FilterPanel(), button("&Filters", self._fold_or_unfold)
        self._unfold.setCheckable(True)
        self._advice = label()
        self._advised = card(self._advice, notice=True)
        self.table = Table("Sessions", lambda session: session.id, many=True)
        self.table.setMinimumWidth(self.fontMetrics().horizontalAdvance("0") * _LEAST_DIGITS)
        self.conversation, self._actions = Conversation(desk), SessionActions(desk)
        self._searched = label()
        self._empty = card(heading("No sessions yet"), label(_EMPTY), self._searched, None)
        self._split = split(self.table, self.conversation, (3, 1))
        self._is_divided = False  # for reading, or as the person likes it
        self._split.splitterMoved.connect(self._keep_division)
        self._split.setMinimumHeight(self.fontMetrics().height() * _LEAST_LINES)
        self._finders = QWidget()
        self._finders.setLayout(row(self.filter, button("&Search", self._enter), self._unfold))
        above = (self._finders, self._panel, self._advised)
        self.lay_out(*above, self._empty, self._split, self._actions)
        for folded in (self._panel, self._advised, self._empty):
            folded.hide()
        self.filter.textChanged.connect(self._typed)
        self.filter.returnPressed.connect(self._enter)
        self._panel.changed.connect(self._look)
        self.table.picked.connect(self._picked)
        self.table.narrow_by(self._matching)

    def refresh(self) -> None:
        self.desk.read(api.overview, self._fill)

    def stop_searching(self) -> None:
        """End any search that is under way."""
        if self._search:
            self._search.is_cancelled = True

    def _fill(self, overview: api.Overview) -> None:
        self._overview, sessions = overview, overview.sessions
        self._words = {s.id: f"{s.title or ''}\n{s.cwd or ''}\n{s.id}".casefold() for s in sessions}
        self._panel.offer(overview)
        self.table.fill(columns_for(overview), sessions)
        self._searched.setText("\n".join(overview.searched))
        self._empty.setVisible(not sessions)
        for part in (self._finders, self._split, self._actions):
            part.setVisible(bool(sessions))
        self._sum_up()
        if self._panel.in_use or self._phrases:
            self._look()

    def _fold_or_unfold(self) -> None:
        self._panel.setVisible(self._unfold.isChecked())

    def _typed(self) -> None:
        was_searched, self._phrases = bool(self._phrases), ()
        if was_searched:
            self._look()
        else:
            self._narrow()

    def _enter(self) -> None:
        self._phrases = phrases_in(self.filter.text())
        self._look(then_select=True)

    def _look(self, *, then_select: bool = False) -> None:
        """Start the search that the fields ask for, in the place of any other."""
        self.stop_searching()
        earlier, self._search, self._refusal = self._search, None, ""
        in_use = self._panel.in_use
        self._unfold.setText(f"&Filters ({in_use})" if in_use else "&Filters")
        try:
            request = Request(self._phrases, self._panel.filters(), self._panel.tools)
        except api.Refusal as refusal:
            self._refuse(str(refusal))
            return
        if not request.phrases and request.filters == api.Filters():
            self._narrow(then_select=then_select)
            return
        search = self._search = Search(request, earlier)
        self._narrow()

        def show_progress() -> None:
            if self._search is search:
                self._narrow()

        def run() -> None:
            search.run(self.desk.open_workspace(), lambda: self._search_lane.post(show_progress))

        def finish(_: None) -> None:
            if self._search is search:
                search.is_finished = True
                self._narrow(then_select=then_select)

        def fail(why: str) -> None:
            if self._search is search:
                self._refuse(why)

        self._search_lane.run(run, finish, fail)

    def _refuse(self, why: str) -> None:
        self._search, self._refusal = None, why
        self._narrow()

    def _narrow(self, *, then_select: bool = False) -> None:
        self.table.narrow_by(self._matching)
        self._sum_up()
        if then_select and self.table.items:
            if not self.table.selection:
                self.table.selectRow(0)
            if self.filter.hasFocus():
                self.table.setFocus()

    def _matching(self, sessions: list[api.SessionSummary]) -> list[api.SessionSummary]:
        """Those with the typed words in their title, folder or id, and those that were found."""
        words, search = self._words, self._search
        if search and (passing := search.passing) is not None:
            sessions = [passing[session.id] for session in sessions if session.id in passing]
        named = sessions
        for phrase in phrases_in(self.filter.text().casefold()):
            named = [session for session in named if phrase in words[session.id]]
        if not (search and (found := search.found)):
            return named
        ids = {session.id for session in named}
        return [found.get(s.id, s) for s in sessions if s.id in found or s.id in ids]

    def _sum_up(self) -> None:
        search, shown, total = self._search, len(self.table.items), len(self._overview.sessions)
        text = count(total, "session") if shown == total else f"{shown:,} of {total:,} sessions"
        if search and search.request.phrases:
            text += f" with {' and '.join(map(quoted, search.request.phrases))}"
        elif shown and self.filter.text().strip():
            text += " by title, folder or id. Enter searches what was said too"
        # A warning about a file starts with its path. The backup's trouble has its own badge.
        if any(map(os.path.isabs, self._overview.warnings)) or (search and search.is_incomplete):
            text += ". Some files need a look, so this may be incomplete: see Health."
        is_searching = search is not None and not search.is_finished
        self.summary.setText(search.progress if search and is_searching else text)
        is_fruitless = total and not (shown or is_searching)
        self._advice.setText(self._refusal or (self._why_nothing() if is_fruitless else ""))
        self._advised.setVisible(bool(self._advice.text()))

    def _why_nothing(self) -> str:
        search = self._search
        if search and not search.passing:
            return "No session passes the filters. Change them, or press Clear filters."
        if not (search and search.request.phrases):
            among = " among those that pass the filters" if search else ""
            return f"No title or folder{among} has that. Press Enter to search what was said."
        said = ["Nothing found."]
        if search.nearest:
            said.append(f"Did you mean {' and '.join(map(quoted, search.nearest.values()))}?")
        elif any(" " in phrase for phrase in search.request.phrases):
            said.append("To find the words in any order, leave out the quotes.")
        if not search.request.tools:
            said.append("Under Filters, you can search tool output too.")
        return " ".join(said)

    def _keep_division(self) -> None:
        self._is_divided = True

    def _make_room_to_read(self) -> None:
        if self._is_divided:
            return
        if QApplication.mouseButtons():  # lines that moved under a held button would be selected
            QTimer.singleShot(30, self, self._make_room_to_read)
        else:
            self._keep_division()
            self._split.setSizes([4000, 5000])
            self.table.scrollTo(self.table.currentIndex())

    def _picked(self) -> None:
        selected, overview = self.table.selection, self._overview
        self._actions.act_on(selected, overview)
        if len(selected) != 1:
            several = f"{count(len(selected), 'session')} selected."
            self.conversation.show_subject(None, several if selected else _SELECT)
            return
        [session] = selected
        self._make_room_to_read()
        profile = f"profile {session.profile}" if len(overview.profiles) > 1 else None
        facts = " · ".join(filter(None, (session.cwd, profile, short(session.id))))
        about = list(filter(None, (facts, " ".join(whereabouts(overview, session)))))
        phrases = self._phrases if isinstance(session, api.SearchResult) else ()
        self.conversation.show_subject(Subject(session, about, phrases), "")
