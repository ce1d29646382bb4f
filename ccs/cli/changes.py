"""The one view of a plan and its outcome, shared by every command that changes something."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import groupby

from ccs import api
from ccs.cli.command import DONE, HELD, REFUSED, Call
from ccs.cli.output import Output
from ccs.messages import count, quoted

# Up to this many files are each listed, where the plan has no plainer words for them.
_FILES_LISTED = 12
_SIDES = ("before", "after")


def carry_out(call: Call, plan: api.Plan) -> int:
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
    excluded = call.change is not None and not outcome.op_id
    show_outcome(call.out, outcome, "It is excluded now. No file was changed." if excluded else "")
    return exit_code(call, outcome)


def exit_code(call: Call, outcome: api.Outcome) -> int:
    if not call.args.apply:
        return DONE
    return REFUSED if outcome.refusal else HELD if outcome.held else DONE


def show_outcome(out: Output, outcome: api.Outcome, if_no_file: str = "") -> None:
    if outcome.summary and (outcome.changes or outcome.held or outcome.skipped or outcome.context):
        out.line(outcome.summary, "bold")
    for line in outcome.context:
        out.line(f"  {line}", "dim")
    show_changes(out, outcome.changes)
    show_held(out, outcome.held)
    if outcome.skipped:
        out.line(
            "Skipped: "
            + ", ".join(f"{n:,} {why.replace('_', ' ')}" for why, n in outcome.skipped.items())
        )
    for note in outcome.notes:
        out.line(note)
    files = count(len({change.path for change in outcome.changes}), "file")
    if outcome.result == "completed":
        undo = f"ccs undo {f'--id {outcome.op_id} ' if outcome.op_type == 'undo' else ''}--apply"
        way_back = f" `{undo}` takes it back." if outcome.undoable else ""
        out.line(f"Done: {files}, operation {outcome.op_id}.{way_back}", "green")
    elif outcome.result == "nothing_to_do":
        nothing = "Nothing was changed." if outcome.held else "Nothing to do."
        show_dry_run(out, outcome, if_no_file or nothing)
    elif outcome.result == "planned":
        show_dry_run(out, outcome, f"Nothing has changed. Add --apply to change {files}.")
    elif outcome.refusal:
        out.warn(outcome.refusal)


def show_dry_run(out: Output, outcome: api.Outcome, invitation: str) -> None:
    if outcome.refusal:
        out.line(f"Nothing has changed, and --apply would be refused: {outcome.refusal}", "yellow")
    else:
        out.line(invitation)


def show_changes(out: Output, changes: Sequence[api.Change], *, every_file: bool = False) -> None:
    every_file = (
        every_file
        or out.verbose
        or (len(changes) <= _FILES_LISTED and not any(c.detail for c in changes))
    )
    heading = None
    for (section, subject, detail), files in groupby(
        changes, lambda change: (change.section, change.subject, change.detail)
    ):
        if section != heading and (heading := section):
            out.line(f"{section}:", "bold")
        out.line(f"  {subject}: {detail}" if detail else f"  {subject}")
        for change in files if every_file else ():
            out.line(f"    {_file_line(change)}", "dim")
            for name, sides in (change.fields or {}).items():
                out.line(f"      {name}{_field_line(sides)}")


def show_held(out: Output, held: Sequence[api.Held], heading: str = "Held back") -> None:
    if held:
        out.line(f"{heading} ({len(held)}):", "yellow")
    for each in held:
        out.line(f"  {each.subject}: {each.why}")


def _file_line(change: api.Change) -> str:
    if change.action == "drop" and change.source:
        return f"drop    {change.path} (held whole by {change.source})"
    return f"{change.action:<8}{f'{change.source} -> ' if change.source else ''}{change.path}"


def _field_line(sides: dict[str, object]) -> str:
    if not sides:
        return " changed"
    before, after = (_value(sides[side]) if side in sides else "(none)" for side in _SIDES)
    return f": {before} -> {after}"


def _value(value: object) -> str:
    if isinstance(value, str | list | dict):
        return quoted(value if isinstance(value, str) else json.dumps(value), longest=200)
    return json.dumps(value)
