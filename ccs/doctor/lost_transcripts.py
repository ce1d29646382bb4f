"""Transcripts that are gone, odd or about to be deleted. The library keeps and restores them."""

import os
from collections.abc import Iterator, Mapping

from ccs.claude.profile import WARNING_DAYS
from ccs.doctor.findings import Checkup, Diagnosis, Mending
from ccs.doctor.rows import has_lost_pointer
from ccs.library.importing.places import Places
from ccs.library.importing.restore import Restoration
from ccs.messages import DAY_MS, REPAIR, Words, cannot_read, count, suggest
from ccs.sidebars.unlisted import origin_of
from journal import public_name


def check(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find sessions that have only a row, and transcripts that cannot be read as usual."""
    survey = checkup.survey
    for session in survey.sessions:
        lost = any(has_lost_pointer(survey, row) for row in session.rows)
        unseen = survey.projects.hiding_place(session.transcript_id)
        if not (session.transcript or session.remote or lost or unseen):
            where, fix = _way_back(checkup, session.id)
            message = f"{session.label} has a row, but its transcript is gone.{where}"
            path = session.rows[0].path
            yield Diagnosis("transcript_gone", "note", message, fix, path, session.id)
        for copy in session.copies:
            if copy.facts.warning:
                message, fix = f"{copy.path}: {copy.facts.warning}.", "Look at the file."
                yield Diagnosis("odd_transcript", "note", message, fix, copy.path, session.id)


def _way_back(checkup: Checkup, identifier: str) -> tuple[str, Words]:
    """A sentence on where a lost transcript has a copy, and the fix that brings it back."""
    left = (os.path.basename(public_name(path)).lower() for path in checkup.leftovers.paths)
    earlier = (each.folder for each in checkup.leftovers.libraries if identifier in each.by_session)
    if checkup.library and identifier in checkup.library.by_session:
        return " The library has a copy.", REPAIR
    if f"{identifier}.jsonl" in left:
        return " A copy was left behind.", REPAIR
    if folder := next(earlier, None):
        fix = "Run " + suggest("library use", folder) + ", then " + REPAIR + "."
        return f" The library in {folder} has a copy.", fix
    return "", "Restore the transcript from a backup, or delete the row in the app."


def mend(mending: Mending, maps: Mapping[str, str]) -> None:
    """Restore from the library each transcript that is gone."""
    plan, survey, library = mending.plan, mending.survey, mending.checkup.library
    if library is None:
        return
    restoration = Restoration(plan, survey, library, Places(survey, maps))
    for session in survey.sessions:
        if not (session.transcript or session.remote) and session.id in library.by_session:
            with plan.holding(session.label, "its transcript cannot be restored: "):
                restoration.add(session.id, "its transcript is gone; ")


def check_expiring(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find transcripts with a week or less to go, of which the library has no whole copy."""
    survey, library = checkup.survey, checkup.library
    try:
        kept_for = survey.profile.retention_days(survey.disk) * DAY_MS
    except (OSError, ValueError) as error:
        message = f"Claude Code's {cannot_read('settings.json', error)}."
        yield Diagnosis("unreadable", "note", message, "Mend it: it says when transcripts expire.")
        return
    for session in reversed(survey.sessions):
        transcript = session.transcript
        if not transcript or origin_of(session) == "desktop":
            continue
        if (days := (transcript.mtime + kept_for - survey.now) / DAY_MS) > WARNING_DAYS:
            continue
        own = library.own_copy(session.id) if library else None
        if not (own and own.record.transcript.size == transcript.stat.size):
            when = f"in {count(int(days), 'day')}" if days >= 1 else "within a day"
            message = f"Claude Code will delete {session.label} {when}."
            reach = max((survey.now - transcript.mtime) // DAY_MS, int(kept_for // DAY_MS)) + 1
            fix = suggest("share", publish_only=True, days=str(reach))
            yield Diagnosis(
                "expiring_transcript", "note", message, fix, transcript.path, session.id
            )
