"""`doctor` and `accounts`."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from msgspec import Struct

from ccs.api.libraries import known_libraries, library_if_any
from ccs.api.workspace import Workspace
from ccs.claude.survey import Survey
from ccs.library.folder import Library
from ccs.library.leftovers import private_files, unrecorded_files
from ccs.plans.crossing import Held
from ccs.plans.findings import Finding, examine
from ccs.plans.repair import plan_mends
from ccs.plans.repair_leftovers import Leftovers
from journal.engine import Unreadable
from journal.log import Log
from journal.private_names import parse_private_name

_REPAIR = "ccs repair"


class Account(Struct):
    """One sidebar."""

    name: str
    account: str
    org: str
    path: str
    rows: int
    email: str | None
    email_remembered: bool
    named_by: list[str]  # the identity files that say its account is signed in
    unwritable: str | None


def accounts(workspace: Workspace) -> list[Account]:
    survey = workspace.survey()
    return [
        Account(
            sidebar.name,
            sidebar.account,
            sidebar.org,
            sidebar.path,
            len(sidebar.rows),
            email.address if email else None,
            bool(email and email.remembered),
            [
                identity.path
                for identity in survey.identities
                if identity.account == sidebar.account
                and identity.org in (None, sidebar.org)
                and not sidebar.data_dir.vacated
            ],
            sidebar.unwritable,
        )
        for sidebar in survey.all_sidebars
        for email in [survey.emails.get(sidebar.account)]
    ]


def doctor(workspace: Workspace) -> list[Finding]:
    """Worst first."""
    survey, found = workspace.survey(), workspace.journal().operations()
    untidy = any(isinstance(operation, Unreadable) or operation.kept for operation in found)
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
    if library := library_if_any(workspace):
        findings = list(_allowing_for(library, survey, findings))
    if any(each.severity == "problem" and each.fix == _REPAIR for each in findings):
        _say_what_repair_cannot_mend(survey, leftovers, findings)
    return sorted(findings, key=lambda finding: finding.severity != "problem")


def _allowing_for(library: Library, survey: Survey, findings: list[Finding]) -> Iterator[Finding]:
    """What the library holds can be restored, and need not be feared for."""
    for finding in findings:
        identifier = finding.session_id or ""
        if finding.kind == "transcript_gone" and identifier in library.entries:
            finding.message, finding.fix = f"{finding.message} The library has a copy.", _REPAIR
        if finding.kind == "expiring_transcript" and (own := library.own_entry(identifier)):
            transcript = survey.session_by_id[identifier].transcript
            if transcript and transcript.stat.size == own.record.transcript.size:
                continue
        yield finding


def _say_what_repair_cannot_mend(
    survey: Survey, leftovers: Leftovers, findings: list[Finding]
) -> None:
    held = dict(plan_mends(survey, leftovers).held)
    for finding in findings:
        session = survey.session_by_id.get(finding.session_id or "")
        reason = held.get(finding.path or "") or (session and held.get(session.label))
        if reason and finding.fix == _REPAIR and finding.severity == "problem":
            finding.fix = f"By hand: {reason}"


def left_behind(
    workspace: Workspace, survey: Survey, unfinished: Collection[str], *, thorough: bool
) -> Leftovers:
    """`thorough` also walks the side folders of every session."""
    disk, ops_folder = workspace.disk, workspace.journal().ops_folder
    libraries = known_libraries(workspace)
    found = survey.all_private_files() if thorough else survey.private_files
    for library in libraries:
        found += private_files(library, lambda op: bool(disk.stat(os.path.join(ops_folder, op))))
    private = [p for p in found if (name := parse_private_name(p)) and name.op_id not in unfinished]
    # Until recovery, a copy may be ahead of its record.
    unrecorded = [] if unfinished else [p for e in libraries for p in unrecorded_files(disk, e)]
    candidates = Leftovers([*private, *unrecorded], libraries)
    held = set()
    for path in unrecorded:
        with suppress(Held, OSError):
            if candidates.keeper_of(survey, path):
                held.add(path)
    return Leftovers([path for path in candidates.paths if path not in held], libraries)


def _journal_findings(operations: list[Log | Unreadable]) -> Iterator[Finding]:
    for each in operations:
        if each.finished:
            continue
        if isinstance(each, Unreadable):
            message = f"The log of operation {each.op_id} is damaged: {each.why}."
            fix = f"ccs recover --resolve {each.op_id} --abandon --apply"
            yield Finding("damaged_operation", "problem", message, fix)
        else:
            message = f"Operation {each.op_id} ({each.intent.op_type}) stopped at {each.state}."
            yield Finding("unfinished_operation", "problem", message, "ccs recover --apply")
