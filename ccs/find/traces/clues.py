"""The ids by which a session's files are known, and the ways of looking for them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from ccs.claude.desktop.sidebars import UUID
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.find.listing import Warn
from ccs.library.store.interface import LibraryCopy
from ccs.messages import cannot_read, short
from ccs.sidebars.mirror.snapshots import Snapshots

Kind = Literal[
    "transcript",
    "side_file",
    "row",
    "prompt_history",
    "claude_state",
    "library",
    "library_history",
    "backup_file",
    "index",
    "journal",
    "snapshot",
    "own_state",
]


class FileGroup(Struct):
    """Files of one kind that hold some of a session."""

    kind: Kind
    paths: list[str]
    related: str | None = None  # the id of a fork, or of another transcript of its row
    machine: str | None = None  # these two only in the library
    version: int | None = None  # 0 for format 1


class Clues:
    """A session's ids, with those of its relatives and rows. Warns of what it cannot read."""

    def __init__(
        self, survey: Survey, session: Session, copies: list[LibraryCopy], warn: Warn
    ) -> None:
        self.survey, self.session, self._warn = survey, session, warn
        self._disk = survey.disk
        self.ids = {session.id, *self._forks()}
        rows = [row for sidebar in survey.all_sidebars for row in (*sidebar.rows, *sidebar.drafts)]
        families = [{row.id, row.facts.opens, *row.facts.lineage} for row in rows]
        families += ({c.record.row_id, *(f.owner.lower() for f in c.record.files)} for c in copies)
        related = [family for family in families if not self.ids.isdisjoint(family)]
        self.ids.update(each for ids in related for each in ids if each and UUID.fullmatch(each))
        with self.reading(survey.locations.own):
            snapshots = Snapshots(survey.disk, survey.locations.own)
            self.ids.update([row.id for each in self.ids for row in snapshots.saved(each)])
        # A message names a session by the start of its id, and then its title.
        labels = (f"{short(each)} {quote}" for each in self.ids for quote in ("“", r"\u201c"))
        self._marks = [mark.encode(errors="replace") for mark in (*self.ids, *labels)]

    def _forks(self) -> Iterator[str]:
        """The transcripts here that begin with the same message."""
        starts = {copy.facts.first_message for copy in self.session.copies}
        if self.session.machine and self.session.transcript:
            with self.reading(self.session.transcript.path):
                starts.add(self.survey.reread(self.session.transcript).facts.first_message)
        starts.discard(None)
        return (
            c.id.lower() for c in self.survey.projects.copies if c.facts.first_message in starts
        )

    def id_in(self, name: str) -> str | None:
        """The one of the ids that a file's name has, if any."""
        name = name.lower()
        return next((each for each in (self.session.id, *self.ids) if each in name), None)

    def related(self, identifier: str | None) -> str | None:
        """The id, unless it is the session's own."""
        return None if identifier == self.session.id else identifier

    def are_in(self, data: bytes) -> bool:
        """Whether these bytes name the session."""
        data = data.lower()
        return any(mark in data for mark in self._marks)

    def read(self, path: str) -> bytes:
        """A small file's bytes. Empty if it is missing, unreadable or no regular file."""
        with self.reading(path):
            stat = self._disk.stat(self._disk.resolve(path))
            return self._disk.read(path) if stat and stat.is_file else b""
        return b""

    def inside(self, folder: str) -> list[str]:
        """The paths in a folder. There are none in a file."""
        with self.reading(folder):
            return [os.path.join(folder, name) for name in self._disk.names(folder)]
        return []

    def below(self, path: str) -> Iterator[str]:
        """A file or link itself, or all those in a folder."""
        with self.reading(path):
            if (stat := self._disk.stat(path)) and stat.is_folder:
                yield from (each for inner in self.inside(path) for each in self.below(inner))
            elif stat:
                yield path

    def named(self, paths: Iterable[str], depth: int = 0) -> Iterator[tuple[str, str]]:
        """Each path with an id in its name, here or up to `depth` folders down, with that id."""
        for path in paths:
            if identifier := self.id_in(os.path.basename(path)):
                yield path, identifier
            elif depth:
                yield from self.named(self.inside(path), depth - 1)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Turn a failure to read into a warning."""
        try:
            yield
        except OSError as error:
            self.unchecked(path, error)

    def unchecked(self, path: str, why: Exception | str) -> None:
        """Warn that a place may hold some of the session."""
        self._warn(f"{cannot_read(path, why)}, and may hold some of this session.")
