"""The conditions under which an operation may write."""

from collections.abc import Collection
from functools import cache, partial

from msgspec import Struct

from ccs.claude.identity import accounts_named, read_identities
from ccs.claude.locations import Locations
from ccs.claude.profile import Origin, Profile
from ccs.claude.running.config_lock import is_being_saved
from ccs.claude.running.open_sessions import LiveSessions, live_sessions
from ccs.claude.running.processes import Process, ProcessListError, running_app
from ccs.claude.running.signatures import is_genuine_helper
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core.plan import APP_CLOSED, IDLE, NO_CLI, NO_CLI_IN, SIGNED_IN
from ccs.core.workspace import Workspace
from ccs.messages import HoldBack, Problem, cannot_read, refuse, short
from ccs.stored import Settings

_EXIT_SESSION = "Exit that session, and try again."


def objection(workspace: Workspace, guards: Collection[str]) -> Problem | None:
    """Why an operation with these guards may not write now."""
    processes = cache(workspace.processes)
    disk, where = workspace.disk, workspace.locations
    # First, since the sooner after our own write this looks, the less it can miss.
    for each in (*where.changeable, *where.formerly):
        if _needs_no_cli(where, each, guards) and is_being_saved(disk, where.home, each):
            return Problem("in_use", f"Claude Code is saving {each.claude_json}.", "Try again.")
    if APP_CLOSED in guards and not workspace.is_demo:
        try:
            app = running_app(disk, where.system, processes(), partial(_trusted, workspace))
        except ProcessListError as error:
            message = cannot_read("The list of running programs", error)
            step = "Run ccs where it can see that list."
            return Problem("in_use", f"{message}, so the Claude desktop app may be open.", step)
        if app:
            message = f"The Claude desktop app is running ({app.name}, process {app.pid})"
            step = "Quit it fully, and try again."
            return Problem("in_use", f"{message} and would write over the change.", step)
    for guard in guards:
        if guard.startswith(SIGNED_IN):
            named = (accounts_named(read_identities(disk, where, p)) for p in where.profiles)
            if all(guard != SIGNED_IN + ",".join(each) for each in named):
                message = "Who is signed in has changed since the plan was made."
                return Problem("stale", message, "Run the command again.")
    sessions = [guard.removeprefix(IDLE) for guard in guards if guard.startswith(IDLE)]
    for each in (*where.changeable, *where.formerly):
        any_cli = _needs_no_cli(where, each, guards)
        if sessions or any_cli:
            live = live_sessions(disk, [each], where.system, processes)
            if problem := _cli_objection(live, sessions, any_cli=any_cli):
                return problem
    return None


def _needs_no_cli(where: Locations, profile: Profile, guards: Collection[str]) -> bool:
    return NO_CLI_IN + profile.folder in guards or (NO_CLI in guards and profile == where.profile)


def _cli_objection(live: LiveSessions, sessions: list[str], *, any_cli: bool) -> Problem | None:
    if live.unlisted:
        return _may_be_open(*live.unlisted)
    for cli in live.clis:
        if cli.unreadable:
            return _may_be_open(cli.record, cli.unreadable, *cli.way_out)
        if any_cli:
            message = f"Claude Code is running {cli.where}."
            return Problem("in_use", message, "Exit it, and try again.", *cli.way_out)
    for session in sessions:
        if holder := live.by_id.get(session):
            message = f"Session {short(session)} is open in Claude Code {holder.where}."
            return Problem("in_use", message, _EXIT_SESSION, *holder.way_out)
    return None


def _may_be_open(path: str, reason: str, *steps: str) -> Problem:
    message = f"{cannot_read(path, reason)}, so a session may be open in Claude Code."
    return Problem("in_use", message, "Exit Claude Code, and try again.", *steps)


def _trusted(workspace: Workspace, helper: Process) -> bool:
    return trusts_signed_helper(workspace) and is_genuine_helper(workspace.locations, helper)


def survey_to_change(workspace: Workspace) -> Survey:
    """Survey Claude's files for a planner. Refuses if the app's layout seems to have changed."""
    survey = workspace.survey()
    if survey.misplaced_rows and not survey.rows:
        raise refuse(
            "newer_format",
            f"The app keeps rows where ccs does not expect them ({survey.misplaced_rows[0]}), so "
            "its layout may have changed.",
            "Update ccs before changing anything.",
        )
    return survey


def require_idle(survey: Survey, identifier: str) -> None:
    """Refuse if a CLI has the session with this transcript id open."""
    if cli := survey.live.by_id.get(identifier.lower()):
        message = f"Session {short(identifier)} is open in Claude Code {cli.where}"
        raise refuse(
            "in_use", f"{message}, and moving it would split it.", _EXIT_SESSION, *cli.way_out
        )


def hold_if_open(survey: Survey, identifier: str) -> None:
    """Raise HoldBack if a CLI has the session with this transcript id open."""
    if cli := survey.live.by_id.get(identifier.lower()):
        message = f"it is open in Claude Code {cli.where}."
        raise HoldBack("in_use", message, _EXIT_SESSION, *cli.way_out)


def require_changeable(survey: Survey, session: Session) -> None:
    """Refuse a session of Cowork, or of the Windows side of WSL."""
    if not (session.transcript and survey.is_read_only(session)):
        return
    if survey.profile_of(session.transcript).origin is Origin.COWORK:
        message = f"{session.label} is a Cowork session, which ccs reads but never changes."
        raise refuse("unwritable", message, "Carry it on in the desktop app.")
    message = f"{session.label} is on the Windows side, which ccs only reads from WSL."
    raise refuse("unwritable", message, "Run ccs in Windows for it.")


class Obstacles(Struct):
    """What stands in the way of changes: the desktop app, and unfinished operations."""

    app: str | None  # the refusal that a change would meet because of the desktop app
    unfinished: list[str]  # the ids of the operations that need `recover`


def obstacles(workspace: Workspace) -> Obstacles:
    """Check whether the desktop app or an unfinished operation would block a change now."""
    unfinished = [operation.op_id for operation in workspace.journal().unfinished()]
    app = objection(workspace, [APP_CLOSED])
    return Obstacles(workspace.wording.text(app.words) if app else None, unfinished)


def trusts_signed_helper(workspace: Workspace) -> bool:
    """Whether the user lets Claude's signed browser helper run during a change."""
    return workspace.stores.load(Settings).trust_signed_helper
