"""Lists, adds and removes profiles. It changes only ccs's own list, so needs no operation."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec import Struct

from ccs.claude import paths
from ccs.claude.locations import expand_home, named_data_dir
from ccs.claude.profile import COWORK, RESERVED_NAMES, Origin, Profile, name_after
from ccs.claude.profile.search import may_be_a_profile, profile_at, with_a_login, worth_adding
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_profile, profile_named
from ccs.core.locking import blocking_operation, exclusive
from ccs.core.workspace import Workspace
from ccs.library.hook_entry import installed
from ccs.library.library import library_folder
from ccs.messages import Refusal, Words, cannot_read, option, quoted, refuse, suggest
from ccs.stored import AddedProfile, Profiles, Settings
from journal import real_path

_NAME = re.compile(r"[^\W_][\w.@+-]{0,62}")


class ProfileSummary(Struct):
    """One profile. `cowork` stands for all of Cowork's config folders."""

    name: str
    path: str
    sessions: int
    email: str | None
    in_use: bool  # Claude Code would use it, if started from here
    added: bool
    read_only: bool
    data_dirs: list[str]  # the desktop app's folders whose rows open its transcripts
    shares_with: str | None  # the profile that its `projects` folder is a link into


class ProfileList(Struct):
    """The profiles that commands cover, and the folders that look like further ones."""

    profiles: list[ProfileSummary]
    candidates: list[str]
    warnings: list[str]


def profiles(workspace: Workspace) -> ProfileList:
    """List the profiles, and the `~/.claude*` folders with sessions that are none yet."""
    survey, where = workspace.survey(), workspace.locations
    found = [_summary(survey, each) for each in where.profiles]
    if cowork := [each for each in survey.profiles if each.origin is Origin.COWORK]:
        sessions = len(survey.within(*cowork).projects.transcripts)
        found.append(
            ProfileSummary(COWORK, where.cowork[0], sessions, None, False, False, True, [], None)
        )
    roots = {each.projects for each in where.profiles}
    unreadable = ((p, why) for p, why in survey.projects.unreadable.items() if p in roots)
    warnings = [f"{cannot_read(path, reason)}." for path, reason in unreadable]
    candidates = worth_adding(workspace.disk, where.home, where.profiles)
    # One with no session yet is where a session is handed when an account hits its limit.
    candidates += with_a_login(workspace.disk, where.home, where.profiles)
    return ProfileList(found, list(dict.fromkeys(candidates)), warnings)


def _summary(survey: Survey, profile: Profile) -> ProfileSummary:
    where, projects = survey.locations, survey.projects
    seen = (c.id.lower() for c in projects.copies if profile in projects.profiles_at(c.folder))
    owner = projects.owner_of_root(profile)
    return ProfileSummary(
        profile.name,
        profile.folder,
        len(set(seen)),
        next(filter(None, (each.email for each in survey.identities_in(profile))), None),
        profile == where.profile,
        profile.origin is Origin.ADDED,
        profile.is_read_only,
        [each.path for each in where.data_dirs if where.profile_of(each) == profile],
        None if owner == profile else owner.name,
    )


def add_profile(
    workspace: Workspace, folder: str, *, name: str | None = None, data_dir: str | None = None
) -> list[str]:
    """Make every command cover this config folder too, and return notes on what follows.

    Adding one again changes its `name`, or the desktop app's folder that is paired with it.
    """
    disk, home = workspace.disk, workspace.locations.home
    real = _usable_folder(workspace, folder)
    # Claude Code finds its sign-in on macOS by the folder's spelling, so links stay as typed.
    typed = os.path.abspath(expand_home(folder, home))
    app = named_data_dir(disk, expand_home(data_dir, home)) if data_dir is not None else None
    with _changing(workspace) as known:
        before = next((p for p in known.added if workspace.directory(p.folder) == real), None)
        others = [each for each in known.added if each is not before]
        name = _free_name(others, before.name if before and name is None else name, typed)
        if rival := next((each for each in others if app and each.data_dir == app), None):
            message = f"{app} is paired with profile {rival.name} already."
            raise refuse("conflict", message, "One folder of the app reads one config folder.")
        spelt = typed if workspace.directory(typed) == real else real
        added = AddedProfile(name, spelt, app or (before.data_dir if before else None))
        known.added = [added if each is before else each for each in known.added]
        known.added += [added] * (before is None)
    notes: list[Words] = [f"{real} is profile {name}. Every command now covers it."]
    survey = workspace.survey()
    if installed(survey) and not installed(survey.within(choose_profile(survey.profiles, name))):
        command = suggest("backup", auto=True, apply=True)
        notes.append("To back it up after every turn too, run " + command + ".")
    return list(map(workspace.wording.text, notes))


def remove_profile(workspace: Workspace, name: str) -> list[str]:
    """Stop covering a profile, and return notes on what follows. None of its files is touched."""
    profile = profile_named(workspace.locations.profiles, name)
    if profile is None or profile.origin is not Origin.ADDED:
        message = f"Profile {quoted(name)} was not added, so it cannot be removed."
        raise refuse("invalid", message, suggest("profiles") + " shows those that were.")
    notes: list[Words] = [f"Profile {profile.name} is removed. Its files stay in {profile.folder}."]
    if installed(workspace.survey().within(profile)):
        stop = f"To stop that, take ccs's two entries out of {profile.settings}."
        notes.append(f"Its hook stays, and backs it up wherever you have agreed to. {stop}")
    with _changing(workspace) as known:
        known.added = [each for each in known.added if each.name != profile.name]
        known.used = sorted({*known.used, str(profile.variable)})  # its changes can be undone
    return list(map(workspace.wording.text, notes))


@contextmanager
def _changing(workspace: Workspace) -> Iterator[Profiles]:
    journal = workspace.journal()
    with exclusive(journal), workspace.stores.changing(Profiles) as known:
        before = len(known.added)
        yield known
        if len(known.added) < before and (problem := blocking_operation(journal)):
            raise Refusal(problem)
    workspace.locate_again()


def _usable_folder(workspace: Workspace, typed: str) -> str:
    disk, where, folder = workspace.disk, workspace.locations, workspace.directory(typed)
    if not disk.is_folder(folder):
        problem = "is not a folder" if disk.stat(folder) else "does not exist"
        raise refuse("not_found", f"{folder} {problem}.", "Create it, or correct the path.")
    default = profile_at(disk, where.home, None).folder
    if folder == default:
        message = f"{folder} is the default profile, which needs no adding."
        raise refuse("invalid", message, "Add the other config folder, and ccs covers both.")
    inner = os.path.join(folder, ".claude")
    if disk.is_folder(os.path.join(inner, "projects")) or not may_be_a_profile(disk, folder):
        step: Words = "Name the folder that CLAUDE_CONFIG_DIR is set to."
        if disk.is_folder(os.path.join(inner, "projects")) and real_path(disk, inner) != default:
            step = "Try " + suggest("profiles add", inner) + "."
        raise refuse("invalid", f"{folder} is no config folder of Claude Code.", step)
    taken = [default, where.own, *(each for each in where.claude_folders if each != folder)]
    with suppress(Refusal):
        taken.append(library_folder(workspace, workspace.stores.load(Settings)))
    for other in (each for each in taken if paths.overlap(folder, each)):
        raise refuse("invalid", f"{folder} overlaps {other}.", "A profile needs its own folder.")
    return folder


def _free_name(others: list[AddedProfile], wanted: str | None, folder: str) -> str:
    step = "Give it another with " + option(name="NAME") + "."
    if wanted is None:
        above, last = os.path.split(folder)
        # A container's folder is usually called just .claude.
        wanted = name_after(os.path.basename(above) if name_after(last) == "claude" else last)
        wanted = re.sub(r"[^\w.@+-]+", "-", wanted).strip("_.@+-")
    if not _NAME.fullmatch(wanted):
        message = "That cannot be a profile's name: use letters, digits and dashes."
        raise refuse("invalid", message, step)
    if wanted.lower() in (*RESERVED_NAMES, *(each.name for each in others)):
        raise refuse("conflict", f"The name {quoted(wanted)} is taken.", step)
    return wanted.lower()
