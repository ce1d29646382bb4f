"""Looks after the library: prunes it, excludes and includes sessions, and moves it."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from ccs.claude import paths
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_session
from ccs.core.locking import changing_settings
from ccs.core.plan import Plan
from ccs.core.undoable import why_it_stays
from ccs.core.workspace import Workspace
from ccs.library.files import is_excluded, local_path
from ccs.library.library import Library, with_library
from ccs.library.settings import agree_to_cloud, cloud_warning, require_usable, usable_library
from ccs.library.store.format1 import files_under
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import RECORD_NAME, File
from ccs.library.writing import folders_of_copy, remove_copy
from ccs.messages import DAY_MS, REPAIR, HoldBack, Problem, count, problem_of, refuse, suggest
from ccs.stored import Settings
from journal import Copy, Effect, parse_private_name

_BY_HAND = "It may be the only copy. To be rid of it all the same, delete that folder."


def _add_removal(plan: Plan, copy: LibraryCopy, effects: list[Effect], detail: str) -> None:
    folders = folders_of_copy(copy)
    plan.add(copy.label, effects, vacate=folders, session_id=copy.record.id, detail=detail)
    # The journal has no copy of a transcript: undo makes it again from its keeper's bytes.
    if why_it_stays(plan.groups[-1]):
        plan.warn(
            f"Undo cannot bring back this copy of {copy.label}: "
            "the one that stays has all that it says, but among other lines."
        )


def plan_prune(workspace: Workspace, days: float) -> Plan:
    """Plan to remove our copies that are unused for `days` and that another machine has whole."""
    (settings, library), survey = usable_library(workspace), workspace.survey()
    library.require_own_name(settings)
    plan = Plan("prune", f"Prune the copies of {library.machine} in {library.folder}")
    plan.guards.clear()
    for copy in library.own_copies:
        local = survey.session_by_id.get(copy.record.id.lower())
        last_used = max(copy.record.last_used, local.last_activity if local else 0)
        if survey.now - last_used < days * DAY_MS:
            plan.skipped["recently_used"] += 1
            continue
        others = [e for e in library.by_session[copy.record.id.lower()] if e is not copy]
        reason: str | None = "only_copy"
        for other in others:
            if (found := _prune_against(plan, survey, library, copy, other)) != "only_copy":
                reason = found
            if reason is None:
                break
        if reason:
            plan.skipped[reason] += 1
            if reason == "only_copy":
                plan.note(f"The only copy, which stays: {copy.label} in {copy.folder}")
    return plan.using(settings, library.folder)


def _prune_against(
    plan: Plan, survey: Survey, library: Library, copy: LibraryCopy, other: LibraryCopy
) -> str | None:
    """Plan to remove `copy` if `other` holds all of it. Returns why not, or None if planned."""
    store = library.store
    try:
        keepers = {file.path: store.fetch(other, file) for file in other.record.files}
        if not keepers.keys() >= {file.path for file in copy.record.files}:
            return "only_copy"
        effects = remove_copy(plan, survey, library, copy, lambda file: keepers[file.path])
        # Machines prune independently, so of two equal copies the first by name always stays.
        ours = ((store.path_of(copy, file), keepers[file.path]) for file in other.record.files)
        equal = all(survey.holds(path, theirs) for path, theirs in ours)
    except (HoldBack, OSError, ValueError):
        return "only_copy"
    if equal and copy.machine < other.machine:
        return "first_by_name"
    _add_removal(plan, copy, effects, f"removed, since the copy by {other.machine} has all of it")
    return None


def plan_exclude(workspace: Workspace, session_or_directory: str) -> Plan:
    """Plan to keep a session or a project out of the library, and to withdraw its copies."""
    (settings, library), survey = usable_library(workspace), workspace.survey()
    library.require_own_name(settings)
    key, what = _exclusion(workspace, library, session_or_directory)
    settings.excluded = sorted({*settings.excluded, key})
    plan = Plan("exclude", f"Keep {what} out of the library")
    plan.guards.clear()
    for copy in library.own_copies:
        if _has_excluded(survey, settings, copy):
            try:
                effects = remove_copy(plan, survey, library, copy, partial(_local_copy, survey))
            except (HoldBack, OSError, ValueError) as error:
                problem = problem_of(error)
                message = f"its copy stays in {copy.folder}: " + problem.message + "."
                plan.hold(copy.label, Problem("only_copy", message, _BY_HAND))
            else:
                _add_removal(plan, copy, effects, "withdrawn, since this machine has all of it")
    for copy in library.all_copies:
        if copy.machine != library.machine and _has_excluded(survey, settings, copy):
            plan.warn(f"Exclude {copy.label} on {copy.machine} too: its copy stays.")
    plan.settings.excluded = [key]
    plan.note(f"While it is excluded, this machine neither publishes nor imports {what}.")
    return plan.using(settings, library.folder)


def _has_excluded(survey: Survey, settings: Settings, copy: LibraryCopy) -> bool:
    """Whether a copy holds an excluded session, if only as one of its earlier transcripts."""
    for owner in {file.owner.lower() for file in copy.record.files}:
        local = survey.session_by_id.get(owner)
        if is_excluded(settings, owner, copy.record.directory, local.directory if local else None):
            return True
    return False


def _local_copy(survey: Survey, file: File) -> str:
    copies = survey.projects.transcripts.get(file.owner.lower())
    if not copies:
        raise HoldBack("only_copy", "this machine no longer has the transcript")
    return local_path(survey, file, copies[0].folder, copies[0].id)


def include(workspace: Workspace, session_or_directory: str) -> str:
    """Let an excluded session or project be shared again, at once. Returns its label."""
    settings, library = usable_library(workspace)
    key = label = session_or_directory
    if key not in settings.excluded:
        key, label = _exclusion(workspace, library, session_or_directory)
    with changing_settings(workspace) as settings:
        if key not in settings.excluded:
            listed = settings.excluded or ["none"]
            raise refuse("not_found", f"{label} is not itself excluded.", "These are", among=listed)
        settings.excluded.remove(key)
    return label


def _exclusion(workspace: Workspace, library: Library, text: str) -> tuple[str, str]:
    """The entry in `Settings.excluded` for a session or a directory, and a label for it."""
    directory = workspace.directory(text)
    if os.path.isabs(text) or text.startswith(("~", ".")) or workspace.disk.is_folder(directory):
        return directory, directory
    session = choose_session(with_library(workspace.survey(), library), text)
    return session.id, session.label


def plan_library_move(workspace: Workspace, folder: str, *, yes: bool = False) -> Plan:
    """Plan to copy the library to another folder and use that. `yes` agrees to a synced one."""
    (settings, library), folder = usable_library(workspace), workspace.directory(folder)
    if paths.overlap(folder, library.folder):
        message = f"{folder} overlaps the library, {library.folder}."
        raise refuse("invalid", message, "Choose another folder.")
    require_usable(workspace, settings, folder)
    warning, survey = cloud_warning(workspace, settings, folder, yes), workspace.survey()
    plan = Plan("library-move", f"Copy the library from {library.folder} to {folder}")
    plan.guards.clear()
    stays = f"Both libraries stay. {suggest('library use', library.folder)} goes back to the old."
    by_session: dict[tuple[str, ...], list[str]] = {}
    for path in files_under(survey.disk, library.folder):
        names = tuple(os.path.relpath(path, library.folder).split(os.sep)[:2])
        by_session.setdefault(names, []).append(path)
    for names, sources in by_session.items():
        try:
            effects = list(_copies(plan, survey, sources, library.folder, folder))
        except (HoldBack, OSError, ValueError) as error:
            plan.hold("/".join(names), problem_of(error))
            continue
        if effects:
            plan.add("/".join(names), effects, detail=count(len(effects), "file"), stays=stays)
    for path in filter(parse_private_name, files_under(survey.disk, library.folder, private=True)):
        plan.warn(f"{path} is not copied. Run " + REPAIR + " before you delete the old library.")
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
                raise HoldBack(
                    "conflict", f"a different file is already at {target}, and both stay"
                )
            if os.path.basename(source) == RECORD_NAME and (record := survey.read(source)):
                yield plan.create(target, record.data)  # edits run last, and so must a record
            else:
                yield Copy(target, source, stat.size, digest or "", stat.mtime_ns)
