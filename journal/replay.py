"""The journal's decisions, as pure functions.

They read no disk and take plain values, which is what lets CrossHair prove things about them.
A phase is its position in its machine's list of states; `planned` is 0.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

T = TypeVar("T")
NOWHERE = -1


class Table(NamedTuple):
    """A machine's transitions: for each phase, the next one forward and the next one back."""

    forward: tuple[int, ...]
    back: tuple[int, ...]
    commit: int


class Replayed(NamedTuple):
    phase: int
    committed: bool


def replay(table: Table, phases: Sequence[int]) -> Replayed | None:
    """Where the phases logged after `planned` lead. None if the machine does not allow them."""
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
    """The phase to work toward, or NOWHERE at the end. Only the commit outranks an interruption."""
    forward = table.forward[replayed.phase]
    if replayed.committed or (forward != NOWHERE and not interrupted):
        return forward
    return table.back[replayed.phase]


def found_in_order(wanted: Iterable[T], kept: Iterable[T], same: Callable[[T, T], bool]) -> bool:
    """Whether each wanted line has a kept line of its own, after that of the line before it."""
    unused = iter(kept)
    for line in wanted:
        for other in unused:
            if same(line, other):
                break
        else:
            return False
    return True
