"""The conditions under which an operation may write."""

from collections.abc import Collection
from functools import cache, partial

from ccs.api.preferences import trusts_signed_helper
from ccs.api.workspace import Workspace
from ccs.claude.identity import accounts_named, read_identities
from ccs.claude.live import LiveSessions, live_sessions, with_way_out
from ccs.claude.processes import Process, Unreadable, running_app
from ccs.claude.signatures import is_genuine_helper
from ccs.plans.plan import APP_CLOSED, IDLE, NO_CLI, SIGNED_IN
from ccs.words import short


def objection(workspace: Workspace, guards: Collection[str]) -> str | None:
    """Why an operation with these guards may not write now."""
    processes = cache(workspace.processes)
    disk, where = workspace.disk, workspace.locations
    if APP_CLOSED in guards and not workspace.is_demo:
        try:
            app = running_app(disk, where.system, processes(), partial(_trusted, workspace))
        except Unreadable as error:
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
