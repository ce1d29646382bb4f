"""Finds the sessions that have some phrases, newest or best first."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from typing import Literal

from ccs.claude.conversation.prose import ANY_TEXT
from ccs.core.workspace import Workspace
from ccs.find.filters import NO_FILTERS, Filters, passing
from ccs.find.listing import SessionSummary, Warn, all_sessions, ignore_warning, summarize
from ccs.find.search.hits import MOST_MATCHES
from ccs.find.search.needle import fold, words_in
from ccs.find.search.query import Advance, Query
from ccs.find.search.results import SearchResult
from ccs.find.search.sources import Sources
from ccs.library.library import gone_on_elsewhere, library_if_any, unplugged_library
from ccs.messages import refuse

Order = Literal["recent", "relevance"]
_ROOM = 64 << 20  # for the prose that `Finder.find` keeps in memory


class _CancelledError(Exception):
    pass


def _quiet(done: int, total: int) -> None:
    pass


class Finder:
    """Searches the sessions of one survey that pass `filters`. `warn` gets each failure once."""

    def __init__(
        self, workspace: Workspace, filters: Filters = NO_FILTERS, warn: Warn = ignore_warning
    ) -> None:
        self._survey, self._warn = workspace.survey(), cache(warn)
        for path, reason in self._survey.projects.unreadable.items():
            warn(f"{path}: it cannot be read ({reason})")
        if folder := unplugged_library(workspace):
            warn(f"The library {folder} is not there, so its sessions are left out.")
        library = library_if_any(workspace)
        self._elsewhere = cache(
            lambda session: gone_on_elsewhere(self._survey, library, session) if library else None
        )
        everything = all_sessions(workspace, self._survey, warn)
        self._sessions = passing(workspace, self._survey, everything, filters, self._warn)
        self._kept = Sources(self._survey, self._warn, self._elsewhere, room=_ROOM)
        self._last = Query([], self._kept)

    @cached_property
    def sessions(self) -> list[SessionSummary]:
        """Every session that passes the filters, newest first."""
        return [summarize(self._survey, session) for session in self._sessions]

    def find(
        self,
        phrases: Sequence[str],
        *,
        limit: int | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        progress: Advance = _quiet,
    ) -> list[SearchResult]:
        """The sessions with every phrase in their title or prose, best first; none if cancelled.

        It is for searching as someone types: blank phrases are left out, and what it has read
        stays in memory, up to 64 MiB.
        """

        def advance(done: int, total: int) -> None:
            if cancelled():
                raise _CancelledError
            progress(done, total)

        query = Query([phrase for phrase in phrases if phrase.strip()], self._kept)
        if query.narrows(self._last):
            query.lacking = self._last.lacking.copy()
        self._last = query
        results = []
        with suppress(_CancelledError):
            for found in islice(query.best(self._sessions, advance), limit):
                if cancelled():
                    raise _CancelledError
                results.append(found.result(self._survey, MOST_MATCHES))
            return results
        return []

    def search(
        self,
        phrases: Sequence[str],
        *,
        tools: bool = False,
        sort: Order = "recent",
        limit: int | None = None,
        most_matches: int = MOST_MATCHES,
        progress: Advance = _quiet,
    ) -> Iterator[SearchResult]:
        """Yield the sessions that have every phrase. It keeps nothing for a later search."""
        if not (phrases and all(map(str.strip, phrases))):
            raise refuse("invalid", "The text to look for is blank.", "Give a word or a phrase.")
        query = Query(phrases, Sources(self._survey, self._warn, self._elsewhere, tools=tools))
        in_order = query.best if sort == "relevance" else query.newest
        found = islice(in_order(self._sessions, progress), limit)
        return (each.result(self._survey, min(most_matches, MOST_MATCHES)) for each in found)

    def nearest_words(self, phrases: Sequence[str]) -> dict[str, str]:
        """For each word in the phrases that no title or prose has, the nearest that one has."""
        from ccs.find.search.spelling import nearest_words  # only for a search that failed

        return nearest_words(phrases, self._vocabularies())

    def _vocabularies(self) -> Iterator[bytes]:
        sources = Sources(self._survey, self._warn, self._elsewhere)
        for session in self._sessions:
            titled = words_in(fold(session.title or "").encode(errors=ANY_TEXT))
            lists = [b"", *titled, b""]
            for copy in session.copies:
                with suppress(OSError):  # the search has named it
                    lists.append(sources.vocabulary(session, copy).words)
            yield b" ".join(lists)


def search(
    workspace: Workspace,
    text: str | Sequence[str],
    *,
    project: str | None = None,
    tools: bool = False,
    warn: Warn = ignore_warning,
    progress: Advance = _quiet,
    filters: Filters = NO_FILTERS,
    sort: Order = "recent",
    limit: int | None = None,
) -> Iterator[SearchResult]:
    """Yield the sessions that have a phrase, or each of several. `warn` gets read failures."""
    filters = filters if project is None else filters._replace(project=project)
    phrases = [text] if isinstance(text, str) else text
    finder = Finder(workspace, filters, warn)
    yield from finder.search(phrases, tools=tools, sort=sort, limit=limit, progress=progress)
