"""Finds the config folders that count: the one in use, those added, and any that look like one."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from ccs.claude.profile import DEFAULT, WINDOWS, Origin, Profile, name_after
from ccs.stored import AddedProfile
from journal import Disk, real_path

_SIGNS = {"projects", "sessions", "settings.json", "history.jsonl", ".claude.json", ".config.json"}


def profile_at(disk: Disk, home: str, variable: str | None) -> Profile:
    """The profile that Claude Code uses with this absolute `CLAUDE_CONFIG_DIR`, or with none."""
    usual = real_path(disk, os.path.join(home, ".claude"))
    folder = real_path(disk, variable) if variable else usual
    state = os.path.join(folder if variable else home, ".claude.json")
    with suppress(OSError):
        if disk.stat(preferred := os.path.join(folder, ".config.json")):
            state = preferred
    name = DEFAULT if folder == usual else name_after(os.path.basename(folder))
    return Profile(folder, real_path(disk, state), name, variable)


def with_added(
    disk: Disk, home: str, in_use: Profile, added: Sequence[AddedProfile]
) -> list[Profile]:
    """The profiles to cover, in an order that does not depend on which one is in use."""
    if not added:
        return [in_use]
    default = in_use if in_use.name == DEFAULT else profile_at(disk, home, None)
    found = {default.folder: default} if default is in_use or disk.stat(default.folder) else {}
    for each in added:
        profile = profile_at(disk, home, each.folder)
        data_dirs = (real_path(disk, each.data_dir),) if each.data_dir else ()
        named = profile._replace(name=each.name, origin=Origin.ADDED, data_dirs=data_dirs)
        found.setdefault(profile.folder, named)
    if in_use.folder not in found:
        is_taken = any(each.name == in_use.name for each in found.values())
        found[in_use.folder] = in_use._replace(name=in_use.folder) if is_taken else in_use
    return list(found.values())


def with_windows_side(disk: Disk, known: Sequence[Profile], apps: Iterable[str]) -> list[Profile]:
    """Under WSL, pair each folder of the Windows app with its Windows user's `.claude`."""
    found = {each.folder: each for each in known}
    paired = {path for each in known for path in each.data_dirs}
    for app in (each for each in apps if each not in paired):
        user, in_app_data, _ = app.rpartition(f"{os.sep}AppData{os.sep}")
        with suppress(OSError):
            if in_app_data and disk.is_folder(os.path.join(user, ".claude", "projects")):
                side = profile_at(disk, user, None)._replace(name=WINDOWS, origin=Origin.WINDOWS)
                side = found.get(side.folder, side)
                found[side.folder] = side._replace(data_dirs=(*side.data_dirs, app))
    return list(found.values())


def may_be_a_profile(disk: Disk, folder: str) -> bool:
    """Whether a folder has something that Claude Code puts in one, or is still empty."""
    names = disk.names(folder)
    return not names or not _SIGNS.isdisjoint(names)


def worth_adding(disk: Disk, home: str, covered: Sequence[Profile]) -> list[str]:
    """The folders to add, so that all `~/.claude*` folders with transcripts are always covered."""
    default = profile_at(disk, home, None).folder
    found = list(lookalikes(disk, home, covered))
    others = [each for each in found if real_path(disk, each) != default]
    # Adding any folder brings the default one in, and the one in use should not drop out.
    named = (each for each in covered if each.origin is Origin.USUAL and each.name != DEFAULT)
    return [*(each.folder for each in named if found or len(covered) > 1), *others]


def lookalikes(disk: Disk, home: str, covered: Iterable[Profile]) -> Iterator[str]:
    """The `~/.claude*` folders that have transcripts, and are none of these profiles."""
    return _named_like_one(disk, home, covered, _has_transcripts)


def with_a_login(disk: Disk, home: str, covered: Iterable[Profile]) -> Iterator[str]:
    """As `lookalikes`, but those that Claude Code has been started in, with a session or not."""
    return _named_like_one(disk, home, covered, lambda d, path: ".claude.json" in d.names(path))


def _named_like_one(
    disk: Disk, home: str, covered: Iterable[Profile], counts: Callable[[Disk, str], bool]
) -> Iterator[str]:
    known = {each.folder for each in covered}
    names: list[str] = []
    with suppress(OSError):
        names = [name for name in disk.names(home) if name.lower().startswith(".claude")]
    for folder in (os.path.join(home, name) for name in names):
        with suppress(OSError):
            if real_path(disk, folder) not in known and counts(disk, folder):
                known.add(real_path(disk, folder))
                yield folder


def _has_transcripts(disk: Disk, folder: str) -> bool:
    root = os.path.join(folder, "projects")
    projects = filter(disk.is_folder, (os.path.join(root, name) for name in disk.names(root)))
    return any(name.endswith(".jsonl") for each in projects for name in disk.names(each))
