"""Copies this machine's sessions into its own folder of the library."""

import os
from collections.abc import Callable
from typing import Any

from ccs.claude import Session, Survey
from ccs.core import Plan
from ccs.library.files import Belonging, belongings, put
from ccs.library.git import Repositories
from ccs.library.store.format1 import Library, LibraryCopy
from ccs.library.store.records import (
    MACHINE_NAME,
    RECORD_NAME,
    File,
    MachineFile,
    Record,
    is_safe,
    parse_record,
)
from ccs.messages import HoldBack, short, why
from ccs.sidebars.row_fields import for_other_machine
from ccs.sidebars.row_rules import latest_first, read_allowed
from journal import Copy, Effect, codec

# Other machines trust "open here" for ten minutes, so it is renewed well within that.
_RENEW_LIVE_MS = 4 * 60_000


class Publisher:
    def __init__(
        self,
        plan: Plan,
        survey: Survey,
        library: Library,
        machine_id: str,
        is_excluded: Callable[[Session], bool],
    ) -> None:
        self._plan = plan
        self._survey = survey
        self._library = library
        self._machine_id = machine_id
        self._is_excluded = is_excluded
        self._repositories = Repositories(survey.disk)

    def claim_name(self) -> None:
        """So that another machine with the same name notices."""
        path = os.path.join(self._library.own_folder, MACHINE_NAME)
        current, data = self._survey.read(path), codec.encode(MachineFile(self._machine_id), 2)
        effect = self._plan.replace(current, data) if current else self._plan.create(path, data)
        self._plan.add(
            f"Machine {self._library.machine}",
            [effect],
            detail="takes this name",
            stays="This machine keeps its name in the library.",
        )

    def publish(self, session: Session) -> None:
        try:
            self._publish(session)
        except HoldBack as held:
            self._plan.hold(session.label, f"not published: {held}")
        except (OSError, ValueError) as error:
            place = getattr(error, "filename", None) or "a file"
            self._plan.hold(session.label, f"not published: {place} cannot be read ({why(error)})")

    def _publish(self, session: Session) -> None:
        assert session.transcript
        plan, old = self._plan, self._library.own_entry(session.id)
        if len(session.copies) > 1:
            raise HoldBack("it is in two folders. See `ccs doctor`.")
        folder = os.path.join(self._library.own_folder, session.transcript.id)
        if "newer ccs" in self._library.problems.get(folder, ""):
            raise HoldBack("a newer ccs wrote its copy in the library. Update ccs.")
        files = self._intact_files(old) if old else {}
        mine = filter(self._can_travel, belongings(self._survey, session, self._is_excluded))
        changed = [each for each in mine if not _is_published(each, files.get(each.relative))]
        whole = old and not changed and len(files) == len(old.record.files)
        if old and whole and self._is_current(session, old.record):
            plan.skipped["already_published"] += 1
            return
        effects: list[Effect] = []
        for relative, path, stat in changed:
            digest = self._survey.digest(path, stat.size) or ""
            file = File(relative, stat.size, digest, stat.mtime_ns)
            target = os.path.join(folder, *relative.split("/"))
            if self._survey.disk.resolve(target) != target:
                raise HoldBack(f"{target} leads through a link, which the library never follows")
            try:
                effects += put(plan, self._survey, path, target, file)
                files[relative] = file
            except HoldBack as held:
                if file.is_transcript and file.owner == session.transcript.id:
                    restore = f"`ccs library restore {short(session.id)} --apply`"
                    raise HoldBack(
                        f"{held}. Before that, {restore} makes it a session here"
                    ) from None
                if file.is_transcript:
                    raise
                plan.hold(session.label, f"one of its files is not published: {held}")
        data = codec.encode(self._record(session, list(files.values()), old))
        try:
            parse_record(data, session.transcript.id)
        except ValueError as error:
            raise HoldBack(f"other machines would pass its record over, because {error}") from None
        path = os.path.join(folder, RECORD_NAME)
        current = self._survey.read(path)
        if current is None or current.data != data:
            effects.append(plan.replace(current, data) if current else plan.create(path, data))
        if effects:
            replaces = old is not None or any(isinstance(e, Copy) and e.replaces for e in effects)
            stays = "A library copy that was brought up to date stays so." if replaces else None
            about: dict[str, Any] = {
                "session_id": session.transcript_id,
                "section": "Publish",
                "stays": stays,
            }
            plan.add(session.label, effects, detail="update" if old else "new", **about)

    def _can_travel(self, belonging: Belonging) -> bool:
        safe = is_safe(belonging.relative)
        if not safe and not belonging.relative.endswith(".desktop-released.json"):
            self._plan.note(
                f"Not every system allows this name, so it stays here: {belonging.path}"
            )
        return safe

    def _intact_files(self, entry: LibraryCopy) -> dict[str, File]:
        """A record may name no side file without its transcript."""
        there = [file for file in entry.record.files if self._is_there(entry, file)]
        owners = {file.owner for file in there if file.is_transcript}
        return {file.path: file for file in there if file.owner in owners}

    def _is_there(self, entry: LibraryCopy, file: File) -> bool:
        found = self._survey.stat(entry.path_of(file))
        return found is not None and found.size == file.size

    def _is_current(self, session: Session, record: Record) -> bool:
        row = min(session.rows, key=latest_first, default=None)
        if session.id in self._survey.live.by_id:
            fresh = self._survey.now - (record.live_at or 0) < _RENEW_LIVE_MS
        else:
            fresh = record.live_at is None
        return fresh and record.row_mtime_ns == (row.stat.mtime_ns if row else 0)

    def _record(self, session: Session, files: list[File], old: LibraryCopy | None) -> Record:
        assert session.transcript
        survey, transcript = self._survey, session.transcript
        row = min(session.rows, key=latest_first, default=None)
        main = next(file for file in files if file.path == f"{transcript.id}.jsonl")
        if old and old.record.transcript.digest == main.digest:
            messages = old.record.messages
        else:
            messages = len(survey.outline(transcript.path, main.size).ids)
        return Record(
            transcript.id,
            self._machine_id,
            session.directory,
            survey.locations.home,
            session.title,
            transcript.facts.entrypoint,
            transcript.facts.branch,
            self._repositories.describe(session.directory) if session.directory else None,
            for_other_machine(read_allowed(survey, row)) if row else None,
            row.stat.mtime_ns if row else 0,
            session.last_activity,
            survey.now if session.id in survey.live.by_id else None,
            messages,
            sorted(files, key=lambda file: file.path),
        )


def _is_published(belonging: Belonging, file: File | None) -> bool:
    stat = belonging.stat
    return file is not None and (file.size, file.mtime_ns) == (stat.size, stat.mtime_ns)
