"""Words for what damage does to a conversation."""

from collections.abc import Iterable

from ccs.messages.words import count

_CAUSES = {
    "damaged_line": "a message is on a damaged line",
    "missing_parent": "a message follows one that is missing",
    "wrong_parent": "a prompt was filed beside the reply that it follows",
    "loop": "messages follow each other in a circle",
    "wrong_thread": "it would start from the wrong message",
}
NO_MEND = "no line that could be added would bring its turns back."


def what_a_mend_does(turns: int) -> str:
    """A plan's line for a mend that saves this many turns."""
    return f"its thread is broken; a resume gets {count(turns, 'turn')} back"


def what_is_at_stake(lost: int, turns: int, causes: Iterable[str], *, fails: bool) -> str:
    """A clause on what a resume would lose, and why."""
    loss = f"would leave out {lost:,} of {count(turns, 'turn')}"
    if fails:
        loss = f"would fail, with {count(turns, 'turn')} at stake"
    return f"a resume {loss}, as {' and '.join(_CAUSES[cause] for cause in causes)}"
