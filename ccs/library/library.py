"""The library as this machine sees it: where it is, its copies, and our name in it."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript, TranscriptFacts
from ccs.core.workspace import Workspace
from ccs.library.store.format1 import FolderStore, read_small_file
from ccs.library.store.interface import LibraryCopy, LibraryStore
from ccs.library.store.records import MACHINE_NAME, MACHINE_PATTERN, MachineFile
from ccs.messages import Refusal, cannot_read, quoted, refuse, suggest
from ccs.stored import Settings
from journal import Disk, codec


class Library:
    """One library folder, and this machine's name in it. `folder` is a real path."""

    def __init__(self, disk: Disk, folder: str, machine: str) -> None:
        self._disk, self.folder, self.machine = disk, folder, machine
        self.own_folder = os.path.join(folder, machine)
        self.store: LibraryStore = FolderStore(disk, folder)

    @cached_property
    def by_session(self) -> dict[str, list[LibraryCopy]]:
        """Every session's copies, by its id in lower case."""
        return self.copies_where(lambda identifier: True)

    def copies_where(self, wanted: Callable[[str], bool]) -> dict[str, list[LibraryCopy]]:
        """The copies of each session whose id is `wanted`, those with the most messages first."""
        found: dict[str, list[LibraryCopy]] = {}
        for copy in self.store.copies(wanted):
            found.setdefault(copy.record.id.lower(), []).append(copy)
        for copies in found.values():
            copies.sort(key=lambda c: (-c.record.messages, -c.record.last_used, c.machine))
        return found

    @property
    def all_copies(self) -> list[LibraryCopy]:
        """The copies of all sessions, by all machines."""
        return [copy for copies in self.by_session.values() for copy in copies]

    def own_copy(self, session_id: str) -> LibraryCopy | None:
        """This machine's copy of a session."""
        ours = (
            copy for copy in self.by_session.get(session_id, []) if copy.machine == self.machine
        )
        return next(ours, None)

    @property
    def own_copies(self) -> list[LibraryCopy]:
        """All of this machine's copies."""
        return list(filter(None, map(self.own_copy, self.by_session)))

    def owner(self) -> str | None:
        """The id of the machine that has claimed our name."""
        path = os.path.join(self.own_folder, MACHINE_NAME)
        try:
            return codec.decode(read_small_file(self._disk, path), MachineFile).id
        except FileNotFoundError:
            return None
        except (OSError, ValueError) as error:
            step = "It may be half-synced: try again later, or delete it."
            raise refuse("unreadable", f"{cannot_read(path, error)}.", step) from None

    def users_of_our_name(self) -> set[str]:
        """The ids of the machines that have published under our name."""
        ids = (self.owner(), *(copy.record.machine_id for copy in self.own_copies))
        return set(filter(None, ids))

    def require_own_name(self, settings: Settings) -> None:
        """Refuse if another machine publishes under our name."""
        if self.users_of_our_name() - {settings.machine_id, *settings.former_machine_ids}:
            take_over = suggest("library name", self.machine, yes=True)
            raise refuse(
                "conflict",
                f"Another machine uses the name {self.machine} in {self.folder}.",
                "Give this one its own, with " + suggest("library name", "NAME") + ".",
                "If that was this machine before a reinstall, run " + take_over + ".",
            )


def _as_session(survey: Survey, store: LibraryStore, copy: LibraryCopy) -> Session | None:
    record, file = copy.record, copy.record.transcript
    try:
        stat = store.stat(copy, file)
    except OSError:
        stat = None
    if stat is None:
        return None
    facts = TranscriptFacts(record.directory, record.title, last_message_at=record.last_used)
    transcript = Transcript(record.id, store.path_of(copy, file), stat, facts)
    local = survey.session_by_id.get(record.id.lower())
    session = Session(record.id, [transcript], local.rows if local else [])
    session.machine, session.open_in_library = copy.machine, partial(store.open, copy, file)
    return session


def with_library(survey: Survey, library: Library) -> list[Session]:
    """This machine's sessions and those that only the library has, newest first."""
    found, here = {}, survey.projects.transcripts
    for identifier, copies in library.copies_where(lambda each: each not in here).items():
        sessions = (_as_session(survey, library.store, copy) for copy in copies)
        if session := next(filter(None, sessions), None):
            found[identifier] = session
    local = [s for s in survey.sessions if s.transcript_id is None or s.id not in found]
    return sorted(
        [*local, *found.values()], key=lambda session: (-session.last_activity, session.id)
    )


def default_machine_name() -> str:
    """A valid machine name that is made from the host's name."""
    import socket

    host = socket.gethostname().partition(".")[0]
    return re.sub(r"[\W_]+", "-", host)[:60].strip("-") or "machine"


def open_library(
    workspace: Workspace, settings: Settings, folder: str | None = None, machine: str | None = None
) -> Library:
    """Open a library, by default the one in the settings. Its folder need not exist."""
    real = library_folder(workspace, settings) if folder is None else workspace.directory(folder)
    name = machine if machine is not None else settings.machine or default_machine_name()
    if not MACHINE_PATTERN.fullmatch(name):
        message = f"{quoted(name)} cannot be a machine's name."
        raise refuse("invalid", message, "Use letters, digits and dashes.")
    # In lower case, so that it is one name on every file system.
    return Library(workspace.disk, real, name.lower())


def library_if_any(workspace: Workspace) -> Library | None:
    """The library in use, or None if its folder is missing or it cannot be opened."""
    with suppress(Refusal, OSError):
        settings = workspace.stores.load(Settings)
        if workspace.disk.is_folder(library_folder(workspace, settings)):
            return open_library(workspace, settings)
    return None


def known_libraries(workspace: Workspace) -> list[Library]:
    """The library in use and then those used before, leaving out any whose folder is missing."""
    with suppress(Refusal, OSError):
        settings = workspace.stores.load(Settings)
        folders = dict.fromkeys([library_folder(workspace, settings), *settings.libraries])
        there = filter(workspace.disk.is_folder, folders)
        return [open_library(workspace, settings, folder) for folder in there]
    return []


def library_folder(workspace: Workspace, settings: Settings) -> str:
    """The real path of the library in the settings, by default `~/.ccs-library`."""
    return workspace.directory(settings.library or os.path.join("~", ".ccs-library"))
