"""The conditions under which an operation may write."""

from collections.abc import Collection
from functools import cache, partial

from msgspec import Struct

from ccs.claude import (
    LiveSessions,
    Process,
    ProcessListError,
    Survey,
    accounts_named,
    is_genuine_helper,
    live_sessions,
    read_identities,
    running_app,
    with_way_out,
)
from ccs.core.plan import APP_CLOSED, IDLE, NO_CLI, SIGNED_IN
from ccs.core.workspace import Workspace
from ccs.messages import Refusal, short
from ccs.stored import Settings


def objection(workspace: Workspace, guards: Collection[str]) -> str | None:
    """Why an operation with these guards may not write now."""
    processes = cache(workspace.processes)
    disk, where = workspace.disk, workspace.locations
    if APP_CLOSED in guards and not workspace.is_demo:
        try:
            app = running_app(disk, where.system, processes(), partial(_trusted, workspace))
        except ProcessListError as error:
            return (
                f"The list of running programs cannot be read ({error}), so the Claude desktop "
                "app may be open. Run ccs where it can see that list."
            )
        if app:
            return (
                f"The Claude desktop app is running ({app.name}, process {app.pid}) and would "
                "write over the change. Quit it fully, and try again."
            )
    for guard in guards:
        if guard.startswith(SIGNED_IN):
            named = accounts_named(read_identities(disk, where))
            if guard != SIGNED_IN + ",".join(named):
                return (
                    "Who is signed in has changed since the plan was made. Run the command again."
                )
    sessions = [guard.removeprefix(IDLE) for guard in guards if guard.startswith(IDLE)]
    if sessions or NO_CLI in guards:
        live = live_sessions(disk, where.config, where.system, processes)
        return _cli_objection(live, sessions, any_cli=NO_CLI in guards)
    return None


def _cli_objection(live: LiveSessions, sessions: list[str], *, any_cli: bool) -> str | None:
    if live.unlisted:
        return _may_be_open(*live.unlisted)
    for cli in live.clis:
        if cli.unreadable:
            return with_way_out(_may_be_open(cli.record, cli.unreadable), cli)
        if any_cli:
            return with_way_out(f"Claude Code is running {cli.where}. Exit it, and try again.", cli)
    for session in sessions:
        if holder := live.by_id.get(session):
            return with_way_out(
                f"Session {short(session)} is open in Claude Code {holder.where}. "
                "Exit that session, and try again.",
                holder,
            )
    return None


def _may_be_open(path: str, reason: str) -> str:
    return (
        f"{path} cannot be read ({reason}), so a session may be open in Claude Code. "
        "Exit Claude Code, and try again."
    )


def _trusted(workspace: Workspace, helper: Process) -> bool:
    return trusts_signed_helper(workspace) and is_genuine_helper(workspace.locations, helper)


def survey_to_change(workspace: Workspace) -> Survey:
    survey = workspace.survey()
    if survey.misplaced_rows and not survey.rows:
        raise Refusal(
            f"The app keeps rows where ccs does not expect them ({survey.misplaced_rows[0]}), so "
            "its layout may have changed. Update ccs before changing anything."
        )
    return survey


def require_idle(survey: Survey, identifier: str) -> None:
    if cli := survey.live.by_id.get(identifier.lower()):
        raise Refusal(
            f"Session {short(identifier)} is open in Claude Code {cli.where}, and moving it "
            f"would split it. {with_way_out('Exit that session, and try again.', cli)}"
        )


class Obstacles(Struct):
    app: str | None  # the refusal that a change would meet because of the desktop app
    unfinished: list[str]


def obstacles(workspace: Workspace) -> Obstacles:
    unfinished = [operation.op_id for operation in workspace.journal().unfinished()]
    return Obstacles(objection(workspace, [APP_CLOSED]), unfinished)


def trusts_signed_helper(workspace: Workspace) -> bool:
    return workspace.stores.load(Settings).trust_signed_helper
