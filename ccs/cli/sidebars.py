"""`ccs sync`, `ccs repoint`, `ccs new-row` and `ccs retitle`."""

from argparse import Namespace

from ccs import api
from ccs.cli.changes import changing, if_no_session
from ccs.cli.command import NAMES_A_SESSION, Option, flag, operand, options, value
from ccs.cli.guide import COPYING


def account(help: str) -> Option:
    """Declare the option that names the sidebar to change."""
    return value("--account", "SIDEBAR", help)._replace(formerly="--store")


ONLY = operand(
    "only",
    "SESSION",
    "only sessions with this in their title, or this id",
    formerly="--only",
    required=False,
)
_ACCOUNT = account("the sidebar to change; by default the signed-in one")
NAME_ACCOUNTS = "To name an account, give --from or --to."
LIVE = value("--live", "SIDEBAR", "the one the app shows, when Claude's files disagree")


def _sync(workspace: api.Workspace, args: Namespace) -> api.Plan:
    if (args.newer_only or args.allow_orphan) and not args.update:
        args.usage_error("--newer-only and --allow-orphan go with --update")
    with if_no_session(args.only, NAME_ACCOUNTS):
        return api.plan_sync(workspace, options(api.SyncOptions, args))


COMMANDS = [
    changing(
        "sync",
        "copy one sidebar's sessions into another account's",
        "ccs sync --from work@example.com --to home@example.com --apply",
        ONLY,
        value("--to", "SIDEBAR", "the destination; needless if only one could be meant"),
        value("--from", "SIDEBAR", "the source; by default the signed-in one", dest="source"),
        LIVE,
        value(
            "--include-deleted",
            "SESSION",
            "bring back this one, though it was deleted there (repeatable)",
            action="append",
        ),
        flag("--verbatim", "copy rows whole, permission grants and connectors included"),
        flag("--update", "also refresh rows that are already there"),
        flag("--newer-only", "hold refreshes that go back in time, or may"),
        flag("--allow-orphan", "allow a refresh after which no row opens some turns"),
        plan=_sync,
        more=COPYING,
    ),
    changing(
        "repoint",
        "make a row open another conversation",
        'ccs repoint "login bug" 1a2b3c4d --apply',
        operand("session", "SESSION", "the row, by its id or title", formerly="--only"),
        operand("to", "ID", "the transcript that it should open", formerly="--to"),
        _ACCOUNT,
        LIVE,
        plan=lambda space, args: api.plan_repoint(
            space, args.session, args.to, store=args.account, live=args.live
        ),
    ),
    changing(
        "new-row",
        "list a conversation in a sidebar",
        "ccs new-row 1a2b3c4d --apply",
        operand("session", "SESSION", NAMES_A_SESSION, formerly="--to"),
        value("--title", "TITLE", "its title; by default the transcript's"),
        _ACCOUNT,
        LIVE,
        plan=lambda space, args: api.plan_new_row(
            space, args.session, store=args.account, live=args.live, title=args.title
        ),
    ),
    changing(
        "retitle",
        "rename a session, wherever it is listed",
        'ccs retitle 1a2b3c4d "Login bug" --apply',
        operand("session", "SESSION", NAMES_A_SESSION, formerly="--only"),
        operand("title", "TITLE", "the new title, in quotes if it has spaces", formerly="--title"),
        account("rename it only in this sidebar of the desktop app"),
        plan=lambda space, args: api.plan_retitle(
            space, args.session, args.title, store=args.account
        ),
    ),
]
