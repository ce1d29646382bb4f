"""`ccs resume`."""

from __future__ import annotations

import os
import sys
from contextlib import redirect_stdout, suppress
from functools import partial

import msgspec

from ccs import api
from ccs.cli.command import DONE, HELD, REFUSED, Call, Command, flag, value
from ccs.cli.filters import FILTERS, filters_of
from ccs.cli.output import Output
from ccs.cli.passphrase import unlock_if_needed
from ccs.messages import SEE_LIST, count, quoted, refuse

_INTERRUPTED = 130


def _resume(call: Call) -> int:
    from ccs.cli.starting import find_claude, shell_line, start

    args, workspace = call.args, call.workspace
    with redirect_stdout(sys.stderr):  # stdout is for the command, or for Claude Code
        aside = Output(args) if not args.json else call.out
    aside.redactor = call.out.redactor
    can_ask = not args.json and aside.on_terminal and bool(sys.stdin and sys.stdin.isatty())
    program = None if args.print or args.json else find_claude()
    if (session := _choose(call, aside, can_ask)) is None:
        return _INTERRUPTED
    plan = api.plan_resume(workspace, session, thread=args.thread)
    launch = plan.launch
    launch.command += args.passed_on
    line = "" if program else shell_line(launch)
    outcome, is_ready = _get_ready(call, aside, plan, can_ask)
    call.out.document(
        msgspec.structs.asdict(outcome) | {"ready": is_ready, "launch": launch, "resume": line}
    )
    if not is_ready:
        if plan.is_here and plan.groups and args.thread is None:
            with suppress(api.Refusal):
                as_it_is = aside.redactor.said(shell_line(launch))
                aside.prepared(f"To resume it as it is:\n  {as_it_is}")
        return REFUSED
    if program:
        aside.flush()
        return start(program, launch)
    call.out.prepared(call.out.redactor.said(line))
    return HELD if outcome.held else DONE


def _choose(call: Call, out: Output, can_ask: bool) -> str | None:
    """The id of the session to resume, or None if the person left the picker. Or refuses."""
    phrases, warnings = [each for each in call.args.text if each.strip()], list[str]()
    text, filters = " ".join(phrases), filters_of(call.args)
    candidates = api.Candidates(call.workspace, filters, warnings.append)
    if candidates.is_locked:
        try:
            unlock_if_needed(call)
            warnings.clear()
            candidates = api.Candidates(call.workspace, filters, warnings.append)
        except api.Refusal as refusal:  # the sessions on this machine need no key
            out.warn(str(refusal))
    if text and (named := candidates.named(text)):
        return named
    found = candidates.sessions
    if text:
        with out.progress() as progress:
            found = candidates.find(phrases, progress=partial(progress, "searching"))
        if len(found) == 1:
            return found[0].id
    can_pick = can_ask and candidates.sessions and os.environ.get("TERM") != "dumb"
    if can_pick:
        from ccs.cli.picker.app import Picker

        action = "print the command" if call.args.print else "resume"
        picked = Picker(call.workspace, candidates, out.redactor, action).pick(text, found)
        if picked:
            return picked.id
    elif found:
        what = f"{quoted(text)} matches" if text else "There is no terminal to pick from"
        problem = f"{what} {count(len(found), 'session')}."
        raise refuse("ambiguous", problem, "Name one by its id", among=candidates.labels(found))
    for warning in dict.fromkeys(warnings):  # they may be why the session was not found
        out.warn(warning)
    if not can_pick:
        what = f"matches {quoted(text)}" if text else "was found"
        raise refuse("not_found", f"No session {what}.", SEE_LIST)
    return None


def _get_ready(
    call: Call, out: Output, plan: api.ResumePlan, can_ask: bool
) -> tuple[api.Outcome, bool]:
    """Show the plan, and apply it if that is wanted. Also says whether to go on to resume."""
    if call.args.anonymize:
        out.redactor.learn([plan.launch.cwd, *api.planned_directories(plan)])
    outcome = api.preview(call.workspace, plan)
    _show(out, outcome)
    if outcome.changes and outcome.refusal:
        out.warn(outcome.refusal)
        return outcome, False
    if outcome.refusal:  # with nothing to change, an unfinished operation is only worth a word
        out.warn(outcome.refusal)
        outcome.warnings, outcome.refusal = [*outcome.warnings, outcome.refusal], None
    if (outcome.changes or outcome.held) and not call.args.apply:
        if not can_ask:
            what = "do that and resume" if outcome.changes else "resume it all the same"
            out.line(f"Nothing has changed. Add --apply to {what}.")
            return outcome, False
        if not _agrees(out, outcome):
            out.line("Nothing has changed.")
            return outcome, False
    return _apply(call, out, plan, outcome) if plan.groups else (outcome, True)


def _show(out: Output, outcome: api.Outcome) -> None:
    from ccs.views.lines import change_lines

    for warning in outcome.warnings:
        out.warn(warning)
    if outcome.changes:
        out.line(outcome.summary, "bold")
        out.lines(change_lines(outcome.changes, out.verbose))
        out.lines(("plain", note) for note in outcome.notes)
    out.lines(("warning", f"{each.subject}: {each.why}") for each in outcome.held)


def _agrees(out: Output, outcome: api.Outcome) -> bool:
    question = "Resume it all the same? [y/N] " if outcome.held else "Do that and resume? [Y/n] "
    print(question, end="", file=out.stream, flush=True)
    answer = ""
    with suppress(KeyboardInterrupt):
        answer = sys.stdin.readline()
    if not answer:  # Ctrl-C or Ctrl-D
        out.line()
    return answer.strip().lower() in ("y", "yes") or (answer.isspace() and not outcome.held)


def _apply(
    call: Call, out: Output, plan: api.ResumePlan, shown: api.Outcome
) -> tuple[api.Outcome, bool]:
    from ccs.views.lines import files_changed

    # What is passed on may be a prompt or a secret, and is no part of the change.
    own_words = call.argv[: len(call.argv) - len(call.args.passed_on)]
    with out.progress() as progress:
        outcome = api.apply(call.workspace, plan, command=own_words, progress=progress)
    unforeseen = [each for each in outcome.held if each not in shown.held]
    for each in unforeseen:
        out.warn(f"{each.subject}: {each.why}")
    if outcome.refusal:
        out.warn(outcome.refusal)
    elif outcome.op_id:
        out.line(f"Done: {files_changed(outcome)}, operation {outcome.op_id}.", "green")
    return outcome, outcome.result == "completed" and not unforeseen


COMMANDS = [
    Command(
        "resume",
        "find a session, get it ready, and carry it on in Claude Code",
        "ccs resume pool connection",
        value("text", "TEXT", "an id or part of a title, or else words to search for", nargs="*"),
        *FILTERS,
        value("--thread", "N", "go on from this thread, as `ccs show` numbers them", type=int),
        flag("--print", "print the command, and do not run it"),
        flag("--apply", "get the session ready without asking"),
        value("passed_on", "-- CLAUDE_ARGS", "further arguments for claude", nargs="*"),
        run=_resume,
    )
]
