"""Finds sessions by what was said in them, for `ccs search`."""

import re
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec import Struct, field

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript, epoch_ms
from ccs.claude.transcript.lines import OVERSIZED
from ccs.core.workspace import Workspace
from ccs.find import listing
from ccs.find.filters import NO_FILTERS, Filters, passing
from ccs.find.listing import SessionSummary, Warn, ignore_warning
from ccs.find.search.hits import Hit, Scanner
from ccs.find.search.needle import Needle
from ccs.messages import refuse, suggest, why

MOST_MATCHES = 10
_CONTEXT = 60


class Match(Struct):
    """One message that matches. `excerpt[start:end]` is the text that was found."""

    role: str
    at: int | None
    excerpt: str
    start: int
    end: int


def _match(hit: Hit, needle: Needle) -> Match:
    text, start, end = needle.locate(hit.text)
    left, right = max(0, start - _CONTEXT), end + _CONTEXT
    before, found, after = (
        re.sub(r"\s+", " ", part) for part in (text[left:start], text[start:end], text[end:right])
    )
    before = "…" * (left > 0) + before
    excerpt = before + found + after + "…" * (right < len(text))
    return Match(hit.role, epoch_ms(hit.timestamp), excerpt, len(before), len(before) + len(found))


class SearchResult(SessionSummary, kw_only=True):
    """A session that `search` found, with its first matches and a count of them all."""

    matches: list[Match] = field(default_factory=list)  # the first ten
    match_count: int = 0


class Finder:
    """Searches the sessions of one survey, again and again. `warn` gets read failures."""

    def __init__(
        self, workspace: Workspace, filters: Filters = NO_FILTERS, warn: Warn = ignore_warning
    ) -> None:
        self._survey, self._warn = workspace.survey(), warn
        everything = listing.all_sessions(workspace, self._survey, warn)
        self._sessions = passing(workspace, self._survey, everything, filters, warn)
        self.sessions = [listing.summarize(self._survey, each) for each in self._sessions]

    def find(
        self,
        phrases: Sequence[str],
        *,
        limit: int | None = None,
        cancelled: Callable[[], bool] = lambda: False,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[SearchResult]:
        """The sessions with every phrase in their title or prose, best first. None if cancelled."""
        survey, warn, ranked = self._survey, self._warn, []
        scanners = [Scanner(survey, Needle(p), warn, tools=False) for p in phrases if p.strip()]
        for done, (session, summary) in enumerate(zip(self._sessions, self.sessions, strict=True)):
            if cancelled():
                return []
            progress(done, len(self._sessions))
            copy = session.transcript
            titled = [each.needle.is_in(session.title or "") for each in scanners]
            found = [
                _search_copy(survey, each, session, copy, warn) if copy else ([], 0)
                for each in scanners
            ]
            if all(title or total for title, (_, total) in zip(titled, found, strict=True)):
                result = SearchResult(**msgspec.structs.asdict(summary))
                result.matches = [m for matches, _ in found for m in matches][:MOST_MATCHES]
                result.match_count = sum(total for _, total in found)
                typed = sum(any(m.role == "user" for m in matches) for matches, _ in found)
                ranked.append((-sum(titled), -typed, done, result))
        return [result for *_, result in sorted(ranked)[:limit]]


def search(
    workspace: Workspace,
    text: str,
    *,
    project: str | None = None,
    tools: bool = False,
    warn: Warn = ignore_warning,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Iterator[SearchResult]:
    """Yield the sessions in which `text` was said, newest first. `warn` gets read failures."""
    if not text.strip():
        raise refuse("invalid", "The text to look for is blank.", "Give a word or a phrase.")
    survey, needle = workspace.survey(), Needle(text)
    for path, reason in survey.projects.unreadable.items():
        warn(f"{path}: it cannot be read ({reason})")
    sessions = passing(
        workspace, survey, listing.all_sessions(workspace, survey, warn), Filters(project), warn
    )
    if project is not None and not sessions:
        warn(
            f"No session is in {workspace.spellings(project)[0]} or below it. See "
            f"{suggest('list')}."
        )
    scanner = Scanner(survey, needle, warn, tools=tools)
    for done, session in enumerate(sessions):
        progress(done, len(sessions))
        # If a session is in several folders, report only the first copy that matches.
        for copy in sorted(session.copies, key=lambda copy: copy is not session.transcript):
            matches, total = _search_copy(survey, scanner, session, copy, warn)
            if matches:
                summary = msgspec.structs.asdict(_summarize_copy(survey, session, copy))
                yield SearchResult(**summary, matches=matches, match_count=total)
                break


def _summarize_copy(survey: Survey, session: Session, copy: Transcript) -> SessionSummary:
    summary = listing.summarize(survey, session)
    if copy is not session.transcript:
        summary.path, summary.size = copy.path, copy.stat.size
        summary.title = copy.facts.title or summary.title
        summary.cwd = copy.facts.directory or summary.cwd
    return summary


def _search_copy(
    survey: Survey, scanner: Scanner, session: Session, copy: Transcript, warn: Warn
) -> tuple[list[Match], int]:
    matches: list[Match] = []
    total = 0
    if copy.facts.warning and copy.facts.warning != OVERSIZED:
        warn(f"{copy.path}: {copy.facts.warning}")
    try:
        for total, hit in enumerate(scanner.hits(session, copy), 1):
            if total <= MOST_MATCHES:
                matches.append(_match(hit, scanner.needle))
    except OSError as error:
        if copy.path not in survey.projects.unreadable:
            warn(f"{error.filename or copy.path}: it cannot be read ({why(error)})")
    return matches, total
