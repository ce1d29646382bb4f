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
    profiles: list[str] = []  # by name
    changeable_profiles: list[str] = []  # those that a session can be moved to


def overview(workspace: Workspace) -> Overview:
    """List every session and every sidebar that the app shows, from one reading of the files."""
    survey = workspace.survey()
    sessions = [summarize(survey, session) for session in all_sessions(workspace, survey)]
    described = describe_sidebars(survey, shown_only=True)
    sidebars = msgspec.convert(described, list[SidebarSummary], from_attributes=True)
    warnings = [*backup_warnings(workspace, survey), *warnings_of(survey)]
    profiles = list(dict.fromkeys(each.name for each in survey.profiles))
    changeable = [each.name for each in survey.profiles if not each.is_read_only]
    searched = workspace.locations.claude_folders
    return Overview(sessions, sidebars, warnings, searched, profiles, changeable)
