"""`ccs library hook`: the Claude Code hook that publishes a session after every turn."""

import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial

from ccs import api
from ccs.cli.changes import changing
from ccs.cli.command import DONE, REFUSED, Call, Command, operand
from ccs.core.background_log import log_path
from ccs.launchers.hook import start_for_event


def _plan(workspace: api.Workspace, args: Namespace, *, install: bool) -> api.Plan:
    return api.plan_hook(workspace, install=install, data_dirs=args.data_dir)


def _run(call: Call) -> int:
    if call.args.session is not None:
        published = api.publish_turn(call.workspace, call.args.session)
        call.out.document({"published": published})
        if not published:
            log = log_path(call.workspace.locations.own)
            call.out.warn(f"It was not published. The last line of {log} says why.")
        return DONE if published else REFUSED
    started = False
    with suppress(OSError):  # this is what an earlier release's hook runs
        started = start_for_event(sys.stdin.buffer.read(), call.argv, {})
    call.out.document({"started": started})
    return DONE


HOOK = Command(
    "hook",
    "publish after every turn, through Claude Code's hooks",
    "ccs library hook install --apply",
    subcommands=[
        changing(
            "install",
            "add the hook to settings.json",
            "ccs library hook install --apply",
            plan=partial(_plan, install=True),
        ),
        changing(
            "uninstall",
            "take it out again",
            "ccs library hook uninstall --apply",
            plan=partial(_plan, install=False),
        ),
        Command(
            "run",
            "the hook's work: reads Claude Code's JSON, and publishes in the background",
            "ccs library hook run 1a2b3c4d",
            operand(
                "session",
                "SESSION",
                "publish this one, and wait for it",
                formerly="--session",
                required=False,
            ),
            run=_run,
        ),
    ],
)
