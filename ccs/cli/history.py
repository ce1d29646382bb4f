"""`ccs undo`, `ccs recover` and `ccs journal`."""

from __future__ import annotations

from collections.abc import Sequence

from ccs import api
from ccs.cli.changes import carry_out, exit_code, show_dry_run
from ccs.cli.command import APPLY, DONE, REFUSED, Call, Command, flag, operand, value
from ccs.cli.guide import MENDING_OR_NOT
from ccs.cli.move import FORCE
from ccs.cli.output import Output
from ccs.messages import argument, count
from ccs.views import units
from ccs.views.lines import change_lines, held_lines


def _undo(call: Call) -> int:
    if not call.args.list:
        return carry_out(call, api.plan_undo(call.workspace, call.args.op, force=call.args.force))
    if call.args.op is not None:
        call.args.usage_error("--list shows every operation, so takes no OP")
    found = api.operations(call.workspace)
    waiting = [op for op in found if op.undoable and not op.background and op.op_type != "undo"]
    _show_operations(call.out, waiting, "No operation is left to undo.")
    return DONE


def _recover(call: Call) -> int:
    args, out = call.args, call.out
    if args.abandon and args.op is None:
        args.usage_error("--abandon needs OP; `ccs journal list` shows the operations")
    with out.progress() as progress:
        recovery = api.recover(
            call.workspace,
            apply=args.apply,
            op_id=args.op,
            direction="forward" if args.forward else "back" if args.back else None,
            abandon=args.abandon,
            progress=progress,
        )
    if args.apply and recovery.operations:
        call.made(f"operation {recovery.op_id} is settled", exit_code(call, recovery))
    out.document(recovery)
    for verdict in recovery.operations:
        becomes = f"{'Now' if args.apply else 'Will be'} {verdict.becomes.replace('_', ' ')}"
        out.line(f"{verdict.op_id} {verdict.summary}", "bold")
        out.line(f"  Found {verdict.state}. {becomes}, because {verdict.why}.")
    out.lines(held_lines(recovery.held))
    if recovery.held:
        out.line("Next, run `ccs doctor`, and then the interrupted command again.")
    if not recovery.operations:
        out.line("Nothing to recover: no operation is unfinished.")
    elif not args.apply:
        out.line("A file that has become the only copy meanwhile will be kept, and named.")
        show_dry_run(out, recovery, "Nothing has changed. Add --apply to do this.")
    return exit_code(call, recovery)


def _journal_list(call: Call) -> int:
    _show_operations(call.out, api.operations(call.workspace), "The journal is empty.")
    return DONE


def _show_operations(out: Output, found: Sequence[api.OperationSummary], if_none: str) -> None:
    out.document(found)
    rows = []
    for each in found:
        state = each.state + (", undone" if each.undone else "")
        summary = out.redactor.message(("(agent) " if each.background else "") + each.summary)
        rows.append(
            [each.op_id, units.moment(each.started_at), each.op_type or "-", state, summary]
        )
    if rows:
        out.table(["ID", "WHEN", "KIND", "STATE", "SUMMARY"], rows, elastic=[4])
    else:
        out.line(if_none)


def _journal_show(call: Call) -> int:
    out, trail = call.out, api.audit_trail(call.workspace, call.args.op)
    out.document(trail)
    if call.args.graph:
        out.prepared(trail.graph)
        return DONE
    out.line(f"{trail.op_id} {trail.summary}", "bold")
    if trail.command and not call.args.anonymize:
        out.line(f"Command: ccs {' '.join(map(argument, trail.command))}")
    if trail.undoes:
        out.line(f"Undoes: {trail.undoes}")
    out.line(f"State: {trail.state}" + (f", because {trail.reason}" if trail.reason else ""))
    for event in trail.events:
        out.line(f"  {event.seq}  {units.moment(event.at)}.{event.at % 1000:03}  {event.phase}")
    out.line("Changes:" if trail.state == "completed" else "Planned changes:")
    out.lines([*change_lines(trail.changes, every_file=True), *held_lines(trail.held)])
    for note in trail.notes:
        out.line(note)
    return DONE


def _journal_verify(call: Call) -> int:
    out, found = call.out, api.operations(call.workspace)
    damaged = [each for each in found if each.state == "damaged"]
    out.document({"ok": not damaged, "checked": len(found), "damaged": damaged})
    for each in found:
        if each.state == "damaged":
            fix = f"`ccs recover {each.op_id} --abandon --apply`"
            out.line(f"{each.op_id} is damaged: {each.damage}. To close it, run {fix}.", "red")
        elif not each.finished:
            out.line(f"{each.op_id} is sound but unfinished. Run `ccs recover --apply`.", "yellow")
    abandoned = sum(each.state == "abandoned" for each in found)
    tail = f", {abandoned} abandoned" if abandoned else ""
    out.line(f"Checked {count(len(found), 'log')}: {len(damaged) or 'none'} damaged{tail}.")
    return REFUSED if damaged else DONE


COMMANDS = [
    Command(
        "undo",
        "take back the last change, or a named one",
        "ccs undo --apply",
        operand(
            "op", "OP", "the operation; naming an undo redoes", formerly="--id", required=False
        ),
        flag("--list", "show what can be undone, newest first"),
        FORCE,
        APPLY,
        run=_undo,
    ),
    Command(
        "recover",
        "finish or roll back a change that was interrupted",
        "ccs recover --apply",
        operand("op", "OP", "only this operation", formerly="--resolve", required=False),
        [
            flag("--forward", "refuse unless the log says to complete it"),
            flag("--back", "refuse unless the log says to roll it back"),
            flag("--abandon", "close a damaged log, touching no file"),
        ],
        APPLY,
        run=_recover,
        more=MENDING_OR_NOT,
    ),
    Command(
        "journal",
        "see and check the record of every change",
        "ccs journal list",
        run=_journal_list,
        subcommands=[
            Command("list", "list operations, newest first", "ccs journal list", run=_journal_list),
            Command(
                "show",
                "show one operation's phases and changes",
                "ccs journal show --graph",
                value("op", "OP", "an operation's id; by default the newest", nargs="?"),
                flag("--graph", "print its machine as Mermaid, with the path it took"),
                run=_journal_show,
            ),
            Command(
                "verify", "check and replay every log", "ccs journal verify", run=_journal_verify
            ),
        ],
    ),
]
