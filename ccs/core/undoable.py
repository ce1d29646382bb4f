"""Which operations can be undone, and which one a bare `ccs undo` means."""

from collections.abc import Iterable

from ccs.core.plan import about_of
from ccs.messages import suggest
from journal import COMPLETED, Drop, Group, Log, Pack

_PACKS_STAY = (
    "What was backed up stays: a pack may be the only copy, or be built on. "
    f"{suggest('library exclude')} withdraws a session."
)


def why_it_stays(group: Group) -> str | None:
    """The reason why undo can never reverse this group, if there is one."""
    for effect in group.effects:
        if isinstance(effect, Pack):
            return _PACKS_STAY
        vouch = effect.vouch if isinstance(effect, Drop) else None
        if vouch and vouch.digest != vouch.keeper_digest:
            return "A removed copy cannot be made again: the one that stayed has other lines too."
    return about_of(group).get("stays")


def can_undo(log: Log) -> bool:
    """Whether an operation was completed, and undo can reverse at least a part of it."""
    return log.state == COMPLETED and not all(map(why_it_stays, log.active_groups.values()))


def undone(newest_first: Iterable[Log]) -> set[str]:
    """The operations that an undo has reversed, unless that undo was itself undone."""
    found: set[str] = set()
    for log in newest_first:
        if _is_standing_undo(log, found) and log.intent.groups:
            found.add(str(log.intent.undoes))
    return found


def next_to_undo(newest_first: Iterable[Log]) -> Log | None:
    """What a bare `ccs undo` reverses: the newest completed change that is not undone already."""
    passed: set[str] = set()
    for log in newest_first:
        if _is_standing_undo(log, passed):
            passed.add(str(log.intent.undoes))
        elif log.state == COMPLETED and not (log.intent.undoes or log.op_id in passed):
            return log
    return None


def _is_standing_undo(log: Log, reversed_since: set[str]) -> bool:
    return log.state == COMPLETED and bool(log.intent.undoes) and log.op_id not in reversed_since
