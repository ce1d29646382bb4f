"""Says how many sessions a command has left with no copy in the library."""

from collections.abc import Iterable

from ccs.claude.sessions import Session
from ccs.core.plan import Plan
from ccs.library.files import is_excluded
from ccs.library.library import Library
from ccs.messages import count, suggest
from ccs.stored import Settings


def note_uncopied(
    plan: Plan,
    sessions: Iterable[Session],
    library: Library | None,
    settings: Settings,
    *folder: str,
) -> None:
    """Note how many of these sessions have no copy, and name the command that makes them.

    `folder` is the library's, if that command must be told it.
    """
    files = (file for copy in (library.all_copies if library else ()) for file in copy.record.files)
    copied = {file.owner.lower() for file in files if file.is_transcript}
    left = [
        session
        for session in sessions
        if session.transcript and session.transcript.facts.first_message
        if session.id not in copied and not is_excluded(settings, session.id, session.directory)
    ]
    if left:
        lack = f"{count(len(left), 'older session')} {'has' if len(left) == 1 else 'have'} no copy"
        backup = suggest("backup", *folder, auto=True, apply=True)
        plan.note(f"{lack} in the library. " + backup + " keeps every session, of any age.")
