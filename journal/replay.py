"""Pure functions that decide where a log leads, and whether a file has another's lines.

They read no disk and take plain values, which is what lets CrossHair prove things about them.
A phase is its position in its state machine's list of states; `planned` is 0.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
NOWHERE = -1


class Table(NamedTuple):
    """A state machine's transitions: for each phase, the next one forward and the next one back."""

    forward: tuple[int, ...]
    back: tuple[int, ...]
    commit: int


class Replayed(NamedTuple):
    """Where a log has got to: its last phase, and whether it has passed the commit."""

    phase: int
    committed: bool


def replay(table: Table, phases: Sequence[int]) -> Replayed | None:
    """Where the phases logged after `planned` lead. None if the state machine forbids them."""
    current, committed = 0, False
    for phase in phases:
        if phase == NOWHERE:
            return None
        if phase == table.forward[current]:
            current = table.forward[current]
        elif phase == table.back[current]:
            current = table.back[current]
        else:
            return None
        committed = committed or current == table.commit
    return Replayed(current, committed)


def next_phase(table: Table, replayed: Replayed, interrupted: bool) -> int:
    """The phase to work toward, or NOWHERE at the end. An interruption before commit goes back."""
    forward = table.forward[replayed.phase]
    if replayed.committed or (forward != NOWHERE and not interrupted):
        return forward
    return table.back[replayed.phase]


def found_in_order(wanted: Iterable[T], kept: Iterable[T], same: Callable[[T, T], bool]) -> bool:
    """Whether `wanted` is a subsequence of `kept`, with `same` as the test of a match."""
    unused = iter(kept)
    for line in wanted:
        for other in unused:
            if same(line, other):
                break
        else:
            return False
    return True
