"""Shows the library's copies as sessions, for those that this machine has no transcript of."""

from ccs.claude import Session, Survey, Transcript, TranscriptFacts
from ccs.library.store.format1 import Library, LibraryCopy


def as_session(survey: Survey, library: Library, entry: LibraryCopy) -> Session | None:
    record, path = entry.record, entry.transcript_path
    try:
        stat = survey.stat(path) if library.is_plain(path) else None
    except OSError:
        stat = None
    if stat is None:
        return None
    facts = TranscriptFacts(record.directory, record.title, last_message_at=record.last_used)
    local = survey.session_by_id.get(record.id.lower())
    session = Session(
        record.id, [Transcript(record.id, path, stat, facts)], local.rows if local else []
    )
    session.machine = entry.machine
    return session


def with_library(survey: Survey, library: Library) -> list[Session]:
    """All sessions, newest first."""
    found = {}
    for identifier, entries in library.entries_except(survey.projects.transcripts).items():
        if session := next(filter(None, (as_session(survey, library, e) for e in entries)), None):
            found[identifier] = session
    local = [
        session
        for session in survey.sessions
        if session.transcript_id is None or session.id not in found
    ]
    return sorted(
        [*local, *found.values()], key=lambda session: (-session.last_activity, session.id)
    )
