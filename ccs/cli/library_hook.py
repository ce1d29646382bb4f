"""`ccs library hook`: the Claude Code hook that publishes a session after every turn."""

import os
import sys
from argparse import Namespace
from contextlib import suppress
from functools import partial

from ccs import api
from ccs.claude.desktop.sidebars import UUID
from ccs.cli.changes import changing
from ccs.cli.command import DONE, REFUSED, Call, Command, value
from ccs.core.background_log import log_path
from journal import codec

_WINDOWS_NO_WINDOW_OWN_GROUP = 0x08000000 | 0x00000200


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
    with suppress(OSError, ValueError):
        session_id = codec.decode(sys.stdin.buffer.read(), dict).get("session_id")
        if isinstance(session_id, str) and UUID.fullmatch(session_id):
            _start_detached([*call.argv, "--session", session_id])
            started = True
    call.out.document({"started": started})
    return DONE


def _start_detached(arguments: list[str]) -> None:
    """Start ccs detached: Claude Code waits for a hook's output, and kills its group on exit."""
    import subprocess

    subprocess.Popen(
        [sys.executable, "-P", "-m", "ccs", *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_NO_WINDOW_OWN_GROUP if os.name == "nt" else 0,
    )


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
            "what the hook runs: reads Claude Code's JSON, and publishes in the background",
            "ccs library hook run --session 1a2b3c4d",
            value("--session", "SESSION", "publish this one, and wait for it"),
            run=_run,
        ),
    ],
)
