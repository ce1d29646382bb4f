"""Decides what to take from other machines' copies of a session."""

import uuid
from collections.abc import Collection
from functools import cached_property
from typing import Any

from ccs.claude import Relation, Survey, with_way_out
from ccs.core import Plan
from ccs.library.importing.incoming import IncomingCopy
from ccs.library.importing.places import Places
from ccs.library.importing.rows import ImportedRows
from ccs.library.store.format1 import Library, LibraryCopy
from ccs.messages import HoldBack, argument, count, quoted, short, why
from ccs.stored import Seen
from journal import Effect

_LIVE_FOR_MS = 10 * 60_000


def copy_label(entry: LibraryCopy) -> str:
    return f"{short(entry.record.id)} {quoted(entry.record.title)}"


def fork_id(machine: str, session_id: str) -> str:
    """Derived, so that the fork's own existence is the memory of it."""
    return str(uuid.uuid5(uuid.UUID(session_id), machine))


def is_deleted_here(survey: Survey, entry: LibraryCopy) -> bool:
    row_id = str((entry.record.row or {}).get("sessionId", "")).lower().removeprefix("local_")
    identifier = entry.record.id.lower()
    session = survey.session_by_id.get(identifier)
    return not (session and session.rows) and survey.deleted_anywhere(identifier, row_id or None)


def place_of(places: Places, entry: LibraryCopy) -> str:
    directory = entry.record.directory
    if directory is None:
        raise HoldBack("its transcript names no directory")
    if (found := places.find(entry.record)) is None:
        raise HoldBack(
            f"its project, {directory} on {entry.machine}, was not found here. "
            f"Say where it is by adding `--map {argument(f'{directory}=DIR')}`."
        )
    return found


class Importer:
    def __init__(
        self,
        plan: Plan,
        survey: Survey,
        library: Library,
        places: Places,
        seen: Seen,
        excluded: Collection[str],
    ) -> None:
        self._plan = plan
        self._survey = survey
        self._library = library
        self._places = places
        self._seen = seen
        self._excluded = excluded
        self._rows = ImportedRows(plan, survey, seen)
        # By local id: the library file that this plan brings it up to.
        self._becomes: dict[str, str] = {}

    def take(self, entry: LibraryCopy, to_fork: Collection[str]) -> None:
        """Call it for a session's copies in turn, the one with the most messages first."""
        try:
            if skip := self._take(entry, entry.record.id.lower() in to_fork):
                self._plan.skipped[skip] += 1
        except HoldBack as held:
            self._plan.hold(f"{copy_label(entry)} from {entry.machine}", str(held))
        except (OSError, ValueError) as error:
            place = getattr(error, "filename", None) or "a file"
            self._plan.hold(copy_label(entry), f"{place} cannot be read ({why(error)})")

    def _take(self, entry: LibraryCopy, may_fork: bool) -> str | None:
        survey, record = self._survey, entry.record
        fork = fork_id(entry.machine, record.id)
        local_id = fork if fork in survey.projects.transcripts else record.id
        if is_deleted_here(survey, entry):
            return "deleted"
        if survey.deleted_anywhere(fork) and local_id != fork:
            return "deleted"
        relation = self._relation(entry, local_id)
        if relation is None and ((record.row or {}).get("isArchived") or self._is_our_fork(entry)):
            return "archived" if (record.row or {}).get("isArchived") else "already_here"
        if relation is Relation.DIVERGED:
            if not may_fork or local_id == fork:
                raise HoldBack(
                    f"it went on separately here and on {entry.machine}, and both stay. To have "
                    f"that one here too, under a new id, add `--fork {short(record.id)}`."
                )
            local_id, relation = fork, None
        self._mention_use(entry, taking=relation in (None, Relation.AHEAD))
        if relation in (None, Relation.AHEAD):
            self._bring(entry, local_id)
            return None
        if local_id.lower() in self._becomes or not self._add_rows(entry, local_id):
            return "already_here"
        return None

    def _relation(self, entry: LibraryCopy, local_id: str) -> Relation | None:
        """None if this machine has no such transcript, and this plan brings none."""
        survey, key = self._survey, local_id.lower()
        local = survey.session_by_id.get(key)
        path = self._becomes.get(key) or (local and local.transcript and local.transcript.path)
        if not path:
            return None
        digest, on_disk = entry.record.transcript.digest, key not in self._becomes
        # A transcript only grows, so what it once held, it holds.
        if self._seen.held.get(entry.key) == self._mark(digest, key):
            return Relation.SAME
        if flaw := self._library.flaw(entry, entry.record.transcript):
            raise HoldBack(flaw)
        relation = survey.outline(path).relation_of(survey.outline(entry.transcript_path))
        if on_disk and relation in (Relation.SAME, Relation.BEHIND):
            self._seen.held[entry.key] = self._mark(digest, key)
        return relation

    def _mark(self, digest: str, local_id: str) -> str:
        """Ties a finding to their bytes and to our file, which a backup could have replaced."""
        copies = self._survey.projects.transcripts.get(local_id, [])
        return " ".join([digest, *(f"{c.stat.inode}:{c.stat.size}" for c in copies)])

    def _is_our_fork(self, entry: LibraryCopy) -> bool:
        """Whether it is another machine's fork of one of our own sessions, with nothing added."""
        original = self._our_forks.get(entry.record.id)
        return original is not None and self._relation(entry, original) in (
            Relation.SAME,
            Relation.BEHIND,
        )

    @cached_property
    def _our_forks(self) -> dict[str, str]:
        machine, own = self._library.machine, self._library.own_entries
        return {fork_id(machine, entry.record.id): entry.record.id for entry in own}

    def _mention_use(self, entry: LibraryCopy, taking: bool) -> None:
        live_at = entry.record.live_at
        if live_at is not None and self._survey.now - live_at < _LIVE_FOR_MS:
            if taking:
                raise HoldBack(f"it is open on {entry.machine}. Exit it there, or wait 10 minutes.")
            self._plan.note(
                f"In use on {entry.machine}, so going on here would split it: {copy_label(entry)}"
            )

    def _bring(self, entry: LibraryCopy, local_id: str) -> None:
        survey, key = self._survey, local_id.lower()
        if cli := survey.live.by_id.get(key):
            here_on = f"here, on {self._library.machine} " if cli.pid else ""
            raise HoldBack(with_way_out(f"it is open {here_on}{cli.where}. Exit it first.", cli))
        if key in self._becomes:
            return  # the next run takes the rest
        local = survey.session_by_id.get(key)
        known = local.directory if local and local.directory else None
        here = bool(local and local.transcript)
        directory = (
            known
            if known and (here or not survey.is_gone(known))
            else place_of(self._places, entry)
        )
        arrival = IncomingCopy(self._plan, survey, self._library, entry, local_id)
        arrival.bring(directory, leave=self._excluded)
        self._becomes[key] = entry.transcript_path
        self._warn_of_branch(entry, directory)
        if here:
            assert local and local.transcript
            more = entry.record.messages - len(survey.outline(local.transcript.path).ids)
            self._add(
                entry,
                local_id,
                arrival.effects,
                f"{count(max(more, 1), 'more message')}",
                stays=arrival.stays,
            )
            self._add_rows(entry, local_id)
            return
        try:
            arrival.effects += self._rows.edits(entry, local_id, directory)
        except HoldBack as held:
            self._plan.hold(copy_label(entry), str(held))
        kind = "new" if local_id == entry.record.id else f"fork {short(local_id)}"
        self._add(entry, local_id, arrival.effects, f"{kind} in {directory},", stays=arrival.stays)

    def _add_rows(self, entry: LibraryCopy, local_id: str) -> bool:
        session = self._survey.session_by_id[local_id.lower()]
        edits = self._rows.edits(entry, local_id, session.directory)
        self._add(entry, local_id, [*edits], "its row", stays=None)
        return bool(edits)

    def _add(
        self, entry: LibraryCopy, local_id: str, effects: list[Effect], what: str, stays: str | None
    ) -> None:
        if effects:
            about: dict[str, Any] = {"session_id": local_id, "section": "Import", "stays": stays}
            self._plan.add(
                copy_label(entry), effects, detail=f"{what} from {entry.machine}", **about
            )

    def _warn_of_branch(self, entry: LibraryCopy, directory: str) -> None:
        repository, theirs = self._places.repositories.around(directory), entry.record.branch
        if repository and repository.branch and theirs not in (None, "HEAD", repository.branch):
            self._plan.warn(
                f"{copy_label(entry)} was on branch {quoted(theirs)}; "
                f"here, {quoted(repository.branch)} is checked out."
            )
