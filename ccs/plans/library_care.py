"""Plans `ccs library restore`, `prune`, `exclude` and `move`."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.errors import Refusal
from ccs.library.folder import Entry, Library
from ccs.library.places import Places
from ccs.library.records import RECORD_NAME, File
from ccs.plans.arrival import Arrival
from ccs.plans.crossing import Held
from ccs.plans.findings import DAY_MS
from ccs.plans.imported_rows import ImportedRows
from ccs.plans.importing import label_of, place_of
from ccs.plans.library_files import local_path
from ccs.plans.plan import Plan
from ccs.plans.relocation import require_idle
from ccs.plans.share import is_excluded
from ccs.plans.undoable import why_it_stays
from ccs.stores import Seen, Settings
from ccs.words import argument, count, why
from journal.records import Copy, Effect


def add_restoration(
    plan: Plan, survey: Survey, library: Library, places: Places, identifier: str, wrong: str = ""
) -> None:
    """From the fullest copy that has arrived whole. Raises Held if there is none."""
    local, reasons = survey.session_by_id.get(identifier), []
    known = local.directory if local else None
    for entry in library.entries[identifier]:
        arrival = Arrival(plan, survey, library, entry, entry.record.id)
        try:
            # Its own machine's directory is right even if it is gone: `move --project` follows it.
            own = entry.record.directory if entry.machine == library.machine else None
            directory = known or places.find(entry.record) or own or place_of(places, entry)
            arrival.bring(directory, fresh=True)
        except (Held, OSError, ValueError) as error:
            reasons.append(why(error))
            continue
        if arrival.effects:
            if not (local and local.rows):
                try:
                    arrival.effects += ImportedRows(plan, survey, Seen()).edits(
                        entry, entry.record.id, directory
                    )
                except Held as held:
                    plan.hold(label_of(entry), str(held))
            detail = f"{wrong}restored to {directory} from the library's copy by {entry.machine}"
            about: dict[str, Any] = {"session_id": entry.record.id, "stays": arrival.stays}
            plan.add(label_of(entry), arrival.effects, detail=detail, **about)
            return
    if reasons:
        raise Held(reasons[0])


def plan_restore(survey: Survey, library: Library, session: Session, settings: Settings) -> Plan:
    if session.id not in library.entries:
        raise Refusal(
            f"The library has no copy of {session.label}. `ccs library` shows what it has."
        )
    require_idle(survey, session.id)
    plan = Plan("restore", f"Restore {session.label}")
    try:
        add_restoration(plan, survey, library, Places(survey, settings.maps), session.id)
    except Held as held:
        advice = str(held).replace("adding `--map", "running `ccs share --apply --map")
        raise Refusal(f"{session.label} cannot be restored: {advice}") from None
    if not plan.groups:
        plan.note("This machine has its transcript, and the library has nothing to add to it.")
    return plan


def _removal(
    plan: Plan, survey: Survey, entry: Entry, keeper_of: Callable[[File], str]
) -> list[Effect]:
    """Takes a copy out of the library. Raises Held unless a keeper holds each of its files."""
    record = survey.read(os.path.join(entry.folder, RECORD_NAME))
    effects: list[Effect] = [plan.remove(record)] if record else []
    for file in entry.record.files:
        path, keeper = entry.path_of(file), keeper_of(file)
        if survey.stat(path):
            if not survey.holds(keeper, path):
                raise Held(f"{path} has content that {keeper} lacks")
            effects.append(survey.drop(path, keeper))
    return effects


def _add_removal(plan: Plan, entry: Entry, effects: list[Effect], detail: str) -> None:
    inner = {
        "/".join(file.names[:n]) for file in entry.record.files for n in range(1, len(file.names))
    }
    folders = [
        entry.folder,
        *(os.path.join(entry.folder, *path.split("/")) for path in sorted(inner)),
    ]
    plan.add(label_of(entry), effects, vacate=folders, session_id=entry.record.id, detail=detail)
    # The journal has no copy of a transcript: undo makes it again from its keeper's bytes.
    if why_it_stays(plan.groups[-1]):
        plan.warn(
            f"Undo cannot bring back this copy of {label_of(entry)}: "
            "the one that stays has all that it says, but among other lines."
        )


def plan_prune(survey: Survey, library: Library, days: float) -> Plan:
    plan = Plan("prune", f"Prune the copies of {library.machine} in {library.folder}")
    plan.guards.clear()
    for entry in library.own_entries:
        local = survey.session_by_id.get(entry.record.id.lower())
        if (
            survey.now - max(entry.record.last_used, local.last_activity if local else 0)
            < days * DAY_MS
        ):
            plan.skipped["recently_used"] += 1
            continue
        others = [e for e in library.entries[entry.record.id.lower()] if e is not entry]
        reasons = {_prune_against(plan, survey, library, entry, other) for other in others}
        if None not in reasons:
            reason = "first_by_name" if "first_by_name" in reasons else "only_copy"
            plan.skipped[reason] += 1
            if reason == "only_copy":
                plan.note(f"The only copy, which stays: {label_of(entry)} in {entry.folder}")
    return plan


def _prune_against(
    plan: Plan, survey: Survey, library: Library, entry: Entry, other: Entry
) -> str | None:
    """None once the plan removes it. Otherwise, why the other copy is no ground for that."""
    if plan.touches(os.path.join(entry.folder, RECORD_NAME)):
        return None
    try:
        if any(library.flaw(other, file) for file in other.record.files):
            return "unverified"
        if not {file.path for file in entry.record.files} <= {f.path for f in other.record.files}:
            return "lacking"
        effects = _removal(plan, survey, entry, other.path_of)
        # Each machine decides alone, so of two equal copies exactly one must think the other stays.
        equal = all(survey.holds(entry.path_of(f), other.path_of(f)) for f in other.record.files)
    except (Held, OSError, ValueError):
        return "lacking"
    if equal and entry.machine < other.machine:
        return "first_by_name"
    _add_removal(plan, entry, effects, f"removed, since the copy by {other.machine} has all of it")
    return None


def plan_exclude(survey: Survey, library: Library, settings: Settings, what: str) -> Plan:
    """`settings` already exclude it."""
    plan = Plan("exclude", f"Keep {what} out of the library")
    plan.guards.clear()
    for entry in library.own_entries:
        if _has_excluded(survey, settings, entry):
            try:
                effects = _removal(plan, survey, entry, partial(_local_copy, survey))
            except (Held, OSError, ValueError) as error:
                reason = f"its copy stays in {entry.folder}: {why(error)}"
                plan.hold(label_of(entry), f"{reason}. To be rid of it, delete that folder.")
            else:
                _add_removal(plan, entry, effects, "withdrawn, since this machine has all of it")
    for entry in (entry for copies in library.entries.values() for entry in copies):
        if entry.machine != library.machine and _has_excluded(survey, settings, entry):
            plan.warn(f"Exclude {label_of(entry)} on {entry.machine} too: its copy stays.")
    return plan


def _has_excluded(survey: Survey, settings: Settings, entry: Entry) -> bool:
    """An earlier transcript counts too. The next share publishes the session without it."""
    for owner in {file.owner.lower() for file in entry.record.files}:
        local = survey.session_by_id.get(owner)
        if is_excluded(settings, owner, entry.record.directory, local.directory if local else None):
            return True
    return False


def _local_copy(survey: Survey, file: File) -> str:
    copies = survey.projects.transcripts.get(file.owner.lower())
    if not copies:
        raise Held("this machine no longer has the transcript")
    return local_path(survey, file, copies[0].folder, copies[0].id)


def plan_library_move(survey: Survey, library: Library, folder: str) -> Plan:
    plan = Plan("library-move", f"Copy the library from {library.folder} to {folder}")
    plan.guards.clear()
    stays = (
        f"Both libraries stay. `ccs library use {argument(library.folder)}` goes back to the old."
    )
    by_session: dict[tuple[str, ...], list[str]] = {}
    for path in library.files():
        names = tuple(os.path.relpath(path, library.folder).split(os.sep)[:2])
        by_session.setdefault(names, []).append(path)
    for names, sources in by_session.items():
        try:
            effects = list(_copies(plan, survey, sources, library.folder, folder))
        except (Held, OSError, ValueError) as error:
            plan.hold("/".join(names), why(error))
            continue
        if effects:
            plan.add("/".join(names), effects, detail=count(len(effects), "file"), stays=stays)
    plan.note(f"The old library stays in {library.folder}.")
    return plan


def _copies(
    plan: Plan, survey: Survey, sources: Sequence[str], old: str, new: str
) -> Iterator[Effect]:
    for source in sources:
        target, stat = os.path.join(new, os.path.relpath(source, old)), survey.stat(source)
        there = survey.digest(target)
        if stat and there != (digest := survey.digest(source)):
            if there or survey.disk.resolve(target) != target:
                raise Held(f"a different file is already at {target}, and both stay")
            if os.path.basename(source) == RECORD_NAME and (record := survey.read(source)):
                yield plan.create(target, record.data)  # an edit comes last, as a record must
            else:
                yield Copy(target, source, stat.size, digest or "", stat.mtime_ns)
