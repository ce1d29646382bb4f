from collections.abc import Container

from ccs.claude.profile import DEFAULT_RETENTION_DAYS, WARNING_DAYS
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import DESKTOP, Transcript
from ccs.claude.transcript.outline import Outline, Relation
from ccs.claude.transcript.stamps import filing_stamps
from ccs.core.joining import TURNS_STAY, add_turns
from ccs.core.plan import IDLE, Plan
from ccs.library.files import local_path, put
from ccs.library.library import Library
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import File
from ccs.messages import DAY_MS, SEE_DOCTOR, HoldBack
from journal import Copy, Effect


class IncomingCopy:
    """Gathers the effects that bring one library copy of a session onto this machine."""

    def __init__(
        self, plan: Plan, survey: Survey, library: Library, copy: LibraryCopy, local_id: str
    ) -> None:
        """`local_id` is its id here, which differs from the record's for a fork or a version."""
        self._plan, self._survey, self._library = plan, survey, library
        self._copy, self._local_id = copy, local_id
        self.effects: list[Effect] = []
        self.stays: str | None = None  # why undo will have to leave it
        self.taken_from: int | None = None  # where in its transcript the lines to bring start

    def bring(self, directory: str, *, restoring: bool = False, leave: Container[str] = ()) -> None:
        """Gather what this machine lacks of the copy, except the earlier transcripts in `leave`."""
        # With `restoring`, a transcript gets a fresh mtime, and any missing side file comes too.
        record = self._copy.record
        forked = self._local_id != record.id
        for file in record.files:
            unwanted = file.owner != record.id and (forked or file.owner.lower() in leave)
            if file.is_transcript and not unwanted:
                self._bring_transcript(file, directory, restoring)

    def _bring_transcript(self, file: File, directory: str, restoring: bool) -> None:
        survey, record = self._survey, self._copy.record
        identifier = self._local_id if file.owner == record.id else file.owner
        copies = survey.projects.transcripts.get(identifier.lower(), [])
        if len(copies) > 1:
            raise HoldBack("conflict", "it is in two folders here.", SEE_DOCTOR)
        if hiding_place := not copies and survey.projects.hiding_place(identifier.lower()):
            raise HoldBack("unreadable", f"it may already be here, in {hiding_place}")
        folder = copies[0].folder if copies else survey.projects.folder_for(directory)
        path = copies[0].path if copies else local_path(survey, file, folder, identifier)
        source = self._library.store.fetch(self._copy, file)
        if self._plan.touches(path) or identifier.lower() in survey.live.by_id:
            return
        start: int | None = 0
        if copies:
            start = self._extend(file, source, copies[0], directory)
        else:
            self._place(file, source, path, identifier, directory, restoring)
        if file.owner == record.id:
            self.taken_from = start
        if start is None and not restoring:
            return
        self._plan.guards.add(IDLE + identifier.lower())
        for side in (f for f in record.files if f.owner == file.owner and not f.is_transcript):
            target = local_path(survey, side, folder, identifier)
            if not (self._plan.touches(target) or (start is None and survey.stat(target))):
                self._bring_side_file(side, target)

    def _place(
        self, file: File, source: str, path: str, identifier: str, directory: str, fresh: bool
    ) -> None:
        mtime_ns = (
            self._survey.now * 1_000_000 if fresh or self._expires_soon(file) else file.mtime_ns
        )
        stamps = filing_stamps(self._survey.disk, source, identifier, directory)
        self.effects.append(Copy(path, source, file.size, file.digest, mtime_ns))
        self.effects.append(self._plan.append(path, file.size, stamps, mtime_ns))

    def _extend(self, file: File, source: str, local: Transcript, directory: str) -> int | None:
        """Append what `source` has beyond `local`. Returns that part's offset, or None."""
        survey = self._survey
        ours, theirs = Outline(survey.disk, local.path), Outline(survey.disk, source)
        if ours.relation_of(theirs) is not Relation.AHEAD:
            return None
        directory = survey.reread(local).facts.directory or directory
        stamps = filing_stamps(survey.disk, source, local.id, directory)
        mtime_ns = max(file.mtime_ns, local.stat.mtime_ns)
        mtime_ns = survey.now * 1_000_000 if self._expires_soon(file) else mtime_ns
        part = range(theirs.end_of(ours), file.size)
        self.effects.append(add_turns(self._plan, survey, local, source, part, stamps, mtime_ns))
        self.stays = TURNS_STAY
        return part.start

    def _bring_side_file(self, file: File, path: str) -> None:
        source, here = self._library.store.fetch(self._copy, file), self._survey.stat(path)
        if here is None or here.mtime_ns < file.mtime_ns:
            try:
                self.effects += put(self._plan, self._survey, source, path, file)
            except HoldBack as held:
                self._plan.note(str(held))

    def _expires_soon(self, file: File) -> bool:
        try:
            kept_for = self._survey.profile.retention_days(self._survey.disk)
        except (OSError, ValueError):
            kept_for = DEFAULT_RETENTION_DAYS
        age = (self._survey.now - file.mtime_ns // 1_000_000) / DAY_MS
        return self._copy.record.entrypoint != DESKTOP and age > kept_for - WARNING_DAYS
