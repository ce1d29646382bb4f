"""`ccs accounts`, `ccs doctor`, `ccs repair` and `ccs trust-signed-helper`."""

from __future__ import annotations

import os
from itertools import groupby

from ccs import api
from ccs.cli.changes import carry_out
from ccs.cli.command import APPLY, DONE, REFUSED, Call, Command, flag
from ccs.cli.guide import MENDING_OR_NOT
from ccs.cli.output import Output
from ccs.cli.sidebars import LIVE, account
from ccs.messages import NO_SIDEBAR, count

_NOTES_OF_A_KIND = 5


def _accounts(call: Call) -> int:
    out, found = call.out, api.accounts(call.workspace)
    out.document(found)
    for each in found:
        email = f"{each.email}{' (remembered)' if each.email_remembered else ''}"
        ids = f"{each.account}/{each.org}"
        out.line(
            f"{ids}  {email if each.email else '(email unknown)'}  {count(each.rows, 'row')}",
            "bold",
        )
        out.line(f"  {each.path}")
        if each.named_by:
            out.line(f"  Signed in, by {' and '.join(map(os.path.basename, each.named_by))}")
        if each.unwritable:
            out.line(f"  ccs will not write here: {each.unwritable}", "yellow")
    if not found:
        out.line(str(NO_SIDEBAR))
    for path, reason in call.workspace.locations.unreadable:
        out.warn(f"{path} cannot be read ({reason})")
    return DONE


def _doctor(call: Call) -> int:
    out = call.out
    with out.progress() as progress:
        findings = api.diagnose(call.workspace, progress)
    out.document({"findings": [each.as_finding() for each in findings]})
    gone = [finding for finding in findings if finding.kind == "directory_gone"]
    out.redactor.learn(path for finding in gone for path in (finding.path, finding.likely))
    for (severity, _), alike in groupby(findings, lambda f: (f.severity, f.kind)):
        _show_alike(out, list(alike), is_problem=severity == "problem")
    problems = sum(finding.severity == "problem" for finding in findings)
    notes = len(findings) - problems
    out.line(
        f"{count(problems, 'problem') if problems else 'No problems'}, {count(notes, 'note')}.",
        "bold",
    )
    return REFUSED if problems else DONE


def _show_alike(out: Output, findings: list[api.Diagnosis], *, is_problem: bool) -> None:
    shown = findings if is_problem or out.verbose else findings[:_NOTES_OF_A_KIND]
    for fix, same_fix in groupby(shown, lambda finding: finding.fix):
        for finding in same_fix:
            out.line(f"{finding.severity}: {finding.message}", "red" if is_problem else "")
        out.line(f"  fix: {fix}")
    if len(shown) < len(findings):
        out.line(f"  and {len(findings) - len(shown):,} more like these; --verbose shows them")


def _repair(call: Call) -> int:
    args = call.args
    with call.out.progress() as progress:
        plan = api.plan_repair(
            call.workspace,
            store=args.account,
            live=args.live,
            include_cli=args.include_cli,
            progress=progress,
        )
    return carry_out(call, plan)


def _trust_signed_helper(call: Call) -> int:
    if call.args.on or call.args.off:
        api.trust_signed_helper(call.workspace, call.args.on)
        call.made()
    trusted = api.trusts_signed_helper(call.workspace)
    call.out.document({"trust_signed_helper": trusted})
    if trusted:
        call.out.line(
            "On: Windows' browser helper does not count as the app, if it is at the app's own "
            "path and validly signed by Anthropic, PBC. That trusts it to leave the sidebars alone."
        )
    else:
        call.out.line("Off: on Windows, the browser helper counts as the app, and blocks changes.")
    return DONE


COMMANDS = [
    Command("accounts", "show each sidebar and who is signed in", "ccs accounts", run=_accounts),
    Command(
        "doctor", "explain what is wrong and how to mend it", "ccs doctor --anonymize", run=_doctor
    ),
    Command(
        "repair",
        "mend what doctor found: broken, misfiled and unlisted sessions",
        "ccs repair --apply",
        account("mend only this sidebar's rows, and build new ones there"),
        LIVE,
        flag("--include-cli", "also build rows for sessions started in a terminal"),
        APPLY,
        run=_repair,
        more=MENDING_OR_NOT,
    ),
    Command(
        "trust-signed-helper",
        "on Windows, let the browser stay open during changes",
        "ccs trust-signed-helper --on",
        [flag("--on", "trust it"), flag("--off", "count it as the app (the default)")],
        run=_trust_signed_helper,
    ),
]
