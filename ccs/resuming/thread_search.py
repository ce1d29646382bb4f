"""Finds the thread on which the words that led to a session were said."""

from collections.abc import Iterable, Sequence

from ccs.claude.conversation.tree import RESUMED
from ccs.core.workspace import Workspace
from ccs.find.listing import SessionSummary
from ccs.find.search.needle import Needle
from ccs.find.threads import Turn, reading


def better_thread(
    workspace: Workspace, session: SessionSummary, phrases: Sequence[str], thread: int | None
) -> int | None:
    """The lowest thread with the most of the phrases that `thread` lacks. None if none has any."""
    needles = (Needle(phrase) for phrase in phrases if phrase.strip())
    if not (sought := [each for each in needles if not each.is_in(session.title or "")]):
        return None
    conversation = reading(workspace, session)
    if len(conversation.threads) <= 1:
        return None
    if not (missing := _lacking(conversation.turns(RESUMED if thread is None else thread), sought)):
        return None
    saying = (t for t in conversation.turns() if any(each.is_in(t.text) for each in missing))
    numbers = sorted({turn.thread for turn in saying if turn.thread})
    return min(numbers, key=lambda n: len(_lacking(conversation.turns(n), sought)), default=None)


def _lacking(turns: Iterable[Turn], needles: list[Needle]) -> list[Needle]:
    for turn in turns:
        if not (needles := [each for each in needles if not each.is_in(turn.text)]):
            break
    return needles
