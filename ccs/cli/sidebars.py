"""`ccs sync`, `ccs repoint`, `ccs new-row` and `ccs retitle`."""

from argparse import Namespace

from ccs import api
from ccs.cli.changes import changing
from ccs.cli.command import flag, options, value

ONLY = value("--only", "TEXT", "only sessions with this in their title, or this id")
STORE = value("--store", "SIDEBAR", "the sidebar to change; by default the signed-in one")
LIVE = value("--live", "SIDEBAR", "the one the app shows, when Claude's files disagree")


def _sync(workspace: api.Workspace, args: Namespace) -> api.Plan:
    if (args.newer_only or args.allow_orphan) and not args.update:
        args.usage_error("--newer-only and --allow-orphan go with --update")
    return api.plan_sync(workspace, options(api.SyncOptions, args))


COMMANDS = [
    changing(
        "sync",
        "copy one sidebar's sessions into another account's",
        "ccs sync --from work@example.com --to home@example.com --apply",
        value("--to", "SIDEBAR", "the destination; needless if only one could be meant"),
        value("--from", "SIDEBAR", "the source; by default the signed-in one", dest="source"),
        ONLY,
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
    ),
    changing(
        "repoint",
        "make a row open another conversation",
        'ccs repoint --only "login bug" --to 1a2b3c4d --apply',
        value("--only", "SESSION", "the row, by its id or title", required=True),
        value("--to", "ID", "the transcript that it should open", required=True),
        STORE,
        LIVE,
        plan=lambda space, args: api.plan_repoint(
            space, args.only, args.to, store=args.store, live=args.live
        ),
    ),
    changing(
        "new-row",
        "list a conversation in a sidebar",
        "ccs new-row --to 1a2b3c4d --apply",
        value("--to", "ID", "the transcript that it should open", required=True),
        value("--title", "T", "its title; by default the transcript's"),
        STORE,
        LIVE,
        plan=lambda space, args: api.plan_new_row(
            space, args.to, store=args.store, live=args.live, title=args.title
        ),
    ),
    changing(
        "retitle",
        "rename a session in every sidebar",
        'ccs retitle --only 1a2b3c4d --title "Login bug" --apply',
        value("--only", "SESSION", "the session, by its id or title", required=True),
        value("--title", "T", "the new title", required=True),
        value("--store", "SIDEBAR", "rename it only in this sidebar"),
        plan=lambda space, args: api.plan_retitle(space, args.only, args.title, store=args.store),
    ),
]
