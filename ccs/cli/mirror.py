"""`ccs mirror`, `ccs status` and `ccs tidy`."""

from __future__ import annotations

from argparse import Namespace

from ccs import api
from ccs.cli.changes import changing, if_no_session
from ccs.cli.command import DONE, Call, Command, days, flag, options, value
from ccs.cli.guide import COPYING
from ccs.cli.output import Output
from ccs.cli.sidebars import NAME_ACCOUNTS, ONLY
from ccs.messages import NO_SIDEBAR, count
from ccs.views.lines import held_lines


def _mirror(workspace: api.Workspace, args: Namespace) -> api.Plan:
    with if_no_session(args.only, NAME_ACCOUNTS):
        return api.plan_mirror(workspace, options(api.MirrorOptions, args))


def _status(call: Call) -> int:
    out, status = call.out, api.status(call.workspace)
    out.document(status)
    rows = []
    for each in status.sidebars:
        numbers = (
            f"{n:,}" for n in (each.rows, each.missing, each.outdated, each.deleted_elsewhere)
        )
        rows.append([each.name, out.redactor.message(each.email or "-"), *numbers])
    if rows:
        out.table(["SIDEBAR", "EMAIL", "ROWS", "MISSING", "OUTDATED", "DELETED ELSEWHERE"], rows)
        _show_advice(out, status)
    elif call.workspace.has_app:
        out.line(str(NO_SIDEBAR))
    elif not out.json:
        from ccs.cli.overview import show_glance

        show_glance(call, api.glance(call.workspace))
    out.lines(held_lines(status.blocked, "Blocked"))
    for op_id in status.unfinished:
        out.line(f"Operation {op_id} is unfinished. Run `ccs recover --apply`.", "yellow")
    agent = status.agent
    state = "installed" if agent.loaded else "defined, but see `ccs agent status`"
    if agent.installed or call.workspace.has_app:
        out.line(f"Agent: {state if agent.installed else 'not installed'}")
    if library := status.library:
        out.line(f"Library: {count(library.sessions, 'session')} in {library.folder}")
    else:
        out.line("Library: none yet")
    return DONE


def _show_advice(out: Output, status: api.Status) -> None:
    if status.aligned:
        out.line(f"In step: {count(status.sessions, 'session')}.", "green")
    for command, verb, number in (
        ("ccs mirror", "add", sum(each.missing for each in status.sidebars)),
        ("ccs mirror --update", "refresh", sum(each.outdated for each in status.sidebars)),
        ("ccs mirror --deletions", "remove", sum(s.deleted_elsewhere for s in status.sidebars)),
    ):
        if number:
            out.line(f"`{command}` would {verb} {count(number, 'row')}.")


COMMANDS = [
    changing(
        "mirror",
        "give every sidebar every session",
        "ccs mirror --update --apply",
        ONLY,
        value("--from", "SIDEBAR", "take only from this sidebar", dest="source"),
        value("--to", "SIDEBAR", "write only to this sidebar"),
        flag("--skip-archived", "add no archived sessions"),
        flag("--update", "also carry titles, archive state, stars and activity"),
        flag("--deletions", "also carry deletions; transcripts are never removed"),
        flag("--while-running", "add new rows even while the app is open"),
        plan=_mirror,
        aliases=["converge"],
        more=COPYING,
    ),
    Command(
        "status",
        "show how far the sidebars differ",
        "ccs status",
        run=_status,
        aliases=["alignment"],
    ),
    changing(
        "tidy",
        "archive finished or idle sessions in one batch",
        "ccs tidy --older-than 30 --apply",
        value("--account", "SIDEBAR", "only in this sidebar"),
        value("--older-than", "DAYS", "those last used more than DAYS ago", type=days),
        value("--project", "DIR", "those in DIR or below it"),
        flag("--include-legacy-prefix", "count a title that starts with [DONE] as done"),
        flag("--unarchive", "bring them back instead"),
        plan=lambda space, args: api.plan_tidy(space, options(api.TidyOptions, args)),
    ),
]
