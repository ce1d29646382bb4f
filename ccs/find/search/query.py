"""Looks for several phrases in sessions, and puts those that have them all in order."""

from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ccs.claude.sessions import Session
from ccs.claude.transcript.facts import Transcript
from ccs.find.search.hits import NO_HITS, Hits
from ccs.find.search.needle import Needle
from ccs.find.search.results import Found, title_of
from ccs.find.search.sources import Sources

Advance = Callable[[int, int], None]
# Sessions whose hits are held while they wait for their turn. Any more are searched again then.
_MOST_HELD = 100


class Query:
    """Some phrases to look for. `lacking` gathers the sessions that turn out not to have them."""

    def __init__(self, phrases: Sequence[str], sources: Sources) -> None:
        self._needles = [Needle(phrase) for phrase in dict.fromkeys(phrases)]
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
        """Yield them by merit, reading a session only once it could be the next."""
        hopes = sorted(
            ((-self._most_in_title(session), -len(self._needles), age), session)
            for age, session in enumerate(sessions)
            if session not in self.lacking
        )
        waiting: list[tuple[tuple[int, int, int], Session, Found | None]] = []
        for done, (hope, session) in enumerate(hopes):
            while waiting and waiting[0][0] < hope:
                yield from self._taken(*waiting.pop(0)[1:])
            advance(done, len(hopes))
            if found := self._in_session(session):
                in_title, typed = found.merit
                insort(waiting, ((-in_title, -typed, hope[-1]), session, found))
                for rank, late, _ in islice(waiting, _MOST_HELD, _MOST_HELD + 1):
                    waiting[_MOST_HELD] = rank, late, None
        for _, session, found in waiting:
            yield from self._taken(session, found)

    def _taken(self, session: Session, found: Found | None) -> Iterator[Found]:
        if found := found or self._in_session(session):
            yield found

    def _most_in_title(self, session: Session) -> int:
        titles = (title_of(session, copy) or "" for copy in _copies(session))
        return max(sum(needle.is_in(title) for needle in self._needles) for title in titles)

    def _in_session(self, session: Session) -> Found | None:
        """The first copy with a message that matches, or else the first whose title does."""
        by_title = None
        for copy in _copies(session):
            title = title_of(session, copy) or ""
            needed = [needle for needle in self._needles if not needle.is_in(title)]
            hits: dict[Needle, Hits] = dict.fromkeys(self._needles, NO_HITS)
            if copy and hits:
                hits |= self._sources.hits(session, copy, self._needles, needed)
            if all(hits[needle].marks for needle in needed):
                found = Found(session, copy, len(hits) - len(needed), hits)
                if any(each.marks for each in hits.values()):
                    return found
                by_title = by_title or found
        if by_title is None:
            self.lacking.add(session)
        return by_title


def _copies(session: Session) -> Sequence[Transcript | None]:
    """Its largest copy first. A session with none still has a title."""
    return [session.transcript, *(c for c in session.copies if c is not session.transcript)]
