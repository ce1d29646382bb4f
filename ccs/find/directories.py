import os

from ccs.core.plan import Plan, about_of
from ccs.core.workspace import Workspace
from ccs.library.library import library_if_any
from ccs.move.relocation import directories_of
from journal import Log


def known_directories(workspace: Workspace) -> set[str]:
    """Every project directory that sessions, rows, journal or library name, for anonymizing."""
    survey = workspace.survey()
    found = {row.facts.directory for sidebar in survey.all_sidebars for row in sidebar.rows}
    found |= {c.facts.directory for copies in survey.projects.transcripts.values() for c in copies}
    logs = [log for log in workspace.journal().operations() if isinstance(log, Log)]
    found |= directories_of(group for log in logs for group in log.intent.groups)
    found |= {row.facts.origin for row in survey.rows}
    if library := library_if_any(workspace):
        found |= {library.folder}
        found |= {copy.record.directory for copy in (*library.all_copies, *library.store.extras())}
    return set(filter(None, found))


def planned_directories(plan: Plan) -> set[str | None]:
    """The directories that a plan moves or files sessions under, for anonymizing."""
    sections = (about_of(group).get("section") or "" for group in plan.groups)
    return directories_of(plan.groups) | set(filter(os.path.isabs, sections))
