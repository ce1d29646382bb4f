"""Gathers a session's traces into one list."""

from itertools import groupby
from typing import get_args

from msgspec import structs

from ccs.core.choosing import choose_session
from ccs.core.workspace import Workspace
from ccs.find.listing import SessionSummary, Warn, all_sessions, ignore_warning
from ccs.find.traces.clues import Clues, FileGroup, Kind
from ccs.find.traces.in_claude import in_claudes_files
from ccs.find.traces.in_library import in_library
from ccs.find.traces.in_own import in_own_folder
from ccs.library.library import known_libraries
from ccs.stored import Settings


def session_files(
    workspace: Workspace, session: SessionSummary, warn: Warn = ignore_warning
) -> list[FileGroup]:
    """Every path that holds any of a session. `warn` is told of places that cannot be checked."""
    survey, libraries = workspace.survey(), known_libraries(workspace)
    sessions = all_sessions(workspace, survey)
    exact = next((each for each in sessions if each.id == session.id.lower()), None)
    copies = [copy for library in libraries for copy in library.all_copies]
    clues = Clues(survey, exact or choose_session(sessions, session.id), copies, warn)
    for path, why in survey.unreadable.items():
        clues.unchecked(path, why)
    settings = workspace.stores.load(Settings)
    for folder in dict.fromkeys(filter(None, [settings.library, *settings.libraries])):
        if not workspace.disk.is_folder(folder):
            clues.unchecked(folder, "this library is not there")
    groups = list(in_claudes_files(clues))
    claudes = [path for group in groups for path in group.paths]
    groups += (group for library in libraries for group in in_library(clues, library.folder))
    return _merged([*groups, *in_own_folder(clues, claudes)])


def _merged(groups: list[FileGroup]) -> list[FileGroup]:
    """One group for each kind and version, in which each path is once."""

    def place(group: FileGroup) -> tuple[str, int, str, int]:
        kind = get_args(Kind).index(group.kind)
        return group.related or "", kind, group.machine or "", group.version or 0

    merged: list[FileGroup] = []
    listed: set[str] = set()
    for _, run in groupby(sorted(groups, key=place), place):
        alike = list(run)
        if paths := {path for group in alike for path in group.paths} - listed:
            merged.append(structs.replace(alike[0], paths=sorted(paths)))
            listed |= paths
    return merged
