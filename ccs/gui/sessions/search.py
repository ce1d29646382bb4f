"""One search of what was said, or one pass of the filters, off the main thread."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ccs import api

_PHRASE = re.compile(r'["“]([^"”]*)["”]|(\S+)')
_SECONDS_BETWEEN_REPORTS = 0.25


class _Cancelled(Exception):
    """Raised inside a search to end it."""


class Request(NamedTuple):
    """What to look for. With no phrases, every session that passes the filters is found."""

    phrases: tuple[str, ...] = ()
    filters: api.Filters = api.Filters()
    tools: bool = False


def phrases_in(text: str) -> tuple[str, ...]:
    """Each word, but words in double quotes together."""
    found = (" ".join((quoted or word).split()) for quoted, word in _PHRASE.findall(text))
    return tuple(filter(None, found))


class Search:
    """A request and its findings so far, which the main thread may read at any time."""

    def __init__(self, request: Request, earlier: "Search | None") -> None:
        """What an `earlier` search found stands until this one knows better."""
        self.request = request
        # Those that pass the filters, by id. None until that is known.
        self.passing: dict[str, api.SessionSummary] | None = earlier.passing if earlier else None
        is_repeated = earlier and earlier.request.phrases == request.phrases
        self.found: dict[str, api.SearchResult] = earlier.found if earlier and is_repeated else {}
        self.nearest: dict[str, str] = {}  # for each word that was never said, one that was
        self.is_incomplete = self.is_cancelled = self.is_finished = False
        self.progress = "Searching…"
        self._reported_at = 0.0

    def run(self, workspace: api.Workspace, report: Callable[[], object]) -> None:
        """Search, and call `report` now and then when there may be more to show."""
        phrases, filters, tools = self.request

        def advance(done: int, total: int) -> None:
            if self.is_cancelled:
                raise _Cancelled
            if time.monotonic() - self._reported_at > _SECONDS_BETWEEN_REPORTS:
                self.progress = f"Searching: {done:,} of {total:,} sessions read…"
                self._reported_at = time.monotonic()
                report()

        if self.is_cancelled:
            return
        warnings: list[str] = []
        finder = api.Finder(workspace, filters, warnings.append)
        self.passing = {session.id: session for session in finder.sessions}
        found: dict[str, api.SearchResult] = {}
        self.found = self.found or found
        if phrases and self.passing:
            with suppress(_Cancelled):
                for result in finder.search(phrases, tools=tools, progress=advance):
                    found[result.id] = result
                self.nearest = {} if found else finder.nearest_words(phrases)
        self.found = found
        # A folder with no sessions is warned of too, and the view says that itself.
        self.is_incomplete = bool(warnings and self.passing)
