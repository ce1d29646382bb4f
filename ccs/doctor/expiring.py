"""Transcripts that Claude Code is about to delete. Publishing them keeps them."""

from collections.abc import Iterator

from ccs.claude.profile import WARNING_DAYS
from ccs.doctor.findings import Checkup, Diagnosis
from ccs.messages import DAY_MS, cannot_read, count, suggest
from ccs.sidebars.unlisted import origin_of


def check(checkup: Checkup) -> Iterator[Diagnosis]:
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
