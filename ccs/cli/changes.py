"""Previews or applies a plan and prints the outcome, for every command that changes something."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from ccs import api
from ccs.cli.command import APPLY, DONE, HELD, REFUSED, Call, Command, Option
from ccs.cli.output import Output
from ccs.views.lines import files_changed, needs_every_file, outcome_lines


def changing(
    name: str,
    help: str,
    example: str,
    *options: Option | list[Option],
    plan: Callable[[api.Workspace, Namespace], api.Plan],
    aliases: Sequence[str] = (),
    more: str = "",
) -> Command:
    """Declare a command that shows a plan, and carries it out with --apply."""

    def run(call: Call) -> int:
        return carry_out(call, plan(call.workspace, call.args))

    return Command(name, help, example, *options, APPLY, run=run, aliases=aliases, more=more)


@contextmanager
def if_no_session(typed: str | None, advise: str) -> Iterator[None]:
    """Add advice to the refusal of a SESSION that matches none: it may be meant otherwise."""
    try:
        yield
    except api.Refusal as refusal:
        if typed and refusal.problem.kind == "not_found" and not refusal.candidates:
            raise api.Refusal(refusal.problem.within("", "", advise)) from None
        raise


def carry_out(call: Call, plan: api.Plan) -> int:
    """Preview the plan, or with --apply apply it. Print the outcome, and return the exit code."""
    if call.args.anonymize:
        call.out.redactor.learn(api.planned_directories(plan))
    for warning in plan.warnings:
        if call.out.json:
            call.out.warn(warning)
        else:
            call.out.line(f"Warning: {warning}", "yellow")
    if call.args.apply:
        with call.out.progress() as progress:
            outcome = api.apply(call.workspace, plan, command=call.argv, progress=progress)
            if outcome.op_id and not outcome.refusal:
                call.made(f"it is operation {outcome.op_id}", exit_code(call, outcome))
            elif plan.settings.excluded and not outcome.refusal:
                call.made(exit_code=exit_code(call, outcome))
    else:
        outcome = api.preview(call.workspace, plan)
    call.out.document(outcome)
    if_no_file = ""
    if call.change is not None and not outcome.op_id:
        if_no_file = "It is excluded now. No file was changed."
    elif plan.settings.excluded and not call.args.apply:
        if_no_file = "Nothing has changed. Add --apply to exclude it."
    _show_outcome(call.out, outcome, if_no_file)
    return exit_code(call, outcome)


def exit_code(call: Call, outcome: api.Outcome) -> int:
    """The exit code for an outcome. Without --apply it is 0, whatever is held or refused."""
    if not call.args.apply:
        return DONE
    return REFUSED if outcome.refusal else HELD if outcome.held else DONE


def _show_outcome(out: Output, outcome: api.Outcome, if_no_file: str = "") -> None:
    if outcome.summary and (outcome.changes or outcome.held or outcome.skipped or outcome.context):
        out.line(outcome.summary, "bold")
    out.lines(outcome_lines(outcome, out.verbose or needs_every_file(outcome.changes)))
    files = files_changed(outcome)
    if outcome.result == "completed":
        undo = f"ccs undo {f'{outcome.op_id} ' if outcome.op_type == 'undo' else ''}--apply"
        what = "the hook's change" if outcome.op_type == "backup" else "it"
        way_back = f" `{undo}` takes {what} back." if outcome.undoable else ""
        out.line(f"Done: {files}, operation {outcome.op_id}.{way_back}", "green")
    elif outcome.result == "nothing_to_do":
        nothing = "Nothing was changed." if outcome.held else "Nothing to do."
        show_dry_run(out, outcome, if_no_file or nothing)
    elif outcome.result == "planned":
        show_dry_run(out, outcome, f"Nothing has changed. Add --apply to change {files}.")
    elif outcome.refusal:
        out.warn(outcome.refusal)


def show_dry_run(out: Output, outcome: api.Outcome, invitation: str) -> None:
    """Print a preview's last line: why --apply would be refused, or else `invitation`."""
    if outcome.refusal:
        out.line(f"Nothing has changed, and --apply would be refused: {outcome.refusal}", "yellow")
    else:
        out.line(invitation)
