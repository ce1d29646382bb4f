"""What must hold of `journal.replay`, for CrossHair to prove.

The test sets `core` to the real module or to a copy with a planted bug, and `protocol` to each
declared machine in turn.
"""

import operator
from itertools import combinations

from journal import replay as core
from journal.protocol import COMMITTED, COMPLETED, ROLLED_BACK
from journal.replay import NOWHERE
from protocols import phases as work

protocol = None


def _at(name):
    return protocol.phases.index(name)


def _walks(phase=0):
    """Every sequence of records that the machine's transitions allow from this phase."""
    ways = {protocol.table.forward[phase], protocol.table.back[phase]} - {NOWHERE}
    return [[], *([way, *rest] for way in ways for rest in _walks(way))]


def _rest(logged, interrupted):
    """The phases that the engine would go on to log. None if the log is refused."""
    if core.replay(protocol.table, logged) is None:
        return None
    rest = []
    for _ in protocol.phases:  # without a cycle, no walk is longer
        replayed = core.replay(protocol.table, [*logged, *rest])
        assert replayed is not None, "it chose a step that the machine refuses"
        phase = core.next_phase(protocol.table, replayed, interrupted)
        if phase == NOWHERE:
            return rest
        rest.append(phase)
    raise AssertionError("it never ends")


def committed_never_rolls_back(logged: list[int], interrupted: bool) -> bool:
    """post: __return__"""
    rest = _rest(logged, interrupted)
    if rest is None or _at(COMMITTED) not in logged:
        return True
    whole = [*logged, *rest]
    return whole[-1] == _at(COMPLETED) and _at(ROLLED_BACK) not in whole


def uncommitted_never_completes(logged: list[int]) -> bool:
    """post: __return__"""
    rest = _rest(logged, interrupted=True)
    if rest is None or _at(COMMITTED) in logged:
        return True
    whole = [*logged, *rest]
    return _at(COMMITTED) not in whole and _at(COMPLETED) not in whole


def every_operation_reaches_an_end(logged: list[int], interrupted: bool) -> bool:
    """post: __return__"""
    rest = _rest(logged, interrupted)
    return rest is None or [0, *logged, *rest][-1] in (_at(COMPLETED), _at(ROLLED_BACK))


def exactly_the_illegal_logs_are_refused(logged: list[int]) -> bool:
    """post: __return__"""
    accepted = core.replay(protocol.table, logged) is not None
    return accepted == any(logged == walk for walk in _walks())


def irreversible_work_waits_for_a_record_after_the_commit(
    logged: list[int], interrupted: bool
) -> bool:
    """post: __return__"""
    replayed = core.replay(protocol.table, logged)
    if replayed is None:
        return True
    phase = core.next_phase(protocol.table, replayed, interrupted)
    if phase == NOWHERE:
        return True
    if protocol.work.get(protocol.phases[phase]) not in (work.retire, work.append, work.remember):
        return True
    return _at(COMMITTED) in logged[:-1]


def a_file_counts_as_held_exactly_if_its_lines_are_kept_in_order(
    lines: list[int], kept: list[int]
) -> bool:
    """
    pre: len(lines) <= 3 and len(kept) <= 4
    post: __return__
    """
    places = combinations(range(len(kept)), len(lines))
    held = any(all(line == kept[at] for line, at in zip(lines, p, strict=True)) for p in places)
    return core.found_in_order(lines, kept, operator.eq) == held


ON_EVERY_MACHINE = [
    committed_never_rolls_back,
    uncommitted_never_completes,
    every_operation_reaches_an_end,
    exactly_the_illegal_logs_are_refused,
    irreversible_work_waits_for_a_record_after_the_commit,
]
