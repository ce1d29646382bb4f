"""What the picker holds: the words typed, the sessions that match, and the one selected."""

from __future__ import annotations

import unicodedata
from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec import structs

from ccs import api
from ccs.cli.picker.cells import pattern_of, steady
from ccs.cli.picker.worker import Job, Lane, Worker
from ccs.cli.redaction import Redactor
from ccs.messages import cannot_read

if TYPE_CHECKING:
    from ccs.cli.picker.preview import Preview

_CONVERSATIONS_KEPT = 4
_FIRST_ROWS = 12


class _Pane(NamedTuple):
    """All that decides what the preview shows."""

    session_id: str
    words: tuple[str, ...]
    skipped: int
    width: int
    height: int


class _Key(NamedTuple):
    """What a key does, and how many rows below the selected one it needs for that."""

    job: Job
    reach: int


class Choice:
    """Changed only on the screen's thread, to which the worker hands its results by `post`."""

    def __init__(
        self,
        workspace: api.Workspace,
        candidates: api.Candidates,
        redactor: Redactor,
        worker: Worker,
        post: Callable[[Job], None],
    ) -> None:
        self._workspace, self._worker, self._post = workspace, worker, post
        self.candidates, self.redactor = candidates, redactor
        self._by_id = {session.id: session for session in candidates.sessions}
        self.rows: Sequence[api.SessionSummary] = candidates.sessions
        self.words: tuple[str, ...] = ()  # those that `rows` match
        self._typed: tuple[str, ...] = ()
        self.is_complete = True  # no more rows are to come
        self.nearest: list[str] = []  # what may have been meant, if there are no rows
        self.position = 0
        self._has_moved = False  # since the last word was typed
        self._skipped = 0  # matches in the selected session
        self.needs = {s.id: api.Need.RESTORE for s in self.rows if s.machine}
        self._asked: _Pane | None = None
        self._shown: tuple[_Pane, Preview] | None = None
        self._keys = deque[_Key]()  # those that came before the rows that they are meant for
        self._turns = lru_cache(_CONVERSATIONS_KEPT)(self._read_turns)
        worker.submit(Lane.MARKS, self._find_needs)

    @property
    def selected(self) -> api.SessionSummary | None:
        """The session that Enter would resume."""
        return self.rows[self.position] if self.rows else None

    @property
    def is_searching(self) -> bool:
        """Whether the rows are still those of earlier words."""
        return self._typed != self.words

    def begin_with(self, text: str, rows: Sequence[api.SessionSummary]) -> None:
        """Start from a search that has been made already."""
        self._typed = self.words = _words_of(text)
        self.rows = rows
        self._ask_for_nearest()

    def type(self, text: str) -> None:
        """Search for the words of `text`."""
        if (words := _words_of(text)) != self._typed:
            self._typed, self._has_moved, self.position = words, False, 0
            self._keys.clear()
            self._worker.submit(Lane.SEARCH, partial(self._search, words))

    def move(self, rows: int) -> None:
        """Select another row."""
        self.when_settled(partial(self._move, rows), reach=rows)

    def skip(self, matches: int) -> None:
        """Preview another match in the selected session."""
        self.when_settled(partial(self._skip, matches))

    def when_settled(self, job: Job, reach: int = 0) -> None:
        """Run `job` in its turn, on the rows of what was typed: keys can outrun a search."""
        self._keys.append(_Key(job, reach))
        self._follow_keys()

    def _follow_keys(self) -> None:
        while self._keys and not self.is_searching:
            if not self.is_complete and self.position + self._keys[0].reach >= len(self.rows):
                return
            self._keys.popleft().job()

    def _move(self, rows: int) -> None:
        self.position = max(0, min(self.position + rows, len(self.rows) - 1))
        self._has_moved, self._skipped = True, 0

    def _skip(self, matches: int) -> None:
        self._skipped += matches

    def preview(self, width: int, height: int) -> Preview | None:
        """The latest preview of the selected session, if any. Asks for a new one if need be."""
        if not (session := self.selected):
            return None
        pane = _Pane(session.id, self.words, self._skipped, width, height)
        if pane != self._asked:
            self._asked = pane
            self._worker.submit(Lane.PREVIEW, partial(self._render, pane, session))
        return self._shown[1] if self._shown and self._shown[0].session_id == session.id else None

    def _search(self, words: tuple[str, ...]) -> None:
        def is_stale() -> bool:
            self._worker.give_way(Lane.PREVIEW)
            return self._worker.is_superseded(Lane.SEARCH)

        # A common word fills the screen long before every session has been read.
        for limit in _FIRST_ROWS, None:
            rows = self.candidates.find(words, limit=limit, cancelled=is_stale)
            if is_stale():
                return
            self._post(partial(self._found, words, rows, is_complete=limit is None))

    def _found(
        self, words: tuple[str, ...], rows: list[api.SessionSummary], *, is_complete: bool
    ) -> None:
        if words != self._typed or (words == self.words and not is_complete):
            return  # it is out of date, or less than is shown already
        kept = self.selected.id if self.selected and self._has_moved else None
        self.position = next((n for n, row in enumerate(rows) if row.id == kept), 0)
        self._skipped = self._skipped if words == self.words else 0
        self.words, self.rows, self.is_complete = words, rows, is_complete
        self._ask_for_nearest()
        self._follow_keys()

    def _ask_for_nearest(self) -> None:
        self.nearest = []
        if self.is_complete and not self.rows:
            self._worker.submit(Lane.SPELLING, partial(self._find_nearest, self.words))

    def _find_nearest(self, words: tuple[str, ...]) -> None:
        def show() -> None:
            if words == self.words:
                self.nearest = nearest

        if words == self._typed:
            nearest = [*self.candidates.nearest_words(words).values()]
            self._post(show)

    def _find_needs(self) -> None:
        urgent = Lane.SEARCH, Lane.PREVIEW, Lane.SPELLING
        needs = self.candidates.needs(lambda *_: self._worker.give_way(*urgent))
        self._post(partial(self.needs.update, needs))

    def _read_turns(self, session_id: str) -> list[api.Turn]:
        turns = api.turns(self._workspace, self._by_id[session_id])
        return [structs.replace(t, text=steady(self.redactor.said(t.text))) for t in turns]

    def _render(self, pane: _Pane, session: api.SessionSummary) -> None:
        # Only here, since Markdown takes a tenth of a second to import.
        from ccs.cli.picker.preview import Preview, Previewer

        # A search also finds other spellings of a word, such as ß for ss.
        matches = session.matches if isinstance(session, api.SearchResult) else []
        found = (each.excerpt[each.start : each.end] for each in matches)
        previewer = Previewer(pattern_of([*pane.words, *filter(None, found)]), *pane[-2:])
        try:
            preview = previewer.preview(self._turns(session.id), pane.skipped)
        except OSError as error:
            preview = Preview([[("class:need", self.redactor.message(cannot_read("It", error)))]])
        self._post(partial(setattr, self, "_shown", (pane, preview)))


def _words_of(text: str) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", text).split())
