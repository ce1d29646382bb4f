"""Whether sessions are backed up, and the transcripts that Claude Code is about to delete."""

from collections.abc import Iterator
from itertools import islice

from ccs.claude.retention import WARNING_DAYS, Limit
from ccs.doctor.findings import Checkup, Diagnosis
from ccs.library.backup.health import CATCH_UP, TO_CATCH_UP
from ccs.library.files import is_excluded
from ccs.library.hook_entry import installed
from ccs.library.keys import no_key
from ccs.library.library import plain_copies_warning
from ccs.library.publishing.runs import Runs, clone_warning
from ccs.messages import Words, cannot_read, count, suggest
from journal import can_encrypt


def check_backup(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find that there is no backup, or that it is not working as it should."""
    survey, library = checkup.survey, checkup.library
    if trouble := checkup.backup_trouble:
        fix = CATCH_UP if trouble.steps[0] is TO_CATCH_UP else trouble.steps[0]
        yield Diagnosis("backup_failing", "problem", str(trouble.message), fix)
    elif library and library.encrypted and not can_encrypt():
        locked = no_key(library)
        fix = locked.steps[0]
        yield Diagnosis("library_locked", "note", str(locked.message), fix, library.folder)
    elif library and library.encrypted and library.secret is None:
        message = f"{library.folder} is encrypted, and this machine does not have its key."
        yield Diagnosis("library_locked", "note", message, suggest("backup"), library.folder)
    elif survey.projects.transcripts and not (
        checkup.operations or installed(survey) or (library and library.own_copies)
    ):  # while an operation is unfinished, a backup would be refused
        sessions = count(len(survey.projects.transcripts), "session")
        message = f"There is no backup of this machine's {sessions}."
        if library and not library.by_session.keys().isdisjoint(survey.projects.transcripts):
            message = f"Only other machines back up any of this one's {sessions}."
        # After a restore from a folder, that is likelier to be wanted than a new, plain library.
        known = [] if checkup.settings.library else checkup.leftovers.libraries
        used = (each.folder for each in known if not library or each.folder != library.folder)
        fix = suggest("backup", *islice(used, 1), auto=True, apply=True)
        yield Diagnosis("no_backup", "note", message, fix)
    if library is None:
        return
    runs = Runs(survey.disk, survey.locations.own, checkup.settings)
    if runs.clone_is_active(library.own_copies, survey.now):
        warning = clone_warning(library)
        yield Diagnosis("shared_machine_id", "note", str(warning.message), warning.steps[0])
    for machine in sorted(library.store.plain_writers):
        plain = plain_copies_warning(library, machine)
        yield Diagnosis("plain_copies", "problem", str(plain.message), plain.steps[0])


def check(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find transcripts with a week or less to go, of which the library has no whole copy."""
    survey, library = checkup.survey, checkup.library
    for path, error in survey.retention.unreadable.items():
        message, advice = (
            f"{cannot_read(path, error)}.",
            "Mend it: it says when transcripts expire.",
        )
        yield Diagnosis("unreadable", "note", message, advice, path)
    files = (file for copy in (library.own_copies if library else ()) for file in copy.record.files)
    kept = {(file.owner.lower(), file.size) for file in files if file.is_transcript}
    for session in reversed(survey.changeable.sessions):
        transcript = session.transcript
        if not transcript or (session.id, transcript.stat.size) in kept:
            continue
        if is_excluded(checkup.settings, session.id, session.directory):
            continue  # a backup would skip it, as was asked
        limit, days = (
            survey.around(transcript).retention.limit_for(transcript.facts.entrypoint),
            survey.days_left(transcript),
        )
        if limit and days <= WARNING_DAYS:
            when = f"in {count(int(days), 'day')}" if days >= 1 else "within a day"
            message = f"Claude Code will delete {session.label} {when}."
            yield Diagnosis(
                "expiring_transcript", "note", message, _fix(limit), transcript.path, session.id
            )


def _fix(limit: Limit) -> Words:
    if not limit.path:
        return CATCH_UP
    setting = f"{limit.setting}, which is {limit.days:g} in {limit.path}"
    return "Run " + CATCH_UP + f". To keep it in place for longer, raise {setting}."
