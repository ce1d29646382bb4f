"""Looks for several phrases in sessions, and puts those that have them all in order."""

from collections.abc import Callable, Iterator, Sequence
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from ccs.claude.sessions import Session
from ccs.claude.transcript.facts import Transcript
from ccs.find.search.needle import Needle
from ccs.find.search.results import Found, title_of
from ccs.find.search.sources import Sources

Advance = Callable[[int, int], None]
# The size of the transcripts whose hits may wait in memory. Any more are searched again in turn.
_MOST_HELD = 100 << 20


class _Hope(NamedTuple):
    """The best rank that a session can have, by what is known of it. The least is the best."""

    in_title: int
    typed: int
    place: int
    session: Session
    is_looked_at: bool = False
    found: Found | None = None


class Query:
    """Some phrases to look for. `lacking` gathers the sessions that turn out not to have them."""

    def __init__(self, phrases: Sequence[str], sources: Sources) -> None:
        self._needles = [Needle(phrase) for phrase in dict.fromkeys(phrases)]
        self._rarest_first = sorted(self._needles, key=lambda each: -len(each.longest_word))
        self._sources = sources
        self.lacking: set[Session] = set()

    def narrows(self, other: "Query") -> bool:
        """Whether it can find nothing that `other` does not."""
        return all(any(new.contains(old) for new in self._needles) for old in other._needles)

    def newest(self, sessions: list[Session], advance: Advance) -> Iterator[Found]:
        """Yield those of `sessions` that have every phrase, in the same order."""
        for done, session in enumerate(sessions):
            advance(done, len(sessions))
            if found := self._in_session(session):
                yield found

    def best(self, sessions: list[Session], advance: Advance) -> Iterator[Found]:
        """Yield them by merit, then in the same order. Each is read only once it could be next."""
        hopes = [
            _Hope(-self._most_in_title(session), -len(self._needles), place, session)
            for place, session in enumerate(sessions)
            if session not in self.lacking
        ]
        heapify(hopes)
        looked_at, total, held = 0, len(hopes), 0
        while hopes:
            advance(looked_at, total)
            hope = heappop(hopes)
            if not hope.is_looked_at:
                looked_at += 1
                typed = -self._most_typed(hope.session)
                heappush(hopes, hope._replace(typed=typed, is_looked_at=True))
            elif found := hope.found or self._in_session(hope.session):
                in_title, typed = found.merit
                exact = hope._replace(in_title=-in_title, typed=-typed)
                if not hopes or exact < hopes[0]:
                    yield found
                else:
                    held += found.copy.stat.size if found.copy else 0
                    heappush(hopes, exact._replace(found=found if held < _MOST_HELD else None))

    def _most_typed(self, session: Session) -> int:
        copies = session.copies if self._needles else []
        return max((self._sources.most_typed(session, c, self._needles) for c in copies), default=0)

    def _most_in_title(self, session: Session) -> int:
        titles = (title_of(session, copy) or "" for copy in _copies(session))
        return max(sum(needle.is_in(title) for needle in self._needles) for title in titles)

    def _in_session(self, session: Session) -> Found | None:
        found = self._in_copies(session)
        if found is None and (newer := self._sources.elsewhere(session)):
            found = self._in_copies(newer)
        if found is None:
            self.lacking.add(session)
        return found

    def _in_copies(self, session: Session) -> Found | None:
        """The first copy with a message that matches, or else the first whose title does."""
        by_title = None
        for copy in _copies(session):
            title = title_of(session, copy) or ""
            needed = [needle for needle in self._needles if not needle.is_in(title)]
            hits = (
                self._sources.hits(session, copy, self._rarest_first, needed)
                if copy and self._needles
                else {}
            )
            if all(map(hits.__contains__, needed)):
                as_given = {needle: hits[needle] for needle in self._needles if needle in hits}
                found = Found(session, copy, len(self._needles) - len(needed), as_given)
                if hits:
                    return found
                by_title = by_title or found
        return by_title


def _copies(session: Session) -> Sequence[Transcript | None]:
    """Its largest copy first. A session with none still has a title."""
    return [session.transcript, *[c for c in session.copies if c is not session.transcript]]
