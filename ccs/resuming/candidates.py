"""The sessions that a resume can choose from: in what order, and what each needs first."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from functools import cached_property

from ccs.claude import paths
from ccs.claude.conversation.tree import Health
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core.choosing import candidates, choose_session, fold
from ccs.core.workspace import Workspace
from ccs.doctor.threads import health_of_all
from ccs.find.filters import NO_FILTERS, Filters
from ccs.find.listing import SessionSummary, Warn, all_sessions, ignore_warning
from ccs.find.search.finder import Finder
from ccs.library.library import library_if_any
from ccs.messages import Refusal
from journal import Progress, quiet

_SHORTEST_ID = 4  # fewer characters are more likely the start of a word


class Need(StrEnum):
    """What stands between a session and its resume."""

    RESTORE = auto()  # only the library has it
    UPDATE = auto()  # the library has newer turns
    MEND = auto()
    OPEN = auto()  # in a running Claude Code
    GONE = auto()  # its directory is


class Candidates:
    """One look at the sessions that pass `filters`. Use it from one thread at a time."""

    def __init__(
        self, workspace: Workspace, filters: Filters = NO_FILTERS, warn: Warn = ignore_warning
    ) -> None:
        self._workspace, self._finder = workspace, Finder(workspace, filters, warn)
        resumable = [each for each in self._finder.sessions if each.size is not None]
        self.nearby = _of_this_project(workspace, resumable)  # their ids
        self.sessions = sorted(resumable, key=lambda each: each.id not in self.nearby)

    @cached_property
    def _survey(self) -> Survey:
        return self._workspace.survey()

    @cached_property
    def _by_id(self) -> dict[str, Session]:
        passing = {each.id.removeprefix("local_").lower() for each in self._finder.sessions}
        return {s.id: s for s in all_sessions(self._workspace, self._survey) if s.id in passing}

    def named(self, text: str) -> str | None:
        """The id of the session that `text` names by id or title, if it names exactly one."""
        with suppress(Refusal):
            return choose_session(list(self._by_id.values()), text).id
        return None

    def labels(self, sessions: Sequence[SessionSummary]) -> list[str]:
        """The lines that list these sessions in a refusal."""
        return candidates([found for s in sessions if (found := self._by_id.get(s.id.lower()))])

    def find(
        self,
        phrases: Sequence[str],
        *,
        cancelled: Callable[[], bool] = lambda: False,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[SessionSummary]:
        """Those with every phrase: in the title first, then in this project, then best first."""
        words = [word for word in map(fold, phrases) if word]
        if not any(each.strip() for each in phrases):
            return self.sessions
        results = self._finder.find(phrases, cancelled=cancelled, progress=progress)
        found: list[SessionSummary] = [each for each in results if each.size is not None]

        def distance(session: SessionSummary) -> tuple[bool, bool]:
            title = fold(session.title or "")
            return not all(word in title for word in words), session.id not in self.nearby

        found.sort(key=distance)
        if len(words) == 1 and len(words[0]) >= _SHORTEST_ID:
            by_id = [each for each in self.sessions if each.id.lower().startswith(words[0])]
            found = by_id + [each for each in found if not each.id.lower().startswith(words[0])]
        return found

    def needs(self, progress: Progress = quiet) -> dict[str, Need]:
        """What stands before the resume of each session, by id. Only a plan is sure of it."""
        survey, found = self._survey, dict[str, Need]()
        health, library = health_of_all(survey, progress), library_if_any(self._workspace)
        for session in self.sessions:
            local = survey.session_by_id.get(session.id.lower())
            if not (local and (transcript := local.transcript)):
                found[session.id] = Need.RESTORE
                continue
            copies = library.by_session.get(local.id, []) if library else []
            newer = (c for c in copies if c.record.last_used > transcript.last_activity)
            state = health.get(transcript.path)
            if survey.is_gone(local.directory or ""):
                found[session.id] = Need.GONE
            elif local.id in survey.live.by_id:
                found[session.id] = Need.OPEN
            elif any(
                not c.earlier and c.record.transcript.size > transcript.stat.size for c in newer
            ):
                found[session.id] = Need.UPDATE
            elif isinstance(state, Health) and state.can_be_mended:
                found[session.id] = Need.MEND
        return found


def _of_this_project(workspace: Workspace, sessions: list[SessionSummary]) -> set[str]:
    """The sessions of the nearest project at or above the current directory, and below that."""
    try:
        here = _repository(workspace.directory(os.getcwd()))
    except OSError:  # it has been deleted
        return set()
    directories = {_repository(each.cwd) for each in sessions if each.cwd}
    # The home folder is above every project, and is none itself.
    projects = (d for d in directories if not paths.is_within(workspace.locations.home, d))
    root = max((d for d in projects if paths.is_within(here, d)), key=len, default=here)
    if paths.is_within(workspace.locations.home, root):
        return {each.id for each in sessions if each.cwd == root}
    return {each.id for each in sessions if each.cwd and paths.is_within(each.cwd, root)}


def _repository(directory: str) -> str:
    return (paths.worktree_of(directory) or (directory,))[0]
