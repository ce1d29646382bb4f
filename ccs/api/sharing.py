"""`share`, and looking after the library."""

import os
from contextlib import suppress
from functools import partial

from msgspec import Struct

from ccs.api.guards import objection
from ccs.api.libraries import (
    cloud_warning,
    open_library,
    require_usable,
    with_identity,
)
from ccs.api.locking import changing_settings
from ccs.api.planning import survey_to_change
from ccs.api.workspace import Workspace
from ccs.claude import paths
from ccs.errors import Refusal
from ccs.library.clouds import cloud_of
from ccs.library.folder import Library
from ccs.library.sessions import with_library
from ccs.plans import library_care, share
from ccs.plans.choosing import choose_session
from ccs.plans.plan import APP_CLOSED, Plan
from ccs.plans.share import ShareOptions
from ccs.stores import Seen, Settings


class LibrarySession(Struct):
    session_id: str
    title: str | None
    last_activity: int
    last_used_by: str
    machines: list[str]
    size: int  # of all machines' copies
    here: bool  # this machine has a transcript of it


class LibraryOverview(Struct):
    folder: str
    machine: str
    cloud: str | None
    size: int
    sessions: list[LibrarySession]
    excluded: list[str]
    warnings: list[str]


def library_overview(workspace: Workspace) -> LibraryOverview:
    settings, local = workspace.stores.load(Settings), workspace.survey().projects.transcripts
    library = open_library(workspace, settings)
    sessions = [
        LibrarySession(
            latest.record.id,
            latest.record.title,
            latest.record.last_used,
            latest.machine,
            sorted(entry.machine for entry in entries),
            sum(file.size for entry in entries for file in entry.record.files),
            identifier in local,
        )
        for identifier, entries in library.entries.items()
        # An imported copy has the same last message and a stamp, so the smaller is the author's.
        for latest in [max(entries, key=lambda e: (e.record.last_used, -e.record.transcript.size))]
    ]
    warnings = [f"{path}: {reason}" for path, reason in library.problems.items()]
    if settings.library and not workspace.disk.is_folder(library.folder):
        warnings.append(f"{library.folder} does not exist. Is its drive or its sync client off?")
    return LibraryOverview(
        library.folder,
        library.machine,
        cloud_of(workspace.disk, library.folder, workspace.locations.home),
        sum(session.size for session in sessions),
        sorted(sessions, key=lambda session: -session.last_activity),
        settings.excluded,
        warnings,
    )


def plan_share(workspace: Workspace, options: ShareOptions | None = None) -> Plan:
    options = options or ShareOptions()
    settings, library = usable_library(workspace, options.dir, options.machine)
    warning = cloud_warning(workspace, settings, library.folder, options.yes)
    maps = dict(_mapping(workspace, text) for text in options.map)
    new_maps = {old: new for old, new in maps.items() if settings.maps.get(old) != new}
    settings.maps |= maps
    seen, seen_before = _seen(workspace), _seen(workspace)
    app_objection = partial(objection, workspace, [APP_CLOSED])
    plan = share.plan_share(
        survey_to_change(workspace), library, options, settings, seen, app_objection
    )
    plan.settings.maps = new_maps
    plan.confirm = partial(_require_still_included, workspace, plan, options, settings.excluded)
    if warning:
        _agree(plan, library.folder, warning)
    elif plan.groups and not (options.dir or settings.library or library.entries):
        plan.note("To reach another machine, choose a synced folder with `ccs library use DIR`.")
    theirs = [
        entry.record.directory or "" for copies in library.entries.values() for entry in copies
    ]
    for old in maps:
        if all(paths.below(directory, old) is None for directory in theirs):
            plan.warn(f"No shared session is under {old}. OLD must be the full path over there.")
    if seen != seen_before:
        with suppress(OSError):
            workspace.stores.save(seen)
    return plan.using(settings, library.folder)


def _require_still_included(
    workspace: Workspace, plan: Plan, options: ShareOptions, excluded: list[str]
) -> None:
    """A plan must not publish what was excluded while it waited."""
    if set(workspace.stores.load(Settings).excluded) - set(excluded):
        fresh = plan_share(workspace, options)
        if not all(fresh.touches(e.path) for group in plan.groups for e in group.effects):
            raise Refusal("A part of this plan has been excluded since. Run the command again.")


def plan_restore(workspace: Workspace, session: str) -> Plan:
    (settings, library), survey = usable_library(workspace), survey_to_change(workspace)
    chosen = choose_session(with_library(survey, library), session)
    return library_care.plan_restore(survey, library, chosen, settings).using(
        settings, library.folder
    )


def plan_prune(workspace: Workspace, days: float) -> Plan:
    settings, library = usable_library(workspace)
    library.require_own_name(settings)
    return library_care.plan_prune(workspace.survey(), library, days).using(
        settings, library.folder
    )


def plan_exclude(workspace: Workspace, session_or_directory: str) -> Plan:
    (settings, library), survey = usable_library(workspace), workspace.survey()
    library.require_own_name(settings)
    key, label = _exclusion(workspace, library, session_or_directory)
    settings.excluded = sorted({*settings.excluded, key})
    plan = library_care.plan_exclude(survey, library, settings, label)
    plan.settings.excluded = [key]
    plan.note(f"Once applied, this machine neither publishes nor imports {label}.")
    return plan.using(settings, library.folder)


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


def plan_library_move(workspace: Workspace, folder: str, *, yes: bool = False) -> Plan:
    (settings, library), new = usable_library(workspace), workspace.directory(folder)
    if paths.below(new, library.folder) is not None or paths.below(library.folder, new) is not None:
        raise Refusal(f"{new} overlaps the library, {library.folder}. Choose another folder.")
    require_usable(workspace, settings, new)
    warning = cloud_warning(workspace, settings, new, yes)
    plan = library_care.plan_library_move(workspace.survey(), library, new)
    if warning:
        _agree(plan, new, warning)
    plan.settings.library = new
    return plan.using(settings, library.folder, new)


def _agree(plan: Plan, folder: str, warning: str) -> None:
    plan.warn(warning)
    plan.settings.agreed_clouds = [folder]


def usable_library(
    workspace: Workspace, folder: str | None = None, machine: str | None = None
) -> tuple[Settings, Library]:
    settings = with_identity(workspace.stores.load(Settings))
    library = open_library(workspace, settings, folder, machine)
    require_usable(workspace, settings, library.folder)
    return settings, library


def require_unattended_sharing(workspace: Workspace) -> None:
    """The agent and the hook have nobody to ask, so whatever would stop them must show now."""
    settings, library = usable_library(workspace)
    cloud_warning(workspace, settings, library.folder, yes=False)
    library.require_own_name(settings)


def _seen(workspace: Workspace) -> Seen:
    """It only saves work, so a damaged one counts as empty."""
    with suppress(Refusal):
        return workspace.stores.load(Seen)
    return Seen()


def _mapping(workspace: Workspace, text: str) -> tuple[str, str]:
    """Either side may hold an equals sign, so the split is where NEW is a folder."""
    for position in (index for index, character in enumerate(text) if character == "="):
        old, new = text[:position], text[position + 1 :]
        if old.strip() and new.strip() and workspace.disk.is_folder(workspace.directory(new)):
            return old, workspace.directory(new)
    old, _, new = text.partition("=")
    if old.strip() and new.strip():
        raise Refusal(f"{new} is not a folder on this machine. Create it, or correct --map.")
    raise Refusal(f"--map {text} must be OLD=NEW, where NEW is a folder on this machine.")


def _exclusion(workspace: Workspace, library: Library, text: str) -> tuple[str, str]:
    """What the settings keep, and what to call it."""
    directory = workspace.directory(text)
    if os.path.isabs(text) or text.startswith(("~", ".")) or workspace.disk.is_folder(directory):
        return directory, directory
    session = choose_session(with_library(workspace.survey(), library), text)
    return session.id, session.label
