from msgspec import Struct

from ccs.core.workspace import Workspace
from ccs.library.clouds import cloud_of
from ccs.library.library import open_library
from ccs.library.store.interface import LibraryCopy
from ccs.stored import Settings


class LibrarySession(Struct):
    """One session in the library, and the machines that have a copy of it there."""

    session_id: str
    title: str | None
    last_activity: int
    last_used_by: str
    machines: list[str]
    size: int  # of all machines' copies
    here: bool  # this machine has a transcript of it


class LibraryOverview(Struct):
    """The library's folder and sessions. `cloud` names the client that syncs it, if any."""

    folder: str
    machine: str
    cloud: str | None
    size: int
    sessions: list[LibrarySession]
    excluded: list[str]
    warnings: list[str]


def library_overview(workspace: Workspace) -> LibraryOverview:
    """List what the library holds, the most recently used session first."""
    settings, local = workspace.stores.load(Settings), workspace.survey().projects.transcripts
    library = open_library(workspace, settings)
    sessions = [_describe(copies, each in local) for each, copies in library.by_session.items()]
    warnings = [f"{path}: {reason}" for path, reason in library.store.problems.items()]
    if settings.library and not workspace.disk.is_folder(library.folder):
        warnings.append(f"{library.folder} does not exist. Is its drive or its sync client off?")
    cloud = cloud_of(workspace.disk, library.folder, workspace.locations.home)
    sessions.sort(key=lambda session: -session.last_activity)
    size, where = sum(session.size for session in sessions), (library.folder, library.machine)
    return LibraryOverview(*where, cloud, size, sessions, settings.excluded, warnings)


def _describe(copies: list[LibraryCopy], here: bool) -> LibrarySession:
    # An imported copy has the same last message and a stamp, so the smaller is the author's.
    latest = max(copies, key=lambda copy: (copy.record.last_used, -copy.record.transcript.size))
    record, machines = latest.record, sorted(copy.machine for copy in copies)
    size = sum(file.size for copy in copies for file in copy.record.files)
    return LibrarySession(
        record.id, record.title, record.last_used, latest.machine, machines, size, here
    )
