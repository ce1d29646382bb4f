"""Lists what the library holds, for `ccs library`."""

from msgspec import Struct

from ccs.core import Workspace
from ccs.library.clouds import cloud_of
from ccs.library.library import open_library
from ccs.stored import Settings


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
    warnings = [f"{path}: {reason}" for path, reason in library.store.problems.items()]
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
