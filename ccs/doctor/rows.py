"""Rows that are damaged or listed twice, each mended from the best source there is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from msgspec import structs

from ccs.claude.desktop.rows import Row, RowFacts, as_utf8, read_row_facts, row_id_of
from ccs.claude.desktop.sidebars import Sidebar
from ccs.claude.desktop.worktrees import lease_holder
from ccs.claude.documents import Document
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.doctor.findings import Checkup, Diagnosis, Mending
from ccs.messages import REPAIR, HoldBack, Problem, problem_of, quoted, short, suggest
from ccs.sidebars.row_fields import fields_from_transcript
from ccs.sidebars.row_rules import bytes_for_other_sidebar, latest_first, read_to_change
from journal import Effect, codec


class _Source(NamedTuple):
    data: bytes
    mtime_ns: int
    origin: str


def check_damage(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find rows that the app cannot read or save, or that name no transcript."""
    for row in (row for each in checkup.survey.sidebars for row in (*each.rows, *each.drafts)):
        lost = has_lost_pointer(checkup.survey, row) and "it names no transcript"
        if wrong := row.untouchable or row.facts.damage or lost:
            by_hand = "Make it one ordinary, readable file, or move it out of that folder."
            fix = by_hand if row.untouchable else REPAIR
            yield Diagnosis("damaged_row", "problem", f"{row.path}: {wrong}.", fix, row.path)


def check_listed_twice(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find conversations that one sidebar has several rows for."""
    for sidebar in checkup.survey.sidebars:
        for twins in sidebar.listed_twice:
            ids, opens = " and ".join(short(row.id) for row in twins), twins[0].facts.opens
            message = f"{twins[0].label} is listed {len(twins)} times in {sidebar.name}: {ids}."
            yield Diagnosis("listed_twice", "problem", message, REPAIR, sidebar.path, opens)


def mend(mending: Mending) -> None:
    """Restore damaged rows, and keep one of each set that opens the same conversation."""
    for sidebar in mending.sidebars:
        if sidebar.unwritable:
            message = f"ccs cannot mend this sidebar: {sidebar.unwritable}"
            mending.plan.hold(sidebar.path, Problem("unwritable", message))
        else:
            _RowRepair(mending, sidebar).mend_all()


class _RowRepair:
    def __init__(self, mending: Mending, sidebar: Sidebar) -> None:
        self._plan, self._survey, self._sidebar = mending.plan, mending.survey, sidebar
        self._destination = mending.destinations[sidebar]
        self._unlisted = mending.unlisted
        self._saved = partial(mending.snapshots.rows_for, mending.survey, sidebar)
        self._opened = {row.facts.opens for row in sidebar.rows if row.healthy} - {None}

    def mend_all(self) -> None:
        for draft in self._sidebar.drafts:
            with self._holding(draft.path):
                self._restore(draft.path.removesuffix(".tmp"), None, str(draft.facts.damage))
        for row in self._sidebar.rows:
            with self._holding(row.path):
                if row.untouchable:
                    raise HoldBack("unwritable", row.untouchable)
                if row.facts.damage:
                    self._restore(row.path, row, row.facts.damage)
                elif has_lost_pointer(self._survey, row):
                    self._restore_pointer(row)
        for twins in self._sidebar.listed_twice:
            keeper, *others = sorted(twins, key=_most_cared_for_first)
            for row in others:
                with self._holding(row.path):
                    effect = self._plan.remove(read_to_change(self._survey, row)[0])
                    stays = f"{short(keeper.id)} {quoted(keeper.facts.title)}"
                    detail = f"listed twice; this row goes to the journal, and {stays} stays"
                    self._add(row.facts, row.id, [effect], detail)

    @contextmanager
    def _holding(self, path: str) -> Iterator[None]:
        try:
            yield
        except (HoldBack, OSError, ValueError) as error:
            self._plan.hold(path, problem_of(error).within("ccs cannot mend it: "))

    def _add(self, facts: RowFacts, identifier: str, effects: list[Effect], detail: str) -> None:
        if not any(self._plan.touches(effect.path) for effect in effects):
            label = f"{short(facts.opens or identifier)} {quoted(facts.title)}"
            detail = f"in {self._sidebar.name}, {detail}"
            self._plan.add(label, effects, session_id=facts.opens, detail=detail)

    def _restore(self, path: str, row: Row | None, wrong: str) -> None:
        identifier = row_id_of(os.path.basename(path)) or ""
        current, draft = self._survey.read(path), self._survey.read(path + ".tmp")
        source = next(self._sources(identifier, row, current, draft), None)
        facts = read_row_facts(source.data, identifier) if source else RowFacts()
        # Left there, the app would put the draft in the mended row's place.
        effects: list[Effect] = [self._plan.remove(draft)] if draft else []
        deleted = self._survey.deleted_in(self._sidebar, identifier, facts.opens)
        if deleted or facts.opens in self._opened:
            reason = "the session was deleted" if deleted else "another row opens the session"
            effects += [self._plan.remove(current)] if current else []
            effects += self._keep_deleted(identifier, facts.opens)
            self._add(facts, identifier, effects, f"{wrong}; {reason}, so it goes to the journal")
            return
        if source is None:
            message = f"{wrong}, and nothing says which conversation it opened."
            step = "The app ignores it; move it out of that folder to silence this."
            raise HoldBack("damaged", message, step)
        if current:
            effects.append(self._plan.replace(current, source.data, source.mtime_ns))
        else:
            effects.append(self._plan.create(path, source.data, source.mtime_ns))
        self._add(facts, identifier, effects, f"{wrong}; restored from {source.origin}")
        self._claim(identifier, facts.opens)

    def _keep_deleted(self, identifier: str, transcript_id: str | None) -> list[Effect]:
        """Mark the transcript as deleted too: without the row, its marker names no session."""
        markers = self._sidebar.markers
        if not transcript_id or transcript_id in markers or transcript_id in self._opened:
            return []
        marker = self._survey.read(markers[identifier]) if identifier in markers else None
        path = os.path.join(self._sidebar.path, f"deleted_{transcript_id}")
        return [self._plan.create(path, marker.data)] if marker else []

    def _claim(self, identifier: str, transcript_id: str | None) -> None:
        self._destination.will_list(identifier, transcript_id)
        self._opened |= {transcript_id} - {None}

    def _sources(
        self, identifier: str, row: Row | None, current: Document | None, draft: Document | None
    ) -> Iterator[_Source]:
        """Yield the bytes that could restore this row, the most trustworthy first."""
        survey = self._survey
        if row and current and row.facts.misencoded:
            yield _Source(as_utf8(current.data), current.stat.mtime_ns, "the row itself")
        saved = None
        if draft and read_row_facts(draft.data, identifier).damage is None:
            saved = _Source(draft.data, draft.stat.mtime_ns, "its .json.tmp")
        if saved and row is None:
            yield saved
        for twin in sorted(survey.rows_by_id.get(identifier, []), key=latest_first):
            if twin.healthy and twin.facts.opens and not twin.facts.remote:
                with suppress(HoldBack):
                    origin = f"its copy in {survey.sidebar_of(twin).name}"
                    yield _Source(bytes_for_other_sidebar(survey, twin), twin.stat.mtime_ns, origin)
        if saved:
            yield saved
        for old in self._saved(identifier):
            if old.id == identifier and old.opens:
                yield _Source(old.data, old.mtime_ns, old.origin)
        for session in self._transcripts_of(identifier, row):
            if session.transcript and session.directory:
                data = codec.encode(
                    fields_from_transcript(survey.reread(session.transcript), identifier)
                )
                origin = "its transcript, which knows no sidebar title, star or archive state"
                yield _Source(data, session.transcript.last_activity * 1_000_000, origin)

    def _transcripts_of(self, identifier: str, row: Row | None) -> Iterator[Session]:
        for name in (row.facts.opens if row else None, identifier):
            if session := self._survey.session_by_id.get(name or ""):
                yield session
        for session in sorted(self._unlisted, key=lambda session: -session.last_activity):
            if (
                lease_holder(self._survey.disk, self._sidebar.data_dir, session.directory or "")
                == identifier
            ):
                yield session

    def _restore_pointer(self, row: Row) -> None:
        document, fields = read_to_change(self._survey, row)
        for transcript_id, origin in self._pointers(row):
            session = self._survey.session_by_id.get(transcript_id)
            if session and session.transcript and session.id not in self._opened:
                fields["cliSessionId"] = session.transcript.id
                fields.pop("transcriptUnavailable", None)
                edit = self._plan.replace(document, codec.encode(fields), document.stat.mtime_ns)
                facts = structs.replace(row.facts, opens=session.id)
                self._add(facts, row.id, [edit], f"it names no transcript; {origin}")
                self._claim(row.id, session.id)
                return
        candidates = [transcript.id.lower() for transcript in self._survey.begun_with(row)]
        for candidate in candidates:
            self._destination.reserve(candidate)
        fit = f"these fit it: {', '.join(map(short, candidates))}" if candidates else "none fits it"
        repoint = suggest("repoint", short(row.id), "ID", store=self._sidebar.name)
        message = f"{row.label} names no transcript, and {fit}."
        raise HoldBack("ambiguous", message, "Choose one with " + repoint + ".")

    def _pointers(self, row: Row) -> Iterator[tuple[str, str]]:
        """Yield the transcript ids that the row may have opened, with why, the likeliest first."""
        survey = self._survey
        for twin in sorted(survey.rows_by_id[row.id], key=latest_first):
            if twin.healthy and twin.facts.opens:
                yield twin.facts.opens, f"restored from its copy in {survey.sidebar_of(twin).name}"
        for old in self._saved(row.id):
            if old.id == row.id and old.opens:
                yield old.opens, f"restored from {old.origin}"
        earlier = filter(None, map(survey.session_by_id.get, row.facts.lineage))
        for session in sorted(earlier, key=lambda session: -session.last_activity):
            yield session.id, "restored from its lineage"
        matches = survey.begun_with(row)
        rivals = (r for r in self._sidebar.rows if r is not row and r.healthy and not r.facts.opens)
        if len(matches) == 1 and not any(matches[0] in survey.begun_with(each) for each in rivals):
            yield matches[0].id.lower(), "a guess: only this one began then, in that directory"


def _most_cared_for_first(row: Row) -> tuple[object, ...]:
    facts = row.facts
    return not facts.starred, facts.archived, facts.title_source != "user", *latest_first(row)


def has_lost_pointer(survey: Survey, row: Row) -> bool:
    """Whether a row names no transcript but shows signs of having had one, unlike a new row."""
    facts = row.facts
    if not row.healthy or facts.opens or facts.remote:
        return False
    known = [*(twin.facts.opens for twin in survey.rows_by_id[row.id]), *facts.lineage]
    found = any(each in survey.projects.transcripts for each in known)
    return found or bool(survey.begun_with(row))
