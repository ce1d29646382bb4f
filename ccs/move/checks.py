"""Refuses a move that could split a session, or put it where Claude Code does not look."""

from ccs.claude import paths
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.messages import REPAIR, option, refuse, short

_RECENT_MS = 10 * 60 * 1000
_NAMING_SAMPLE = 10


def transcript_to_move(survey: Survey, identifier: str, heading_for: str) -> Transcript | None:
    """The transcript to carry. A second copy is tolerated only in the folder it is heading for."""
    copies = survey.projects.transcripts.get(identifier, [])
    elsewhere = [copy for copy in copies if copy.folder != heading_for]
    if len(elsewhere) > 1:
        message = (
            f"Session {short(identifier)} is in {len(copies)} folders, and the copies may differ."
        )
        raise refuse(
            "conflict", message, "Run " + REPAIR + " first", among=[c.path for c in copies]
        )
    return next(iter(elsewhere or copies), None)


def require_not_recent(survey: Survey, transcript: Transcript) -> None:
    """Refuse if it was just written, and Claude Code keeps no list of running sessions."""
    if not survey.live.tracked and survey.now - transcript.mtime < _RECENT_MS:
        raise refuse(
            "in_use",
            f"Session {short(transcript.id)} was written in the last 10 minutes and may still be "
            "open.",
            "Wait, or add " + option(force=True) + " if you know that it is closed.",
        )


def require_known_naming(survey: Survey) -> None:
    """Refuse if the newest transcripts suggest that Claude Code names folders by a new rule."""
    everything = (copy for copies in survey.projects.transcripts.values() for copy in copies)
    filed = ((copy, copy.facts.directory) for copy in everything if not copy.facts.in_worktree)
    ordinary = [(copy, place) for copy, place in filed if place and not paths.worktree_of(place)]
    newest = sorted(ordinary, key=lambda pair: pair[0].stat.mtime_ns)[-_NAMING_SAMPLE:]
    if len(newest) == _NAMING_SAMPLE and not any(
        survey.around(transcript).projects.folder_for(directory) == transcript.folder
        for transcript, directory in newest
    ):
        raise refuse(
            "newer_format",
            "None of your ten newest transcripts is in the folder where ccs expects it, so Claude "
            "Code may have changed how it names them.",
            "Update ccs before moving anything.",
        )
