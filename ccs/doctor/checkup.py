"""`doctor` and `accounts`."""

import os
from collections.abc import Iterator

from ccs.claude import Survey
from ccs.core import Workspace
from ccs.doctor.findings import Finding, examine
from ccs.doctor.leftovers import Leftovers, left_behind
from ccs.doctor.repair import plan_mends
from ccs.library.settings import library_if_any
from ccs.library.store.format1 import Library
from ccs.messages import argument
from journal import Log, UnreadableLog, public_name

_REPAIR = "ccs repair"


def doctor(workspace: Workspace) -> list[Finding]:
    """Worst first."""
    survey, found = workspace.survey(), workspace.journal().operations()
    untidy = any(isinstance(operation, UnreadableLog) or operation.kept for operation in found)
    unfinished = {operation.op_id for operation in found if not operation.finished}
    leftovers = left_behind(workspace, survey, unfinished, thorough=untidy)
    # Half-moved, a session looks wrong in ways that recovery puts right.
    under_way = {
        str(group.about.get("session_id")).lower()
        for log in found
        if isinstance(log, Log) and not log.finished
        for group in log.intent.groups
    }
    seen = (each for each in examine(survey, leftovers.paths) if each.session_id not in under_way)
    findings = [*_journal_findings(found), *seen]
    library = library_if_any(workspace)
    for finding in (each for each in findings if each.kind == "transcript_gone"):
        _point_to_a_copy(finding, library, leftovers)
    if library:
        findings = [each for each in findings if not _is_backed_up(library, survey, each)]
    if any(each.severity == "problem" and each.fix == _REPAIR for each in findings):
        _say_what_repair_cannot_mend(survey, leftovers, findings)
    return sorted(findings, key=lambda finding: finding.severity != "problem")


def _point_to_a_copy(finding: Finding, in_use: Library | None, leftovers: Leftovers) -> None:
    """The usual advice, to delete the row, would harm a session that can be brought back."""
    identifier = finding.session_id or ""
    left = (os.path.basename(public_name(path)).lower() for path in leftovers.paths)
    earlier = (each.folder for each in leftovers.libraries if identifier in each.entries)
    if in_use and identifier in in_use.entries:
        finding.message, finding.fix = f"{finding.message} The library has a copy.", _REPAIR
    elif f"{identifier}.jsonl" in left:
        finding.message, finding.fix = f"{finding.message} A copy was left behind.", _REPAIR
    elif folder := next(earlier, None):
        finding.message += f" The library in {folder} has a copy."
        finding.fix = f"Run `ccs library use {argument(folder)}`, then `{_REPAIR}`."


def _is_backed_up(library: Library, survey: Survey, finding: Finding) -> bool:
    identifier = finding.session_id or ""
    if finding.kind == "expiring_transcript" and (own := library.own_entry(identifier)):
        transcript = survey.session_by_id[identifier].transcript
        return bool(transcript and transcript.stat.size == own.record.transcript.size)
    return False


def _say_what_repair_cannot_mend(
    survey: Survey, leftovers: Leftovers, findings: list[Finding]
) -> None:
    held = dict(plan_mends(survey, leftovers).held)
    for finding in findings:
        session = survey.session_by_id.get(finding.session_id or "")
        reason = held.get(finding.path or "") or (session and held.get(session.label))
        if reason and finding.fix == _REPAIR and finding.severity == "problem":
            finding.fix = f"By hand: {reason}"


def _journal_findings(operations: list[Log | UnreadableLog]) -> Iterator[Finding]:
    for each in operations:
        if each.finished:
            continue
        if isinstance(each, UnreadableLog):
            message = f"The log of operation {each.op_id} is damaged: {each.why}."
            fix = f"ccs recover --resolve {each.op_id} --abandon --apply"
            yield Finding("damaged_operation", "problem", message, fix)
        else:
            message = f"Operation {each.op_id} ({each.intent.op_type}) stopped at {each.state}."
            yield Finding("unfinished_operation", "problem", message, "ccs recover --apply")
