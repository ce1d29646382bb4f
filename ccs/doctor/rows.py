"""Mends one sidebar's rows, each from the best source there is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from msgspec import structs

from ccs.claude import Document, Row, RowFacts, Session, as_utf8, read_row_facts, row_id_of
from ccs.core import Plan
from ccs.doctor.findings import has_lost_pointer
from ccs.messages import HoldBack, quoted, short, why
from ccs.sidebars.mirror.snapshots import rows_from_snapshots
from ccs.sidebars.row_fields import fields_from_transcript
from ccs.sidebars.row_rules import (
    Destination,
    bytes_for_other_sidebar,
    label_of,
    latest_first,
    read_to_change,
)
from journal import Effect, codec


class Source(NamedTuple):
    data: bytes
    mtime_ns: int
    origin: str


class RowRepair:
    def __init__(self, plan: Plan, destination: Destination, unlisted: list[Session]) -> None:
        self._plan = plan
        self._destination = destination
        self._survey = destination.survey
        self._sidebar = destination.sidebar
        self._unlisted = unlisted
        self._opened = {row.facts.opens for row in self._sidebar.rows if row.healthy} - {None}

    def mend_all(self) -> None:
        for draft in self._sidebar.drafts:
            with self._holding(draft.path):
                self._restore(draft.path.removesuffix(".tmp"), None, str(draft.facts.damage))
        for row in self._sidebar.rows:
            with self._holding(row.path):
                if row.untouchable:
                    raise HoldBack(row.untouchable)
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
            self._plan.hold(path, f"ccs cannot mend it: {why(error)}")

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
            raise HoldBack(
                f"{wrong}, and nothing says which conversation it opened. The app ignores it; "
                "move it out of that folder to silence this."
            )
        if current:
            effects.append(self._plan.replace(current, source.data, source.mtime_ns))
        else:
            effects.append(self._plan.create(path, source.data, source.mtime_ns))
        self._add(facts, identifier, effects, f"{wrong}; restored from {source.origin}")
        self._claim(identifier, facts.opens)

    def _keep_deleted(self, identifier: str, transcript_id: str | None) -> list[Effect]:
        """Without its row, a marker under the row's id no longer says which session was deleted."""
        markers = self._sidebar.markers
        if not transcript_id or transcript_id in markers or transcript_id in self._opened:
            return []
        marker = self._survey.read(markers[identifier]) if identifier in markers else None
        path = os.path.join(self._sidebar.path, f"deleted_{transcript_id}")
        return [self._plan.create(path, marker.data)] if marker else []

    def _claim(self, identifier: str, transcript_id: str | None) -> None:
        self._destination.expect(identifier, transcript_id)
        self._opened |= {transcript_id} - {None}

    def _sources(
        self, identifier: str, row: Row | None, current: Document | None, draft: Document | None
    ) -> Iterator[Source]:
        """Best first."""
        survey = self._survey
        if row and current and row.facts.misencoded:
            yield Source(as_utf8(current.data), current.stat.mtime_ns, "the row itself")
        saved = None
        if draft and read_row_facts(draft.data, identifier).damage is None:
            saved = Source(draft.data, draft.stat.mtime_ns, "its .json.tmp")
        if saved and row is None:
            yield saved
        for twin in sorted(survey.rows_by_id.get(identifier, []), key=latest_first):
            if twin.healthy and twin.facts.opens and not twin.facts.remote:
                with suppress(HoldBack):
                    origin = f"its copy in {survey.sidebar_of(twin).name}"
                    yield Source(bytes_for_other_sidebar(survey, twin), twin.stat.mtime_ns, origin)
        if saved:
            yield saved
        for old in rows_from_snapshots(survey, self._sidebar, identifier):
            if old.id == identifier and old.opens:
                yield Source(old.data, old.mtime_ns, old.origin)
        for session in self._transcripts_of(identifier, row):
            if session.transcript and session.directory:
                data = codec.encode(
                    fields_from_transcript(survey.afresh(session.transcript), identifier)
                )
                origin = "its transcript, which knows no sidebar title, star or archive state"
                yield Source(data, session.transcript.last_activity * 1_000_000, origin)

    def _transcripts_of(self, identifier: str, row: Row | None) -> Iterator[Session]:
        for name in (row.facts.opens if row else None, identifier):
            if session := self._survey.session_by_id.get(name or ""):
                yield session
        for session in sorted(self._unlisted, key=lambda session: -session.last_activity):
            if self._survey.lease_holder(self._sidebar, session.directory or "") == identifier:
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
        raise HoldBack(
            f"{label_of(row)} names no transcript, and {fit}. Choose one with "
            f"`ccs repoint --only {short(row.id)} --to ID --store {self._sidebar.name}`."
        )

    def _pointers(self, row: Row) -> Iterator[tuple[str, str]]:
        """Best first."""
        survey = self._survey
        for twin in sorted(survey.rows_by_id[row.id], key=latest_first):
            if twin.healthy and twin.facts.opens:
                yield twin.facts.opens, f"restored from its copy in {survey.sidebar_of(twin).name}"
        for old in rows_from_snapshots(survey, self._sidebar, row.id):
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
