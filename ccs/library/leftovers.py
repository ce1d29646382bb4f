"""Finds what an interrupted operation left in a library, where no record leads to it."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from ccs.claude.sidebars import UUID
from ccs.library.folder import Library
from ccs.library.records import RECORD_NAME, is_safe
from journal.disk import Disk
from journal.private_names import parse_private_name, public_name


def private_files(library: Library, is_our_operation: Callable[[str], bool]) -> Iterator[str]:
    """Other machines' operations, which may be under way, show through a sync client too."""
    own = os.path.join(library.own_folder, "")
    with suppress(OSError):
        for path in library.files(private=True):
            name = parse_private_name(path)
            if name and (path.startswith(own) or is_our_operation(name.op_id)):
                yield path


def unrecorded_files(disk: Disk, library: Library) -> Iterator[str]:
    """The files of this machine's copies that have no record, or have outgrown it."""
    with suppress(OSError):
        for name in filter(UUID.fullmatch, disk.names(library.own_folder)):
            folder, entry = os.path.join(library.own_folder, name), library.own_entry(name.lower())
            found = disk.stat(os.path.join(folder, f"{name}.jsonl"))
            if entry is None and disk.stat(os.path.join(folder, RECORD_NAME)):
                continue  # a record that cannot be read here is the library's to report
            if entry is None or (found and found.size > entry.record.transcript.size):
                yield from (p for p in library.files(folder) if place_in(library, p))


def place_in(library: Library, path: str) -> str | None:
    """The path that a session's file has in its record. None for any other file."""
    names = os.path.relpath(public_name(path), library.folder).split(os.sep)
    relative = "/".join(names[2:])
    return relative if is_safe(relative) else None
