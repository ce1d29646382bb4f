"""What `ccs doctor` finds in Claude's files."""

import os
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from ccs.claude import (
    WARNING_DAYS,
    Row,
    Session,
    Sidebar,
    Survey,
    accounts_named,
    paths,
    same_but_for_the_rule,
)
from ccs.doctor.guessing import guess_new_place
from ccs.doctor.unlisted import origin_of, unlisted_sessions
from ccs.messages import DAY_MS, argument, count, short, why
from ccs.sidebars.row_rules import label_of
from ccs.sidebars.signed_in import describe_identity
from journal import parse_private_name

_RECENT_DAYS = 30
_LISTING_FIXES = {"desktop": "ccs repair", "terminal": "ccs repair --include-cli"}
MAKE_A_SIDEBAR = (
    "Sign in to the desktop app, start one session and quit it. Then run `ccs repair`, "
    "with --data-dir DIR if the app keeps its files in an unusual place."
)
Severity = Literal["problem", "note"]


class Finding(Struct):
    kind: str
    severity: Severity
    message: str
    fix: str  # a command that starts with "ccs ", or else a sentence
    path: str | None = None
    session_id: str | None = None
    likely: str | None = None  # where a directory that is gone may be now


def examine(survey: Survey, leftovers: Sequence[str]) -> Iterator[Finding]:
    """Worst first. `leftovers` are the files that no recovery will settle."""
    for path, reason in survey.unreadable.items():
        message = f"{path} cannot be read ({reason}), so what it holds is missing from this report."
        yield Finding("unreadable", "problem", message, "Check its type and permissions.", path)
    for path in leftovers:
        if name := parse_private_name(path):
            message = f"{path} was left under a private name by operation {name.op_id}."
            yield Finding("private_file", "problem", message, "ccs repair", path)
        else:
            message = f"{path} is the only copy, but no record names it, so it cannot be restored."
            yield Finding("unrecorded_copy", "problem", message, "ccs repair", path)
    for sidebar in survey.sidebars:
        yield from _damaged_rows(survey, sidebar)
    yield from _misplaced_transcripts(survey)
    yield from missing_directories(survey)
    for sidebar in survey.sidebars:
        yield from _listed_twice(sidebar)
    for sidebar in survey.all_sidebars:
        if sidebar.links_to and not sidebar.data_dir.vacated:
            message = f"{sidebar.path} is reached through a link, so the app cannot save there."
            fix = "Quit the app, put a real folder in the link's place, then run `ccs mirror`."
            yield Finding("linked_sidebar", "problem", message, fix, sidebar.path)
    yield from _notes(survey)


def _damaged_rows(survey: Survey, sidebar: Sidebar) -> Iterator[Finding]:
    for row in (*sidebar.rows, *sidebar.drafts):
        if row.untouchable:
            fix = "Make it one ordinary, readable file, or move it out of that folder."
            yield Finding(
                "damaged_row", "problem", f"{row.path}: {row.untouchable}.", fix, row.path
            )
        elif problem := row.facts.damage or (
            has_lost_pointer(survey, row) and "it names no transcript"
        ):
            yield Finding(
                "damaged_row", "problem", f"{row.path}: {problem}.", "ccs repair", row.path
            )


def has_lost_pointer(survey: Survey, row: Row) -> bool:
    """A row that was never used has no pointer either, so this asks for a sign that it had one."""
    facts = row.facts
    if not row.healthy or facts.opens or facts.remote:
        return False
    known = [*(twin.facts.opens for twin in survey.rows_by_id[row.id]), *facts.lineage]
    found = any(each in survey.projects.transcripts for each in known)
    return found or bool(survey.begun_with(row))


def _misplaced_transcripts(survey: Survey) -> Iterator[Finding]:
    for session in survey.sessions:
        transcript, directory = session.transcript, session.directory
        if len(session.copies) > 1:
            places = " and ".join(copy.path for copy in session.copies)
            message = f"{session.label} is in {len(session.copies)} folders: {places}."
            yield Finding(
                "duplicate_transcript", "problem", message, "ccs repair", None, session.id
            )
        elif transcript and directory and is_misfiled(survey, session):
            message = f"{session.label} is in a folder that Claude Code no longer reads."
            fix = "ccs repair"
            yield Finding(
                "misfiled_transcript", "problem", message, fix, transcript.path, session.id
            )


def is_misfiled(survey: Survey, session: Session) -> bool:
    transcript, directory = session.transcript, session.directory
    return bool(
        transcript
        and directory
        and survey.projects.folder_for(directory) != transcript.folder
        and same_but_for_the_rule(os.path.basename(transcript.folder), directory)
    )


def missing_directories(survey: Survey) -> Iterator[Finding]:
    stranded: dict[str, list[Session]] = {}
    for session in survey.sessions:
        rows = [row for row in session.rows if not _tidied_away(row)]
        directories = [row.facts.directory for row in rows] if session.rows else [session.directory]
        for directory in dict.fromkeys(filter(None, directories)):
            if session.transcript and not session.remote and survey.is_gone(directory):
                stranded.setdefault(directory, []).append(session)
    projects: dict[str, dict[str, list[Session]]] = {}
    for directory in sorted(stranded, key=len):
        worktree = paths.worktree_of(directory)
        if worktree and not survey.is_gone(worktree[0]):
            for session in stranded[directory]:
                message = f"{session.label} is in {directory}, a worktree that is gone."
                fix = f"ccs move {short(session.id)} {argument(worktree[0])}"
                yield Finding(
                    "directory_gone", _gravity([session]), message, fix, directory, session.id
                )
            continue
        enclosing = (root for root in projects if paths.is_within(directory, root))
        root = next(enclosing, worktree[0] if worktree else directory)
        projects.setdefault(root, {})[directory] = stranded[directory]
    for root, by_directory in projects.items():
        sessions = list({session for found in by_directory.values() for session in found})
        likely = guess_new_place(survey, root, by_directory)
        message = f"{root} is gone, which strands {count(len(sessions), 'session')}."
        message += f" It may be {likely} now." if likely else ""
        fix = f"ccs move --project {argument(root)} {argument(likely) if likely else 'NEW'}"
        yield Finding("directory_gone", _gravity(sessions), message, fix, root, likely=likely)


def _gravity(stranded: list[Session]) -> Severity:
    """The CLI is often run in folders that are not meant to last."""
    return "problem" if any(session.rows for session in stranded) else "note"


def _tidied_away(row: Row) -> bool:
    """The app removes a row's worktree when the row is archived."""
    return row.facts.archived and paths.worktree_of(row.facts.directory or "") is not None


def _listed_twice(sidebar: Sidebar) -> Iterator[Finding]:
    for twins in sidebar.listed_twice:
        ids = " and ".join(short(row.id) for row in twins)
        message = f"{label_of(twins[0])} is listed {len(twins)} times in {sidebar.name}: {ids}."
        yield Finding(
            "listed_twice", "problem", message, "ccs repair", sidebar.path, twins[0].facts.opens
        )


def _notes(survey: Survey) -> Iterator[Finding]:
    for session in survey.sessions:
        lost = any(has_lost_pointer(survey, row) for row in session.rows)
        unseen = survey.projects.may_hide(session.transcript_id)
        if not (session.transcript or session.remote or lost or unseen):
            message = f"{session.label} has a row, but its transcript is gone."
            fix = "Restore the transcript from a backup, or delete the row in the app."
            yield Finding("transcript_gone", "note", message, fix, session.rows[0].path, session.id)
        for copy in session.copies:
            if copy.facts.warning:
                message, fix = f"{copy.path}: {copy.facts.warning}.", "Look at the file."
                yield Finding("odd_transcript", "note", message, fix, copy.path, session.id)
    for path in survey.misplaced_rows:
        message = f"{path} is not in a sidebar's folder, so the app does not read it."
        yield Finding("misplaced_row", "note", message, "Move it into one, or away.", path)
    named = accounts_named(survey.identities)
    if len(named) > 1 or any(identity.unreadable for identity in survey.identities):
        said = "; ".join(describe_identity(survey, identity) for identity in survey.identities)
        verb = "disagree on" if len(named) > 1 else "do not say"
        message = f"Claude's files {verb} who is signed in: {said}."
        yield Finding("identity_disagreement", "note", message, "ccs accounts")
    yield from _expiring(survey)
    if survey.sidebars:
        yield from _unlisted(survey)
    elif begun := [s for s in unlisted_sessions(survey) if origin_of(s) == "desktop"]:
        message = f"No sidebar was found, but the desktop app began {count(len(begun), 'session')}."
        yield Finding("no_sidebar", "note", message, MAKE_A_SIDEBAR)


def _expiring(survey: Survey) -> Iterator[Finding]:
    try:
        kept_for = survey.retention_days() * DAY_MS
    except (OSError, ValueError) as error:
        message = f"Claude Code's settings.json cannot be read ({why(error)})."
        yield Finding("unreadable", "note", message, "Mend it: it says when transcripts expire.")
        return
    for session in reversed(survey.sessions):
        transcript = session.transcript
        if transcript and origin_of(session) != "desktop":
            days = (transcript.mtime + kept_for - survey.now) / DAY_MS
            if days <= WARNING_DAYS:
                when = f"in {count(int(days), 'day')}" if days >= 1 else "within a day"
                message = f"Claude Code will delete {session.label} {when}."
                idle = (survey.now - transcript.mtime) // DAY_MS
                fix = f"ccs share --publish-only --days {max(idle, int(kept_for // DAY_MS)) + 1}"
                yield Finding(
                    "expiring_transcript", "note", message, fix, transcript.path, session.id
                )


def _unlisted(survey: Survey) -> Iterator[Finding]:
    def recent_and_large_first(session: Session) -> tuple[bool, int]:
        size = session.transcript.stat.size if session.transcript else 0
        return survey.now - session.last_activity > _RECENT_DAYS * DAY_MS, -size

    for session in sorted(unlisted_sessions(survey), key=recent_and_large_first):
        assert session.transcript
        origin = origin_of(session)
        remark = "" if origin == "desktop" else " (normal for the CLI)"
        message = f"No sidebar opens {session.label}{remark}."
        fix = _LISTING_FIXES.get(origin) or f"ccs new-row --to {short(session.id)}"
        yield Finding("unlisted_session", "note", message, fix, session.transcript.path, session.id)
