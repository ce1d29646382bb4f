import os

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.outline import Outline
from ccs.core.plan import About, Plan
from ccs.library.files import LocalFile, files_of, put
from ccs.library.git import Repositories
from ccs.library.library import Library
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import MACHINE_NAME, File, MachineFile, Record, is_safe
from ccs.library.writing import folder_for_copy, put_record, target_for
from ccs.messages import SEE_DOCTOR, HoldBack, cannot_read, short, suggest
from ccs.sidebars.row_fields import for_other_machine
from ccs.sidebars.row_rules import latest_first, read_allowed
from ccs.stored import Settings
from journal import Copy, Effect, codec

# Other machines trust "open here" for ten minutes, so it is renewed well within that.
_RENEW_LIVE_MS = 4 * 60_000


class Publisher:
    """Copies this machine's sessions into its own folder of the library."""

    def __init__(self, plan: Plan, survey: Survey, library: Library, settings: Settings) -> None:
        self._plan, self._survey, self._library = plan, survey, library
        self._machine_id = settings.machine_id
        self._settings = settings
        self._repositories = Repositories(survey.disk)

    def claim_name(self) -> None:
        """Plan to write this machine's id under its name, so that another of that name notices."""
        path = os.path.join(self._library.own_folder, MACHINE_NAME)
        current, data = self._survey.read(path), codec.encode(MachineFile(self._machine_id), 2)
        effect = self._plan.write(path, current, data)
        stays, label = (
            "This machine keeps its name in the library.",
            f"Machine {self._library.machine}",
        )
        self._plan.add(label, [effect], detail="takes this name", stays=stays)

    def publish(self, session: Session) -> None:
        """Plan to bring this machine's copy of a session up to date, or hold it."""
        with self._plan.holding(session.label, "not published: "):
            try:
                self._publish(session)
            except (OSError, ValueError) as error:
                raise HoldBack("unreadable", cannot_read(None, error)) from None

    def _publish(self, session: Session) -> None:
        assert session.transcript
        plan, old = self._plan, self._library.own_copy(session.id)
        if len(session.copies) > 1:
            raise HoldBack("conflict", "it is in two folders.", SEE_DOCTOR)
        folder = folder_for_copy(self._library, session.transcript.id)
        files = self._intact_files(old) if old else {}
        mine = filter(self._can_travel, files_of(self._survey, session, self._settings))
        changed = [each for each in mine if not _is_published(each, files.get(each.relative))]
        whole = old and not changed and len(files) == len(old.record.files)
        if old and whole and self._is_current(session, old.record):
            plan.skipped["already_published"] += 1
            return
        effects: list[Effect] = []
        for relative, path, stat in changed:
            digest = self._survey.digest(path, stat.size) or ""
            file = File(relative, stat.size, digest, stat.mtime_ns)
            target = target_for(self._survey, folder, file)
            try:
                effects += put(plan, self._survey, path, target, file)
                files[relative] = file
            except HoldBack as held:
                if file.is_transcript and file.owner == session.transcript.id:
                    restore = suggest("library restore", short(session.id), apply=True)
                    step = "Before that, " + restore + " makes it a session here"
                    raise held.problem.within("", "", step).held() from None
                if file.is_transcript:
                    raise
                plan.hold(session.label, held.problem.within("one of its files is not published: "))
        record = self._record(session, list(files.values()), old)
        effects += put_record(plan, self._survey, folder, record)
        if effects:
            replaces = old is not None or any(isinstance(e, Copy) and e.replaces for e in effects)
            stays = "A library copy that was brought up to date stays so." if replaces else None
            about: About = {"session_id": session.transcript_id, "section": "Publish"}
            about |= {"stays": stays, "detail": "update" if old else "new"}
            plan.add(session.label, effects, **about)

    def _can_travel(self, local: LocalFile) -> bool:
        kind, safe = File(local.relative, 0, "", 0).belonging, is_safe(local.relative)
        if not safe and kind and kind.shared:
            self._plan.note(f"Not every system allows this name, so it stays here: {local.path}")
        return safe

    def _intact_files(self, copy: LibraryCopy) -> dict[str, File]:
        """The copy's files that are there at full size, less side files with no transcript."""
        there = [file for file in copy.record.files if self._is_there(copy, file)]
        owners = {file.owner for file in there if file.is_transcript}
        return {file.path: file for file in there if file.owner in owners}

    def _is_there(self, copy: LibraryCopy, file: File) -> bool:
        found = self._survey.stat(self._library.store.path_of(copy, file))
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
            messages = len(Outline(survey.disk, transcript.path, main.size).ids)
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


def _is_published(local: LocalFile, file: File | None) -> bool:
    stat = local.stat
    return file is not None and (file.size, file.mtime_ns) == (stat.size, stat.mtime_ns)
