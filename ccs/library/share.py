"""Plans `ccs share`: publishes this machine's sessions and imports those of others."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ccs.claude import paths
from ccs.claude.profile import COWORK, WINDOWS
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_session, matching
from ccs.core.guards import objection, survey_to_change
from ccs.core.plan import APP_CLOSED, Plan, about_of
from ccs.core.workspace import Workspace
from ccs.library import consent
from ccs.library.files import is_excluded
from ccs.library.importing.importer import Importer
from ccs.library.importing.places import Places, as_recorded, parse_map
from ccs.library.importing.sides_seen import SidesSeen, seen_key
from ccs.library.keys import require_key
from ccs.library.library import Library, library_folder, plain_copies_warning, with_library
from ccs.library.publishing.growth import Depth
from ccs.library.publishing.packer import Packer
from ccs.library.publishing.sessions import Publisher
from ccs.library.settings import agree_to_cloud, cloud_warning, consent_reminder, usable_library
from ccs.library.store.interface import LibraryCopy
from ccs.library.uncopied import note_uncopied
from ccs.messages import DAY_MS, SEE_LIST, count, quoted, refuse, suggest
from ccs.stored import Seen, Settings
from journal import Pack

DEFAULT_DAYS = 14


class ShareOptions(NamedTuple):
    """Which library `plan_share` uses and what it shares. `yes` agrees to a synced folder."""

    dir: str | None = None
    machine: str | None = None
    days: float = DEFAULT_DAYS
    only: str | None = None
    publish_only: bool = False
    map: Sequence[str] = ()  # each OLD=NEW
    fork: Sequence[str] = ()
    yes: bool = False


def plan_share(workspace: Workspace, options: ShareOptions | None = None) -> Plan:
    """Plan to import other machines' sessions from the library, and to publish this one's."""
    options = options or ShareOptions()
    settings, library = usable_library(workspace, options.dir, options.machine)
    require_key(library)
    waiting = consent.unagreed(workspace.disk, workspace.locations, settings, library.folder)
    waiting = [each for each in waiting if not each.is_read_only]
    also = consent.also_covers(waiting)
    warning = cloud_warning(workspace, settings, library.folder, options.yes, *also)
    maps = as_recorded(dict(parse_map(workspace, text) for text in options.map), library)
    new_maps = {old: new for old, new in maps.items() if settings.maps.get(old) != new}
    settings.maps |= maps
    seen, seen_before = (workspace.stores.load_or_empty(Seen) for _ in range(2))
    agreed = [consent.consent_to("sessions", p, library.folder) for p in waiting if options.yes]
    settings.consents += agreed
    plan = _plan(workspace, library, options, settings, seen)
    if agreed:
        whose = consent.names_of(waiting)
        plan.warn(f"The sessions of {whose} go to {library.folder}, which is synced.")
        plan.settings.consents = agreed
    plan.settings.maps = new_maps
    plan.confirm = partial(_require_still_included, workspace, plan, options, settings.excluded)
    if warning:
        agree_to_cloud(workspace, plan, library.folder, warning)
    elif reminder := consent_reminder(workspace, settings, library):
        plan.warn(reminder)
    elif plan.groups and not (options.dir or settings.library or library.by_session):
        choose = suggest("library use", "DIR")
        plan.note("To reach another machine, choose a synced folder with " + choose + ".")
    Places.warn_of_unused(plan, maps, library.all_copies)
    if seen != seen_before:
        with suppress(OSError):
            workspace.stores.save(seen)
    return plan.using(settings, library.folder)


def _plan(
    workspace: Workspace, library: Library, options: ShareOptions, settings: Settings, seen: Seen
) -> Plan:
    """Plan the imports, then the publishing. `seen` is brought up to date on the way."""
    survey = survey_to_change(workspace)
    plan = Plan("share", f"Share through {library.folder}, as {library.machine}")
    library.require_own_name(settings)
    selection = _Selection(survey, library, options, settings)
    if not options.publish_only:
        sides = SidesSeen(seen, workspace.stores)
        _import(plan, survey, library, selection, seen, sides)
        plan.after = sides.remember
    if plan.groups and (problem := objection(workspace, [APP_CLOSED])):
        plan.hold(count(len(plan.groups), "import"), problem.within("waiting. "))
        plan.drop_changes()
    if not plan.groups:
        plan.guards.clear()
    importing = {str(about_of(group)["session_id"]).lower() for group in plan.groups}
    packer, older = Packer(plan, survey, library, settings), []
    publisher = Publisher(packer)
    for session in survey.changeable.sessions:
        if session.id in importing:  # it is published by the next run, whole
            _note_own_turns(plan, library, session)
        elif session.transcript:
            if skip := selection.reason_not_to_publish(session, publisher):
                plan.skipped[skip] += 1
                older += [session] * (skip == "older")
            else:
                publisher.publish(session, library.own(session.id), Depth.CHANGED)
    publisher.hold_unagreed()
    packer.finish()
    is_for_this_run = library.folder != library_folder(workspace, settings)
    note_uncopied(plan, older, library, settings, library.folder if is_for_this_run else None)
    if is_for_this_run and plan.groups:
        use = suggest("library use", library.folder)
        plan.note("That folder counts for this run only. " + use + " makes every command use it.")
    plan.hold_unreadable(survey.projects.unreadable)
    for path in library.store.conflict_copies:
        plan.note(f"A sync client's conflict copy is passed over: {path}")
    return plan


def _note_own_turns(plan: Plan, library: Library, session: Session) -> None:
    spoke = session.transcript.facts.last_message_at if session.transcript else None
    copies = library.by_session.get(session.id, [])
    if spoke and all(copy.record.last_used < spoke for copy in copies):
        again = suggest("share", apply=True)
        plan.note(
            f"{session.label} also has newer turns here. To publish them, repeat " + again + "."
        )


def _import(
    plan: Plan,
    survey: Survey,
    library: Library,
    selection: "_Selection",
    seen: Seen,
    sides: SidesSeen,
) -> None:
    places = Places(survey, selection.settings.maps)
    importer = Importer(plan, library, places, seen, sides, selection.settings.excluded)
    # Newest first, so that a row ends up opening the latest of its conversations.
    by_age = sorted(library.by_session.values(), key=lambda copies: -copies[0].record.last_used)
    for copy in (copy for copies in by_age for copy in copies):
        if copy.machine != library.machine and not copy.earlier and selection.wants(copy, places):
            importer.take(copy, selection.to_fork)
    importer.homes.hold_homeless(plan, importer.homeless.values())
    keys = set(map(seen_key, library.all_copies))
    seen.held = {key: mark for key, mark in seen.held.items() if key in keys}
    seen.sides = {key: mark for key, mark in seen.sides.items() if key in keys}
    for path, reason in library.store.problems.items():
        if not paths.is_within(path, library.own_folder):
            plan.hold(path, reason)
    for machine in sorted(library.store.plain_writers):
        plan.hold(f"Machine {machine}", plain_copies_warning(library, machine))


class _Selection:
    def __init__(
        self, survey: Survey, library: Library, options: ShareOptions, settings: Settings
    ) -> None:
        self._survey, self._library = survey, library
        self._since = survey.now - options.days * DAY_MS
        self.settings = settings
        by_name = options.fork or options.only is not None
        everything = with_library(survey, library) if by_name else []
        self.to_fork = {choose_session(everything, text).id for text in options.fork}
        self._only = (
            None if options.only is None else {s.id for s in matching(everything, options.only)}
        )
        if self._only == set():
            raise refuse("not_found", f"No session matches {quoted(options.only)}.", SEE_LIST)

    def wants(self, copy: LibraryCopy, places: Places) -> bool:
        record, identifier = copy.record, copy.record.id.lower()
        if self._only is not None and identifier not in self._only:
            return False
        if record.apart and record.profile in (COWORK, WINDOWS):
            return False  # they are only backed up
        if record.last_used < self._since and identifier not in self.to_fork:
            return False
        if not self.settings.excluded:
            return True
        return not is_excluded(self.settings, identifier, record.directory, places.find(record))

    def reason_not_to_publish(self, session: Session, publisher: Publisher) -> str | None:
        assert session.transcript
        published = bool(self._library.own(session.id))
        if self._only is not None and session.id not in self._only:
            return "not_selected"
        if max(session.last_activity, session.transcript.mtime) < self._since:
            return "older"
        if reason := publisher.reason_to_leave(session, has_copy=published):
            return reason
        if session.remote:
            return "remote"
        if session.transcript.facts.is_sidechain or not session.transcript.facts.first_message:
            return "not_a_conversation"
        if not session.rows and self._survey.deleted_anywhere(session.id):
            return "deleted"
        # Other machines should hear that it was archived, if they know of it at all.
        return "archived" if session.archived and not published else None


def _require_still_included(
    workspace: Workspace, plan: Plan, options: ShareOptions, excluded: list[str]
) -> None:
    """Refuse to apply a plan that touches something excluded since it was made."""
    if set(workspace.stores.load(Settings).excluded) - set(excluded):
        fresh = plan_share(workspace, options)
        if not _sources(plan) <= _sources(fresh):
            message = "A part of this plan has been excluded since."
            raise refuse("stale", message, "Run the command again.")


def _sources(plan: Plan) -> set[str]:
    """The files that a plan writes or, since a pack's name is new each time, puts in a pack."""
    effects = [effect for group in plan.groups for effect in group.effects]
    packed = {part.source for each in effects if isinstance(each, Pack) for part in each.parts}
    return packed | {each.path for each in effects if not isinstance(each, Pack)}
