"""The guarded removal: the only code that unlinks a file outside the journal's own folder."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from journal.disk.interface import Disk
from journal.disk.private_names import parse_private_name
from journal.effects.evidence import holds, is_blank_staging, starts_with
from journal.records import Kept


class Removal(NamedTuple):
    """A name to remove, and where to look for its content."""

    path: str
    aside: str  # the same as `path` for a pack, or a file that has a private name
    keepers: tuple[str, ...] = ()  # files of which one must hold its content
    exactly: bool = False  # the keeper must be identical: a shorter row may be half saved
    draft: bool = False  # the staged form of an edit, which needs no keeper
    judge: Callable[[str], bool] | None = None  # for a pack or a mend: reads it and its keepers


def remove_guarded(disk: Disk, removals: Sequence[Removal]) -> list[Kept]:
    """Remove each name whose content is in another file at this moment, and return the rest.

    A file is renamed aside before it is judged, so that no later write by name can reach it and
    no keeper can be the same name by another route. The removals are not made durable.
    """
    present = [r for r in removals if disk.stat(r.aside) or disk.stat(r.path)]
    keepers = dict.fromkeys(keeper for removal in present for keeper in removal.keepers)
    disk.sync(dict.fromkeys([*keepers, *map(os.path.dirname, keepers)]))
    return [kept for removal in present if (kept := _remove(disk, removal))]


def may_unlink(disk: Disk, removal: Removal) -> bool:
    """Whether the file at `removal.aside` can go without loss. Every removal follows this rule."""
    path, keepers = removal.aside, removal.keepers
    if removal.judge:
        return removal.judge(path)
    if removal.exactly:
        return any(starts_with(disk, k, path) and starts_with(disk, path, k) for k in keepers)
    return (
        removal.draft
        or any(holds(disk, keeper, path, removal.path) for keeper in keepers)
        or is_blank_staging(disk, path, removal.path)
    )


def _remove(disk: Disk, removal: Removal) -> Kept | None:
    # An earlier attempt may have stopped with the file aside.
    if kept := _settle(disk, removal):
        return kept
    if removal.path == removal.aside:
        return None
    try:
        disk.rename(removal.path, removal.aside)
    except FileNotFoundError:
        return None
    try:
        return _settle(disk, removal)
    except OSError:
        with suppress(OSError):  # what cannot be judged must not stay hidden
            disk.rename(removal.aside, removal.path)
        raise


def _settle(disk: Disk, removal: Removal) -> Kept | None:
    if disk.stat(removal.aside) is None:
        return None
    if may_unlink(disk, removal):
        disk.unlink(removal.aside)
        return None
    why = "changed by another program" if removal.exactly else "no other file holds all of it"
    if removal.path != removal.aside:
        try:
            disk.rename(removal.aside, removal.path)
            return Kept(removal.path, why)
        except FileExistsError:  # the file that took its name may hold it
            left = remove_guarded(disk, [Removal(removal.aside, removal.aside, (removal.path,))])
            return left[0] if left else None
    hidden = parse_private_name(removal.aside) is not None
    return Kept(removal.aside, why + "; left under a private name" * hidden)
