import uuid

from ccs.claude.survey import Survey
from ccs.claude.transcript.outline import message_lines
from ccs.core.choosing import choose_session
from ccs.core.guards import require_idle, survey_to_change
from ccs.core.plan import About, Plan
from ccs.core.workspace import Workspace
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
    if chosen.id not in library.by_session:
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
    """Plans to bring sessions back from the library, in every version that it has."""

    def __init__(self, plan: Plan, survey: Survey, library: Library, places: Places) -> None:
        self._plan, self._survey, self._library = plan, survey, library
        self._places = places
        self._rows = ImportedRows(plan, survey, Seen())

    def add(self, identifier: str, wrong: str = "") -> None:
        """Restore the fullest whole copy under its own id, and other versions as new sessions."""
        # Raises HoldBack if a copy is flawed, and nothing else can be brought.
        groups, reasons, brought = len(self._plan.groups), [], set()
        copies = sorted(
            self._library.by_session[identifier],
            key=lambda copy: (-copy.record.messages, copy.machine != self._library.machine),
        )
        for copy in copies:
            try:
                brought = self._bring(copy, copy.record.id, f"{wrong}restored")
            except (HoldBack, OSError, ValueError) as error:
                reasons.append(problem_of(error))
            if brought:
                break
        if brought or identifier in self._survey.projects.transcripts:
            self._bring_other_versions(copies, brought)
        if reasons and len(self._plan.groups) == groups:
            raise reasons[0].held()

    def _bring_other_versions(self, copies: list[LibraryCopy], brought: set[int]) -> None:
        """Restore, under new ids, the copies that went on separately or had text rewritten."""
        disk, transcripts = self._survey.disk, self._survey.projects.transcripts
        ids = {each for shared in copies for each in _ids_it_can_have(shared)}
        here = (copy.path for each in ids for copy in transcripts.get(each, []))
        at_hand = brought.union(*(message_lines(disk, path) for path in here))
        for shared in copies:
            try:
                path = self._library.store.fetch(shared, shared.record.transcript)
            except HoldBack:
                continue
            try:
                if not message_lines(disk, path) <= at_hand:
                    local_id = _version_id(shared)
                    what = f"another version, restored as session {short(local_id)}"
                    at_hand |= self._bring(shared, local_id, what)
            except (HoldBack, OSError, ValueError) as error:
                self._plan.hold(f"{shared.label} from {shared.machine}", problem_of(error))

    def _bring(self, copy: LibraryCopy, local_id: str, what: str) -> set[int]:
        """Plan what a copy adds to the session `local_id`. Returns hashes of the added messages."""
        plan, survey, record = self._plan, self._survey, copy.record
        original, local = (survey.session_by_id.get(i.lower()) for i in (record.id, local_id))
        # Its own machine's directory is right even if it is gone: `move --project` follows it.
        own = record.directory if copy.machine == self._library.machine else None
        known = (original and original.directory) or self._places.find(record) or own
        directory = known or place_of(self._places, copy, in_share=False)
        incoming = IncomingCopy(plan, survey, self._library, copy, local_id)
        incoming.bring(directory, restoring=True)
        if incoming.effects:
            with plan.holding(copy.label):
                if not (local and local.rows):
                    incoming.effects += self._rows.edits(copy, local_id, directory)
            detail = f"{what} to {directory} from the library's copy by {copy.machine}"
            about: About = {"session_id": local_id, "stays": incoming.stays, "detail": detail}
            plan.add(copy.label, incoming.effects, **about)
        start, path = incoming.taken_from, self._library.store.path_of(copy, record.transcript)
        return set() if start is None else message_lines(survey.disk, path, start)


def _version_id(copy: LibraryCopy) -> str:
    """A session id derived from a copy's content, so that restoring twice makes only one."""
    return str(uuid.uuid5(uuid.UUID(copy.record.id), copy.record.transcript.digest))


def _ids_it_can_have(copy: LibraryCopy) -> tuple[str, ...]:
    return copy.record.id.lower(), fork_id(copy.machine, copy.record.id), _version_id(copy)
