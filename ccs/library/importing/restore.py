"""Plans `ccs library restore`, which brings back every version that the library has."""

import uuid

from ccs.claude import Survey, message_lines
from ccs.core import About, Plan, Workspace, choose_session, require_idle, survey_to_change
from ccs.library.importing.importer import fork_id, place_of
from ccs.library.importing.incoming import IncomingCopy
from ccs.library.importing.places import Places
from ccs.library.importing.rows import ImportedRows
from ccs.library.library import Library, with_library
from ccs.library.settings import usable_library
from ccs.library.store.interface import LibraryCopy
from ccs.messages import HoldBack, Refusal, problem_of, refuse, short, suggest
from ccs.stored import Seen


def plan_restore(workspace: Workspace, session: str) -> Plan:
    """Plan to bring a session back from the library, with every version that it has there."""
    (settings, library), survey = usable_library(workspace), survey_to_change(workspace)
    chosen = choose_session(with_library(survey, library), session)
    if chosen.id not in library.entries:
        step = suggest("library") + " shows what it has."
        raise refuse("not_found", f"The library has no copy of {chosen.label}.", step)
    require_idle(survey, chosen.id)
    plan = Plan("restore", f"Restore {chosen.label}")
    try:
        Restoration(plan, survey, library, Places(survey, settings.maps)).add(chosen.id)
    except HoldBack as held:
        raise Refusal(held.problem.within(f"{chosen.label} cannot be restored: ")) from None
    if not (plan.groups or plan.held):
        plan.note("This machine has its transcript, and the library has nothing to add to it.")
    return plan.using(settings, library.folder)


class Restoration:
    def __init__(self, plan: Plan, survey: Survey, library: Library, places: Places) -> None:
        self._plan = plan
        self._survey = survey
        self._library = library
        self._places = places
        self._rows = ImportedRows(plan, survey, Seen())

    def add(self, identifier: str, wrong: str = "") -> None:
        """The fullest whole copy under its own id, and any other version as a session beside it.

        Raises Held if a copy is flawed, and nothing else can be brought.
        """
        groups, reasons, brought = len(self._plan.groups), [], set()
        copies = sorted(
            self._library.entries[identifier],
            key=lambda entry: (-entry.record.messages, entry.machine != self._library.machine),
        )
        for entry in copies:
            try:
                brought = self._bring(entry, entry.record.id, f"{wrong}restored")
            except (HoldBack, OSError, ValueError) as error:
                reasons.append(problem_of(error))
            if brought:
                break
        if brought or identifier in self._survey.projects.transcripts:
            self._bring_other_versions(copies, brought)
        if reasons and len(self._plan.groups) == groups:
            raise reasons[0].held()

    def _bring_other_versions(self, copies: list[LibraryCopy], brought: set[int]) -> None:
        """Those that went on separately, or whose text was rewritten on one side."""
        disk, transcripts = self._survey.disk, self._survey.projects.transcripts
        ids = {each for entry in copies for each in _ids_it_can_have(entry)}
        here = (copy.path for each in ids for copy in transcripts.get(each, []))
        at_hand = brought.union(*(message_lines(disk, path) for path in here))
        for entry in copies:
            try:
                path = self._library.store.fetch(entry, entry.record.transcript)
            except HoldBack:
                continue
            try:
                if not message_lines(disk, path) <= at_hand:
                    local_id = _version_id(entry)
                    what = f"another version, restored as session {short(local_id)}"
                    at_hand |= self._bring(entry, local_id, what)
            except (HoldBack, OSError, ValueError) as error:
                self._plan.hold(f"{entry.label} from {entry.machine}", problem_of(error))

    def _bring(self, entry: LibraryCopy, local_id: str, what: str) -> set[int]:
        """Plans what this copy adds to that id's files. Returns the message lines among it."""
        plan, survey, record = self._plan, self._survey, entry.record
        original, local = (survey.session_by_id.get(i.lower()) for i in (record.id, local_id))
        # Its own machine's directory is right even if it is gone: `move --project` follows it.
        own = record.directory if entry.machine == self._library.machine else None
        known = (original and original.directory) or self._places.find(record) or own
        directory = known or place_of(self._places, entry, in_share=False)
        incoming = IncomingCopy(plan, survey, self._library, entry, local_id)
        incoming.bring(directory, restoring=True)
        if incoming.effects:
            with plan.holding(entry.label):
                if not (local and local.rows):
                    incoming.effects += self._rows.edits(entry, local_id, directory)
            detail = f"{what} to {directory} from the library's copy by {entry.machine}"
            about: About = {"session_id": local_id, "stays": incoming.stays, "detail": detail}
            plan.add(entry.label, incoming.effects, **about)
        start, path = incoming.taken_from, self._library.store.path_of(entry, record.transcript)
        return set() if start is None else message_lines(survey.disk, path, start)


def _version_id(entry: LibraryCopy) -> str:
    """Derived from the content, so that restoring twice makes no second session."""
    return str(uuid.uuid5(uuid.UUID(entry.record.id), entry.record.transcript.digest))


def _ids_it_can_have(entry: LibraryCopy) -> tuple[str, ...]:
    return entry.record.id.lower(), fork_id(entry.machine, entry.record.id), _version_id(entry)
