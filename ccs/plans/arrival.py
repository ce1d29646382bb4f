"""The effects that bring one library copy of a session onto this machine."""

from collections.abc import Container

from ccs.claude.outline import Relation
from ccs.claude.settings import DEFAULT_RETENTION_DAYS
from ccs.claude.survey import Survey
from ccs.claude.transcripts import Transcript, filing_stamps
from ccs.library.folder import Entry, Library
from ccs.library.records import File
from ccs.plans.crossing import Held
from ccs.plans.findings import DAY_MS, WARNING_DAYS
from ccs.plans.joining import TURNS_STAY, add_turns
from ccs.plans.library_files import local_path, put
from ccs.plans.plan import IDLE, Plan
from ccs.plans.unlisted import DESKTOP
from journal.records import Copy, Effect


class Arrival:
    def __init__(
        self, plan: Plan, survey: Survey, library: Library, entry: Entry, local_id: str
    ) -> None:
        """`local_id` is the id that it has here: another than the record's only for a fork."""
        self._plan = plan
        self._survey = survey
        self._library = library
        self._entry = entry
        self._local_id = local_id
        self.effects: list[Effect] = []
        self.stays: str | None = None  # why undo will have to leave it

    def verify(self, file: File) -> str:
        """The file's path, once it is known to have arrived whole."""
        if flaw := self._library.flaw(self._entry, file):
            raise Held(flaw)
        return self._entry.path_of(file)

    def bring(self, directory: str, *, fresh: bool = False, leave: Container[str] = ()) -> None:
        """What this machine lacks, less the earlier transcripts to `leave`. `fresh`: mtime now."""
        record = self._entry.record
        forked = self._local_id != record.id
        for file in record.files:
            unwanted = file.owner != record.id and (forked or file.owner.lower() in leave)
            if file.is_transcript and not unwanted:
                self._bring_transcript(file, directory, fresh)

    def _bring_transcript(self, file: File, directory: str, fresh: bool) -> None:
        survey, record = self._survey, self._entry.record
        identifier = self._local_id if file.owner == record.id else file.owner
        copies = survey.projects.transcripts.get(identifier.lower(), [])
        if len(copies) > 1:
            raise Held("it is in two folders here. See `ccs doctor`.")
        if hiding_place := not copies and survey.projects.may_hide(identifier.lower()):
            raise Held(f"it may already be here, in {hiding_place}")
        folder = copies[0].folder if copies else survey.projects.folder_for(directory)
        path = copies[0].path if copies else local_path(survey, file, folder, identifier)
        source = self.verify(file)
        if self._plan.touches(path) or identifier.lower() in survey.live.by_id:
            return
        if not copies:
            self._place(file, source, path, identifier, directory, fresh)
        elif not self._extend(file, source, copies[0], directory):
            return
        self._plan.guards.add(IDLE + identifier.lower())
        for side in record.files:
            if side.owner == file.owner and not side.is_transcript:
                self._bring_side_file(side, local_path(survey, side, folder, identifier))

    def _place(
        self, file: File, source: str, path: str, identifier: str, directory: str, fresh: bool
    ) -> None:
        mtime_ns = (
            self._survey.now * 1_000_000 if fresh or self._expires_soon(file) else file.mtime_ns
        )
        stamps = filing_stamps(self._survey.disk, source, identifier, directory)
        self.effects.append(Copy(path, source, file.size, file.digest, mtime_ns))
        self.effects.append(self._plan.append(path, file.size, stamps, mtime_ns))

    def _extend(self, file: File, source: str, local: Transcript, directory: str) -> bool:
        survey = self._survey
        ours, theirs = survey.outline(local.path), survey.outline(source)
        if ours.relation_of(theirs) is not Relation.AHEAD:
            return False
        directory = survey.afresh(local).facts.directory or directory
        stamps = filing_stamps(survey.disk, source, local.id, directory)
        mtime_ns = max(file.mtime_ns, local.stat.mtime_ns)
        mtime_ns = survey.now * 1_000_000 if self._expires_soon(file) else mtime_ns
        part = range(theirs.end_of(ours), file.size)
        self.effects.append(add_turns(self._plan, survey, local, source, part, stamps, mtime_ns))
        self.stays = TURNS_STAY
        return True

    def _bring_side_file(self, file: File, path: str) -> None:
        source, here = self.verify(file), self._survey.stat(path)
        if here is None or here.mtime_ns < file.mtime_ns:
            try:
                self.effects += put(self._plan, self._survey, source, path, file)
            except Held as held:
                self._plan.note(f"{held}.")

    def _expires_soon(self, file: File) -> bool:
        try:
            kept_for = self._survey.retention_days()
        except (OSError, ValueError):
            kept_for = DEFAULT_RETENTION_DAYS
        age = (self._survey.now - file.mtime_ns // 1_000_000) / DAY_MS
        return self._entry.record.entrypoint != DESKTOP and age > kept_for - WARNING_DAYS
