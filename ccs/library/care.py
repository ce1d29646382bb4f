"""Plans `ccs library prune`, `exclude` and `move`."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from ccs.claude import Survey, paths
from ccs.core import Plan, Workspace, changing_settings, choose_session, why_it_stays
from ccs.library.files import local_path
from ccs.library.importing.importer import copy_label
from ccs.library.library import with_library
from ccs.library.settings import agree_to_cloud, cloud_warning, require_usable, usable_library
from ccs.library.share import is_excluded
from ccs.library.store.format1 import Library, LibraryCopy
from ccs.library.store.records import RECORD_NAME, File
from ccs.messages import DAY_MS, HoldBack, Refusal, argument, count, why
from ccs.stored import Settings
from journal import Copy, Effect, parse_private_name

_BY_HAND = "It may be the only copy. To be rid of it all the same, delete that folder."


def _removal(
    plan: Plan, survey: Survey, entry: LibraryCopy, keeper_of: Callable[[File], str]
) -> list[Effect]:
    """Takes a copy out of the library. Raises Held unless a keeper holds each of its files."""
    record = survey.read(os.path.join(entry.folder, RECORD_NAME))
    effects: list[Effect] = [plan.remove(record)] if record else []
    for file in entry.record.files:
        path, keeper = entry.path_of(file), keeper_of(file)
        if survey.stat(path):
            if not survey.holds(keeper, path):
                raise HoldBack(f"{path} has content that {keeper} lacks")
            effects.append(survey.drop(path, keeper))
    return effects


def _add_removal(plan: Plan, entry: LibraryCopy, effects: list[Effect], detail: str) -> None:
    inner = {
        "/".join(file.names[:n]) for file in entry.record.files for n in range(1, len(file.names))
    }
    folders = [
        entry.folder,
        *(os.path.join(entry.folder, *path.split("/")) for path in sorted(inner)),
    ]
    plan.add(copy_label(entry), effects, vacate=folders, session_id=entry.record.id, detail=detail)
    # The journal has no copy of a transcript: undo makes it again from its keeper's bytes.
    if why_it_stays(plan.groups[-1]):
        plan.warn(
            f"Undo cannot bring back this copy of {copy_label(entry)}: "
            "the one that stays has all that it says, but among other lines."
        )


def plan_prune(workspace: Workspace, days: float) -> Plan:
    """Plan to remove this machine's copies, unused for `days`, that another machine's holds."""
    (settings, library), survey = usable_library(workspace), workspace.survey()
    library.require_own_name(settings)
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
                plan.note(f"The only copy, which stays: {copy_label(entry)} in {entry.folder}")
    return plan.using(settings, library.folder)


def _prune_against(
    plan: Plan, survey: Survey, library: Library, entry: LibraryCopy, other: LibraryCopy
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
    except (HoldBack, OSError, ValueError):
        return "lacking"
    if equal and entry.machine < other.machine:
        return "first_by_name"
    _add_removal(plan, entry, effects, f"removed, since the copy by {other.machine} has all of it")
    return None


def plan_exclude(workspace: Workspace, session_or_directory: str) -> Plan:
    """Plan to keep a session or a project out of the library, and to withdraw its copies."""
    (settings, library), survey = usable_library(workspace), workspace.survey()
    library.require_own_name(settings)
    key, what = _exclusion(workspace, library, session_or_directory)
    settings.excluded = sorted({*settings.excluded, key})
    plan = Plan("exclude", f"Keep {what} out of the library")
    plan.guards.clear()
    for entry in library.own_entries:
        if _has_excluded(survey, settings, entry):
            try:
                effects = _removal(plan, survey, entry, partial(_local_copy, survey))
            except (HoldBack, OSError, ValueError) as error:
                reason = f"its copy stays in {entry.folder}: {why(error)}"
                plan.hold(copy_label(entry), f"{reason}. {_BY_HAND}")
            else:
                _add_removal(plan, entry, effects, "withdrawn, since this machine has all of it")
    for entry in (entry for copies in library.entries.values() for entry in copies):
        if entry.machine != library.machine and _has_excluded(survey, settings, entry):
            plan.warn(f"Exclude {copy_label(entry)} on {entry.machine} too: its copy stays.")
    plan.settings.excluded = [key]
    plan.note(f"While it is excluded, this machine neither publishes nor imports {what}.")
    return plan.using(settings, library.folder)


def _has_excluded(survey: Survey, settings: Settings, entry: LibraryCopy) -> bool:
    """An earlier transcript counts too. The next share publishes the session without it."""
    for owner in {file.owner.lower() for file in entry.record.files}:
        local = survey.session_by_id.get(owner)
        if is_excluded(settings, owner, entry.record.directory, local.directory if local else None):
            return True
    return False


def _local_copy(survey: Survey, file: File) -> str:
    copies = survey.projects.transcripts.get(file.owner.lower())
    if not copies:
        raise HoldBack("this machine no longer has the transcript")
    return local_path(survey, file, copies[0].folder, copies[0].id)


def plan_library_move(workspace: Workspace, folder: str, *, yes: bool = False) -> Plan:
    """Plan to copy the library to another folder and use that. `yes` agrees to a synced one."""
    (settings, library), folder = usable_library(workspace), workspace.directory(folder)
    if paths.overlap(folder, library.folder):
        raise Refusal(f"{folder} overlaps the library, {library.folder}. Choose another folder.")
    require_usable(workspace, settings, folder)
    warning, survey = cloud_warning(workspace, settings, folder, yes), workspace.survey()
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
        except (HoldBack, OSError, ValueError) as error:
            plan.hold("/".join(names), why(error))
            continue
        if effects:
            plan.add("/".join(names), effects, detail=count(len(effects), "file"), stays=stays)
    for path in filter(parse_private_name, library.files(private=True)):
        plan.warn(f"{path} is not copied. Run `ccs repair` before you delete the old library.")
    plan.note(f"The old library stays in {library.folder}.")
    if warning:
        agree_to_cloud(plan, folder, warning)
    plan.settings.library = folder
    return plan.using(settings, library.folder, folder)


def _copies(
    plan: Plan, survey: Survey, sources: Sequence[str], old: str, new: str
) -> Iterator[Effect]:
    for source in sources:
        target, stat = os.path.join(new, os.path.relpath(source, old)), survey.stat(source)
        there = survey.digest(target)
        if stat and there != (digest := survey.digest(source)):
            if there or survey.disk.resolve(target) != target:
                raise HoldBack(f"a different file is already at {target}, and both stay")
            if os.path.basename(source) == RECORD_NAME and (record := survey.read(source)):
                yield plan.create(target, record.data)  # an edit comes last, as a record must
            else:
                yield Copy(target, source, stat.size, digest or "", stat.mtime_ns)


def include(workspace: Workspace, session_or_directory: str) -> str:
    """Reverses an exclusion, and returns what it was of."""
    settings, library = usable_library(workspace)
    exact = session_or_directory in settings.excluded
    key, label = (
        (session_or_directory,) * 2
        if exact
        else _exclusion(workspace, library, session_or_directory)
    )
    with changing_settings(workspace) as settings:
        if key not in settings.excluded:
            listed = settings.excluded or ["none"]
            raise Refusal(f"{label} is not itself excluded. These are:", listed)
        settings.excluded.remove(key)
    return label


def _exclusion(workspace: Workspace, library: Library, text: str) -> tuple[str, str]:
    """What the settings keep, and what to call it."""
    directory = workspace.directory(text)
    if os.path.isabs(text) or text.startswith(("~", ".")) or workspace.disk.is_folder(directory):
        return directory, directory
    session = choose_session(with_library(workspace.survey(), library), text)
    return session.id, session.label
