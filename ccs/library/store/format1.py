"""Reads the library: `<library>/<machine>/<session id>/`, with a record and the files it names."""

import os
import re
from collections.abc import Callable, Container, Iterator
from functools import cached_property
from typing import NamedTuple

from ccs.claude import UUID
from ccs.library.store.records import (
    LARGEST_RECORD,
    MACHINE,
    MACHINE_NAME,
    RECORD_NAME,
    File,
    MachineFile,
    Record,
    parse_record,
)
from ccs.messages import Refusal, why
from ccs.stored import Settings
from journal import Disk, codec, digest_of, file_digest, parse_private_name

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


class LibraryCopy(NamedTuple):
    """One machine's copy of one session."""

    machine: str
    folder: str
    record: Record
    digest: str  # of the record's file

    @property
    def key(self) -> str:
        return f"{self.machine}/{self.record.id}"

    @property
    def transcript_path(self) -> str:
        return self.path_of(self.record.transcript)

    def path_of(self, file: File) -> str:
        return os.path.join(self.folder, *file.names)


class Library:
    def __init__(self, disk: Disk, folder: str, machine: str) -> None:
        """`folder` is a real path, and `machine` is this machine's name."""
        self._disk = disk
        self.folder = folder
        self.machine = machine
        self.own_folder = os.path.join(folder, machine)
        self.problems: dict[str, str] = {}  # what was passed over, by path
        self.conflict_copies: list[str] = []

    @cached_property
    def entries(self) -> dict[str, list[LibraryCopy]]:
        """By session id, in lower case. The copy with the most messages comes first."""
        return self.entries_except(())

    def entries_except(self, ids: Container[str]) -> dict[str, list[LibraryCopy]]:
        found: dict[str, list[LibraryCopy]] = {}
        for machine in self._folders(self.folder, MACHINE.fullmatch):
            for name in self._folders(os.path.join(self.folder, machine), UUID.fullmatch):
                if name.lower() not in ids and (entry := self._entry(machine, name)):
                    found.setdefault(name.lower(), []).append(entry)
        for copies in found.values():
            copies.sort(key=lambda e: (-e.record.messages, -e.record.last_used, e.machine))
        return found

    def own_entry(self, session_id: str) -> LibraryCopy | None:
        return next(
            (e for e in self.entries.get(session_id, []) if e.machine == self.machine), None
        )

    @property
    def own_entries(self) -> list[LibraryCopy]:
        return list(filter(None, map(self.own_entry, self.entries)))

    def owner(self) -> str | None:
        """The id of the machine that has claimed our name."""
        try:
            return codec.decode(self._small_file(self.own_folder, MACHINE_NAME), MachineFile).id
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            raise Refusal(
                f"{os.path.join(self.own_folder, MACHINE_NAME)} cannot be read ({why(error)}). "
                "It may be half-synced: try again later, or delete it."
            ) from None

    def users_of_our_name(self) -> set[str]:
        ids = (self.owner(), *(entry.record.machine_id for entry in self.own_entries))
        return set(filter(None, ids))

    def require_own_name(self, settings: Settings) -> None:
        if self.users_of_our_name() - {settings.machine_id, *settings.former_machine_ids}:
            raise Refusal(
                f"Another machine uses the name {self.machine} in {self.folder}. Give this one "
                "its own, with `ccs library name NAME`. If that was this machine before a "
                f"reinstall, run `ccs library name {self.machine} --yes`."
            )

    def is_plain(self, path: str) -> bool:
        """A regular file, reached through no link."""
        found = self._disk.stat(path)
        return bool(found and found.is_file) and self._disk.resolve(path) == path

    def flaw(self, entry: LibraryCopy, file: File) -> str | None:
        """Why the file on the disk is not the one that the record names."""
        path = entry.path_of(file)
        try:
            found = self._disk.stat(path)
            if found is None:
                return f"{path} has not arrived, or is only a cloud placeholder. {_LATER}"
            if not self.is_plain(path):
                return f"{path} is a link or a folder, not a file"
            if found.size != file.size or file_digest(self._disk, path) != file.digest:
                return f"{path} does not match its record's digest: it may be half-synced. {_LATER}"
        except OSError as error:
            return f"{path} cannot be read ({why(error)}). {_LATER}"
        return None

    def files(self, folder: str | None = None, *, private: bool = False) -> Iterator[str]:
        """Every regular file but a sync client's own. With `private`, operations' files too."""
        for name in self._disk.names(folder or self.folder):
            path = os.path.join(folder or self.folder, name)
            is_private = parse_private_name(name) is not None
            ignored = not private if is_private else _NOT_OURS.match(name)
            found = None if ignored else self._disk.stat(path)
            if found and found.is_folder:
                yield from self.files(path, private=private)
            elif found and found.is_file:
                yield path

    def _folders(self, parent: str, is_valid: Callable[[str], object]) -> Iterator[str]:
        try:
            for name in self._disk.names(parent):
                path = os.path.join(parent, name)
                found = (
                    None if name.startswith(".") or _NOT_OURS.match(name) else self._disk.stat(path)
                )
                if found is None or self._is_conflict_copy(path):
                    continue
                if found.is_link:
                    self.problems[path] = "it is a link, which the library never follows"
                elif found.is_folder and is_valid(name):
                    yield name
                elif found.is_folder:
                    self.problems[path] = "its name is not a valid machine name or session id"
        except OSError as error:
            self.problems[parent] = f"it cannot be read ({why(error)})"

    def _is_conflict_copy(self, path: str) -> bool:
        if found := _CONFLICT_COPY.search(os.path.basename(path)):
            self.conflict_copies.append(path)
        return bool(found)

    def _entry(self, machine: str, name: str) -> LibraryCopy | None:
        folder = os.path.join(self.folder, machine, name)
        try:
            names = self._disk.names(folder)
            present = [n for n in names if not self._is_conflict_copy(os.path.join(folder, n))]
            if RECORD_NAME in present:
                data = self._small_file(folder, RECORD_NAME)
                return LibraryCopy(machine, folder, parse_record(data, name), digest_of([data]))
            if any(each.endswith((".jsonl", ".icloud")) for each in present):
                self.problems[folder] = f"its record has not arrived, or is a placeholder. {_LATER}"
        except (OSError, ValueError) as error:
            self.problems[folder] = f"its record is passed over: {why(error)}"
        return None

    def _small_file(self, folder: str, name: str) -> bytes:
        path = os.path.join(folder, name)
        found = self._disk.stat(path)
        if found and not (found.is_file and found.size <= LARGEST_RECORD):
            raise ValueError("it is a link, a folder or far too large")
        return self._disk.read(path)
