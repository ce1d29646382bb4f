"""Finds files that no record or name leads to, in the libraries and among Claude's."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ccs.claude import paths
from ccs.claude.desktop.sidebars import UUID
from ccs.claude.survey import Survey
from ccs.core.workspace import Workspace
from ccs.library.files import local_path
from ccs.library.library import Library, known_libraries
from ccs.library.store.format1 import files_under
from ccs.library.store.records import RECORD_NAME, File, is_safe
from ccs.messages import HoldBack
from journal import Disk, parse_private_name, public_name


def _private_files(
    disk: Disk, library: Library, is_our_operation: Callable[[str], bool]
) -> Iterator[str]:
    """Yield our files under private names. Other machines' may be in use, so are left out."""
    own = os.path.join(library.own_folder, "")
    with suppress(OSError):
        for path in files_under(disk, library.folder, private=True):
            name = parse_private_name(path)
            if name and (path.startswith(own) or is_our_operation(name.op_id)):
                yield path


def _unrecorded_files(disk: Disk, library: Library) -> Iterator[str]:
    """The files of this machine's copies that have no record, or have outgrown it."""
    with suppress(OSError):
        for name in filter(UUID.fullmatch, disk.names(library.own_folder)):
            folder = os.path.join(library.own_folder, name)
            copy = next((each for each in library.own(name.lower()) if not each.packs), None)
            found = disk.stat(os.path.join(folder, f"{name}.jsonl"))
            if copy is None and disk.stat(os.path.join(folder, RECORD_NAME)):
                continue  # a record that cannot be read here is the library's to report
            if copy is None or (found and found.size > copy.record.transcript.size):
                yield from (p for p in files_under(disk, folder) if _place_in(library, p))


def _place_in(library: Library, path: str) -> str | None:
    """The path that a session's file has in its record. None for any other file."""
    names = os.path.relpath(public_name(path), library.folder).split(os.sep)
    relative = "/".join(names[2:])
    return relative if is_safe(relative) else None


class Leftovers(NamedTuple):
    """Files that no recovery will settle: under private names, or in a library with no record."""

    paths: Sequence[str]
    libraries: Sequence[Library]

    def in_library(self, path: str) -> File | None:
        """The leftover as a file of a session's library copy, or None if it is not one."""
        around = (each for each in self.libraries if paths.below(path, each.folder))
        place = next((_place_in(library, path) for library in around), None)
        return File(place, 0, "", 0) if place else None

    def keeper_of(self, survey: Survey, path: str) -> str | None:
        """The path of a properly named file that holds all of this leftover, or None."""
        original, file = public_name(path), self.in_library(path)
        name = os.path.basename(original)
        owner = (file.owner if file else name.removesuffix(".jsonl")).lower()
        places = [] if original in self.paths else [original]
        for copy in survey.projects.transcripts.get(owner, []):
            places.append(local_path(survey, file, copy.folder, copy.id) if file else copy.path)
        for library in self.libraries:
            for shared in library.by_session.get(owner, []):
                recorded = (each for each in shared.record.files if each.names[-1] == name)
                found = (library.store.path_of(shared, each) for each in recorded)
                places += [each for each in found if each not in self.paths]
        return next((keeper for keeper in places if survey.holds(keeper, path)), None)


def left_behind(
    workspace: Workspace, survey: Survey, unfinished: Collection[str], *, thorough: bool
) -> Leftovers:
    """Find the files that no recovery will settle. `thorough` also walks every side folder."""
    disk, ops_folder = workspace.disk, workspace.journal().ops_folder
    libraries = known_libraries(workspace)
    found = survey.all_private_files() if thorough else survey.private_files
    for library in libraries:
        found += _private_files(
            disk, library, lambda op: bool(disk.stat(os.path.join(ops_folder, op)))
        )
    private = [p for p in found if (name := parse_private_name(p)) and name.op_id not in unfinished]
    # Until recovery, a copy may be ahead of its record.
    unrecorded = [] if unfinished else [p for e in libraries for p in _unrecorded_files(disk, e)]
    candidates = Leftovers([*private, *unrecorded], libraries)
    held = set()
    for path in unrecorded:
        with suppress(HoldBack, OSError):
            if candidates.keeper_of(survey, path):
                held.add(path)
    return Leftovers([path for path in candidates.paths if path not in held], libraries)
