"""Plans for the commands that change Claude's files. Each raises Refusal or changes nothing."""

import os

from ccs.api.guards import objection
from ccs.api.health import left_behind
from ccs.api.libraries import library_if_any
from ccs.api.workspace import Workspace
from ccs.claude.survey import Survey
from ccs.errors import Refusal
from ccs.plans import mirror, move, project, repair, row_edits, sync, tidy
from ccs.plans.choosing import choose_session, matching
from ccs.plans.mirror import MirrorOptions
from ccs.plans.plan import APP_CLOSED, Plan
from ccs.plans.sync import SyncOptions
from ccs.plans.tidy import TidyOptions
from ccs.stores import Baseline, Settings
from ccs.words import quoted


def plan_move(
    workspace: Workspace, session: str, directory: str | os.PathLike[str], *, force: bool = False
) -> Plan:
    survey = survey_to_change(workspace)
    if os.sep in session and not matching(survey.sessions, session):
        raise Refusal(
            f"No session matches {quoted(session)}. For all of a folder's sessions, run "
            "`ccs move --project OLD NEW`."
        )
    chosen = choose_session(survey.sessions, session)
    return move.plan_move(survey, chosen, workspace.directory(directory), force=force)


def survey_to_change(workspace: Workspace) -> Survey:
    survey = workspace.survey()
    if survey.misplaced_rows and not survey.rows:
        raise Refusal(
            f"The app keeps rows where ccs does not expect them ({survey.misplaced_rows[0]}), so "
            "its layout may have changed. Update ccs before changing anything."
        )
    return survey


def plan_sync(workspace: Workspace, options: SyncOptions | None = None) -> Plan:
    return sync.plan_sync(survey_to_change(workspace), options or SyncOptions())


def plan_repoint(
    workspace: Workspace, only: str, to: str, *, store: str | None = None, live: str | None = None
) -> Plan:
    return row_edits.plan_repoint(survey_to_change(workspace), only, to, store, live)


def plan_new_row(
    workspace: Workspace,
    to: str,
    *,
    store: str | None = None,
    live: str | None = None,
    title: str | None = None,
) -> Plan:
    return row_edits.plan_new_row(survey_to_change(workspace), to, store, live, title)


def plan_retitle(workspace: Workspace, only: str, title: str, *, store: str | None = None) -> Plan:
    return row_edits.plan_retitle(survey_to_change(workspace), only, title, store)


def plan_project_move(
    workspace: Workspace,
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    *,
    force: bool = False,
) -> Plan:
    survey, spellings = survey_to_change(workspace), workspace.spellings(old)
    return project.plan_project_move(survey, spellings, workspace.directory(new), force=force)


def plan_repair(
    workspace: Workspace,
    *,
    store: str | None = None,
    live: str | None = None,
    include_cli: bool = False,
) -> Plan:
    survey = survey_to_change(workspace)
    unfinished = [operation.op_id for operation in workspace.journal().unfinished()]
    left = left_behind(workspace, survey, unfinished, thorough=True)
    library = library_if_any(workspace)
    settings = workspace.stores.load(Settings) if library else Settings()
    plan = repair.plan_repair(survey, left, store, live, include_cli, library, settings.maps)
    return plan.using(settings, library.folder) if library else plan


def plan_mirror(workspace: Workspace, options: MirrorOptions | None = None) -> Plan:
    options = options or MirrorOptions()
    agreed = workspace.stores.load(Baseline).agreed if options.update else {}
    app_open = options.while_running and objection(workspace, [APP_CLOSED]) is not None
    return mirror.plan_mirror(survey_to_change(workspace), options, agreed, app_open)


def plan_tidy(workspace: Workspace, options: TidyOptions | None = None) -> Plan:
    options = options or TidyOptions()
    spellings = [] if options.project is None else workspace.spellings(options.project)
    return tidy.plan_tidy(survey_to_change(workspace), options, spellings)
