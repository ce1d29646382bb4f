"""Writes to files that only ccs uses: its cache, its settings, the journal's housekeeping."""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from journal.disk.interface import Disk

_DRAFT = re.compile(r".+\.([0-9]{1,9})\.draft")


def missing_folders(disk: Disk, folder: str) -> list[str]:
    """The folder and those of its parents that do not exist, outermost first."""
    missing: list[str] = []
    while disk.stat(folder) is None and folder not in missing:
        missing.insert(0, folder)
        folder = os.path.dirname(folder)
    return missing


def make_folders(disk: Disk, folder: str) -> None:
    """Make a folder and its missing parents, durably."""
    missing = missing_folders(disk, folder)
    for path in missing:
        with suppress(FileExistsError):
            disk.make_folder(path)
    disk.sync(map(os.path.dirname, missing))


def save(disk: Disk, path: str, data: bytes, *, durable: bool = True) -> None:
    """Replace a file whole: a reader sees the old bytes or the new."""
    folder = os.path.dirname(path)
    make_folders(disk, folder)
    draft = f"{path}.{os.getpid()}.draft"
    with suppress(FileNotFoundError):
        disk.unlink(draft)
    try:
        disk.create(draft, [data], 0o600)
        if durable:
            disk.sync([draft])
        disk.rename_over(draft, path)
    except OSError:
        with suppress(OSError):
            disk.unlink(draft)
        raise
    if durable:
        disk.sync([folder])


def sweep_drafts(disk: Disk, folder: str, is_running: Callable[[int], bool]) -> None:
    """Remove the drafts that `save` left. It takes no lock, so those of running processes stay."""
    with suppress(OSError):  # a draft blocks nothing, and the next sweep tries again
        for name in disk.names(folder):
            if (draft := _DRAFT.fullmatch(name)) and not is_running(int(draft[1])):
                disk.unlink(os.path.join(folder, name))


def remove(disk: Disk, path: str) -> None:
    """Remove one of ccs's own notes, which holds nothing of the user's."""
    disk.unlink(path)


def remove_folder(disk: Disk, folder: str) -> None:
    """Remove a flat folder of the journal's own, with its files."""
    for name in disk.names(folder):
        disk.unlink(os.path.join(folder, name))
    disk.remove_folder(folder)
