import msgspec
from msgspec import Struct

from ccs.core.workspace import Workspace
from ccs.find.listing import SessionSummary, all_sessions, backup_warnings, summarize, warnings_of
from ccs.sidebars.accounts import SidebarSummary, describe_sidebars


class Overview(Struct):
    """Every session, beside the sidebars that can show it."""

    sessions: list[SessionSummary]
    sidebars: list[SidebarSummary]  # without the empty folders that the app never shows
    warnings: list[str]
    searched: list[str]  # the folders that were read


def overview(workspace: Workspace) -> Overview:
    """List every session and every sidebar that the app shows, from one reading of the files."""
    survey = workspace.survey()
    sessions = [summarize(survey, session) for session in all_sessions(workspace, survey)]
    described = describe_sidebars(survey, shown_only=True)
    sidebars = msgspec.convert(described, list[SidebarSummary], from_attributes=True)
    warnings = [*backup_warnings(workspace, survey), *warnings_of(survey)]
    return Overview(sessions, sidebars, warnings, workspace.locations.claude_folders)
