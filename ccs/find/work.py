"""Picks sessions by the branches that they were on and the files that they wrote."""

import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ccs.claude import paths
from ccs.claude.conversation.edits import edits_in, written
from ccs.claude.conversation.index import Conversation, Index
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.lines import blocks
from ccs.core.workspace import Workspace
from ccs.find.side_files import SideFiles
from ccs.messages import refuse, why


class Work:
    """Reads what sessions worked on. `warn` gets read failures."""

    def __init__(self, workspace: Workspace, survey: Survey, warn: Callable[[str], None]) -> None:
        self._workspace, self._survey, self._warn = workspace, survey, warn
        self._index = Index(survey.disk, survey.locations.own)
        self._side_files = SideFiles(survey)

    def on_branch(self, sessions: list[Session], text: str) -> list[Session]:
        """Those that were ever on a branch with `text` in its name, in any letter case."""
        if not (wanted := text.strip().casefold()):
            raise refuse("invalid", "The branch's name is blank.", "Give a part of it.")
        return [s for s in sessions if any(wanted in b.casefold() for b in self._branches(s))]

    def editing(self, sessions: list[Session], path: str) -> list[Session]:
        """Those that wrote a file whose path ends in the names of `path`."""
        if not _names(path.strip()):
            raise refuse("invalid", "The edited file's path is blank.", "Give its name or path.")
        is_anchored = path.startswith(("~", "/", "../", "..\\"))
        endings = self._workspace.spellings(path) if is_anchored else []
        endings.append(path)
        return [
            session
            for session in sessions
            if any(_ends_with(file, end) for file in self._written(session) for end in endings)
        ]

    def _branches(self, session: Session) -> Iterator[str]:
        for conversation in self._conversations(session):
            yield from conversation.branches

    def _written(self, session: Session) -> Iterator[str]:
        for conversation in self._conversations(session):
            yield from conversation.edited
        for copy in session.copies:
            with self._reading(copy.path):
                for path in self._side_files.of(session, copy):
                    if path.endswith(".jsonl"):
                        with self._reading(path), self._survey.disk.open(path) as file:
                            yield from written(map(edits_in, blocks(file)))

    def _conversations(self, session: Session) -> Iterator[Conversation]:
        for _, path, stat, _ in session.copies:
            with self._reading(path):
                yield self._index.conversation_unless_shared(
                    path, stat, session.machine, for_tree=False
                )

    @contextmanager
    def _reading(self, path: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if path not in self._survey.projects.unreadable:
                self._warn(f"{path}: it cannot be read ({why(error)})")


def _names(path: str) -> list[str]:
    names = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return [name for name in names if name not in ("", ".")]


def _ends_with(path: str, ending: str) -> bool:
    if paths.is_windows(path):
        path, ending = path.casefold(), ending.casefold()
    wanted = _names(ending)
    return _names(path)[-len(wanted) :] == wanted
