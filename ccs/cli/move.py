"""`ccs move`."""

from ccs import api
from ccs.cli.changes import carry_out
from ccs.cli.command import SESSION, Call, Command, flag, value

FORCE = flag("--force", "go on although a transcript was written in the last 10 minutes")


def _move(call: Call) -> int:
    args = call.args
    planner = api.plan_project_move if args.whole_project else api.plan_move
    return carry_out(call, planner(call.workspace, args.session, args.directory, force=args.force))


COMMANDS = [
    Command(
        "move",
        "file a session, or a renamed project's, under another directory",
        "ccs move 1a2b3c4d ~/code/app --apply\n  ccs move --project ~/code/old ~/code/new --apply",
        _move,
        [
            SESSION,
            value("directory", "DIR", "where it belongs; it must exist"),
            flag(
                "--project",
                "take SESSION as a folder's old path, and move all that is under it",
                dest="whole_project",
            ),
            FORCE,
            flag("--transcript-only", "changes nothing: a session without a row needs no flag"),
        ],
        changes=True,
    )
]
