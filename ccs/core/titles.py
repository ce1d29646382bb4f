"""Plans the line that gives a session its title in Claude Code's own picker."""

from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.claude.transcript.stamps import title_stamps
from ccs.core.plan import IDLE, About, Plan
from ccs.messages import HoldBack, cannot_read

_NO_EARLIER_TITLE = "A title stays where there was none: a transcript only ever grows."


def current(survey: Survey, transcript: Transcript) -> Transcript:
    """The transcript with its title as the file has it now. Raises HoldBack."""
    try:
        return survey.reread(transcript)
    except OSError as error:
        raise HoldBack("unreadable", cannot_read(transcript.path, error)) from None


def add_title(plan: Plan, survey: Survey, label: str, transcript: Transcript, title: str) -> None:
    """Append the title, keeping the mtime, by which sessions are ordered and swept."""
    path, size, before = transcript.path, transcript.stat.size, transcript.facts.title
    try:
        lines = title_stamps(survey.disk, path, size, transcript.id, title)
    except OSError as error:
        raise HoldBack("unreadable", cannot_read(path, error)) from None
    about: About = {"session_id": transcript.id, "detail": "in Claude Code's picker"}
    about |= {"titles": (before, title)} if before else {"stays": _NO_EARLIER_TITLE}
    plan.guards.add(IDLE + transcript.id.lower())
    plan.add(label, [plan.append(path, size, lines, transcript.stat.mtime_ns)], **about)
