"""Reads format 1: `<library>/<machine>/<session id>/`, with a record and its files."""

import os
import re
from collections.abc import Callable, Iterator
from typing import BinaryIO

from ccs.claude.desktop.sidebars import UUID
from ccs.library.store import records
from ccs.library.store.interface import LibraryCopy, LibraryStore
from ccs.library.store.records import File, NewerFormat
from ccs.messages import HoldBack, Kind, Problem, cannot_read, why
from journal import Disk, Stat, file_digest, parse_private_name

# As Syncthing, Dropbox, Google Drive, iCloud and OneDrive name them.
_CONFLICT_COPY = re.compile(
    r"sync-conflict-|conflicted copy| \(\d+\)(\.|$)| \d+(\.|$)"
    r"|^(record|[0-9a-f-]{36})-.+\.jsonl?$",
    re.IGNORECASE,
)
# Syncthing's files, and what the systems keep at the root of a drive.
_NOT_OURS = re.compile(
    r"\.st|\.syncthing\.|\.Trash|\.Spotlight-|\.fseventsd|\.TemporaryItems|\.DocumentRevisions-"
    r"|\$RECYCLE\.BIN|System Volume Information|lost\+found",
    re.IGNORECASE,
)
_LATER = "It is tried again next time."


class FolderStore(LibraryStore):
    """Reads library copies that are kept as whole files, in a folder for each."""

    def __init__(self, disk: Disk, folder: str) -> None:
        super().__init__()
        self._disk, self._folder = disk, folder

    def copies(self, wanted: Callable[[str], bool]) -> Iterator[LibraryCopy]:
        for machine in self._folders(self._folder, records.MACHINE_PATTERN.fullmatch):
            for name in self._folders(os.path.join(self._folder, machine), UUID.fullmatch):
                if wanted(name.lower()) and (copy := self._read_copy(machine, name)):
                    yield copy

    def stat(self, copy: LibraryCopy, file: File) -> Stat | None:
        found = self._disk.stat(path := self.path_of(copy, file))
        return found if found and found.is_file and self._disk.resolve(path) == path else None

    def open(self, copy: LibraryCopy, file: File) -> BinaryIO:
        return self._disk.open(self.path_of(copy, file))

    def fetch(self, copy: LibraryCopy, file: File) -> str:
        path = self.path_of(copy, file)
        try:
            if self._disk.stat(path) is None:
                message = f"{path} has not arrived, or is only a cloud placeholder."
                raise HoldBack("not_found", message, _LATER)
            if (found := self.stat(copy, file)) is None:
                raise HoldBack("damaged", f"{path} is a link or a folder, not a file")
            if found.size != file.size or file_digest(self._disk, path) != file.digest:
                message = f"{path} does not match its record's digest: it may be half-synced."
                raise HoldBack("damaged", message, _LATER)
        except OSError as error:
            raise HoldBack("unreadable", f"{cannot_read(path, error)}.", _LATER) from None
        return path

    def path_of(self, copy: LibraryCopy, file: File) -> str:
        return os.path.join(copy.folder, *file.names)

    def _folders(self, parent: str, is_valid: Callable[[str], object]) -> Iterator[str]:
        try:
            for name in self._disk.names(parent):
                path, hidden = os.path.join(parent, name), name[0] == "." or _NOT_OURS.match(name)
                if hidden or not (found := self._disk.stat(path)) or self._is_conflict_copy(path):
                    continue
                if found.is_link:
                    message = "it is a link, which the library never follows"
                    self.problems[path] = Problem("invalid", message)
                elif found.is_folder and is_valid(name):
                    yield name
                elif found.is_folder:
                    message = "its name is not a valid machine name or session id"
                    self.problems[path] = Problem("invalid", message)
        except OSError as error:
            self.problems[parent] = Problem("unreadable", cannot_read("it", error))

    def _is_conflict_copy(self, path: str) -> bool:
        if found := _CONFLICT_COPY.search(os.path.basename(path)):
            self.conflict_copies.append(path)
        return bool(found)

    def _read_copy(self, machine: str, name: str) -> LibraryCopy | None:
        folder = os.path.join(self._folder, machine, name)
        try:
            names = self._disk.names(folder)
            present = [n for n in names if not self._is_conflict_copy(os.path.join(folder, n))]
            if records.RECORD_NAME in present:
                data = read_small_file(self._disk, os.path.join(folder, records.RECORD_NAME))
                return LibraryCopy(machine, folder, records.parse_record(data, name))
            if any(each.endswith((".jsonl", ".icloud")) for each in present):
                message = "its record has not arrived, or is a placeholder."
                self.problems[folder] = Problem("not_found", message, _LATER)
        except (OSError, ValueError) as error:
            kind: Kind = "newer_format" if isinstance(error, NewerFormat) else "damaged"
            self.problems[folder] = Problem(kind, f"its record is passed over: {why(error)}")
        return None


def read_small_file(disk: Disk, path: str) -> bytes:
    """Read a record or a machine's file. Raises ValueError for anything that cannot be one."""
    found = disk.stat(path)
    if found and not (found.is_file and found.size <= records.LARGEST_RECORD):
        raise ValueError("it is a link, a folder or far too large")
    return disk.read(path)


def files_under(disk: Disk, folder: str, *, private: bool = False) -> Iterator[str]:
    """Every regular file but a sync client's own. With `private`, operations' files too."""
    for name in disk.names(folder):
        path = os.path.join(folder, name)
        ignored = not private if parse_private_name(name) else _NOT_OURS.match(name)
        found = None if ignored else disk.stat(path)
        if found and found.is_folder:
            yield from files_under(disk, path, private=private)
        elif found and found.is_file:
            yield path
