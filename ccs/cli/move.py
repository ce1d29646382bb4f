"""`ccs move`: files a session, or all of a project's, under another directory."""

from argparse import Namespace

from ccs import api
from ccs.cli.changes import changing
from ccs.cli.command import SESSION, flag, value

FORCE = flag("--force", "go on although a transcript was written in the last 10 minutes")


def _move(workspace: api.Workspace, args: Namespace) -> api.Plan:
    planner = api.plan_project_move if args.whole_project else api.plan_move
    return planner(workspace, args.session, args.directory, force=args.force)


COMMANDS = [
    changing(
        "move",
        "file a session, or a renamed project's, under another directory",
        "ccs move 1a2b3c4d ~/code/app --apply\n  ccs move --project ~/code/old ~/code/new --apply",
        SESSION,
        value("directory", "DIR", "where it belongs; it must exist"),
        flag(
            "--project",
            "take SESSION as a folder's old path, and move all that is under it",
            dest="whole_project",
        ),
        FORCE,
        flag("--transcript-only", "changes nothing: a session without a row needs no flag"),
        plan=_move,
    )
]
