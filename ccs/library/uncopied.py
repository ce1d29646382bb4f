"""Finds the sessions that have no copy in the library, and says how many a command has left."""

from collections.abc import Iterable

from ccs.claude.sessions import Session
from ccs.core.plan import Plan
from ccs.library.files import is_excluded
from ccs.library.library import Library
from ccs.messages import count, suggest
from ccs.stored import Settings


def worth_keeping(sessions: Iterable[Session], settings: Settings) -> set[str]:
    """The ids of those that have a conversation here, and are not excluded."""
    return {
        session.id
        for session in sessions
        if session.transcript and session.transcript.facts.first_message
        if not is_excluded(settings, session.id, session.directory)
    }


def copied(library: Library | None) -> set[str]:
    """The ids of the transcripts of which any machine has a copy."""
    files = (file for copy in (library.all_copies if library else ()) for file in copy.record.files)
    return {file.owner.lower() for file in files if file.is_transcript}


def note_uncopied(
    plan: Plan,
    sessions: Iterable[Session],
    library: Library | None,
    settings: Settings,
    folder: str | None = None,
) -> None:
    """Note how many of these sessions have no copy, and name the command that makes them.

    `folder` is the library's, if that command must be told it.
    """
    if left := worth_keeping(sessions, settings) - copied(library):
        lack = f"{count(len(left), 'older session')} {'has' if len(left) == 1 else 'have'} no copy"
        backup = suggest("backup", *filter(None, [folder]), auto=True, apply=True)
        plan.note(f"{lack} in the library. " + backup + " keeps every session, of any age.")
