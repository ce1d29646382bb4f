"""Builds an operation's state machine: the shared way to the commit, and its own phases after."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from transitions import Machine

from journal import (
    ABORT,
    ABORTING,
    ADVANCE,
    COMMITTED,
    COMPLETED,
    PLANNED,
    ROLLED_BACK,
    Append,
    Effect,
    Protocol,
    Work,
)
from protocols import phases, rollback

STAGED = "staged"
PUBLISHED = "published"
# Its record keeps `committed` from being the last line, the one line that damage could pass off
# as torn, while irreversible work is done.
RETIRING = "retiring"

_SHARED_WORK: Mapping[str, Work] = {
    STAGED: phases.stage,
    PUBLISHED: phases.publish,
    COMMITTED: phases.check_guards,
    COMPLETED: phases.retire,
    ABORTING: rollback.note_taken_names,
    ROLLED_BACK: rollback.roll_back,
}


def declare(
    name: str,
    admits: Callable[[Effect], bool],
    succeeds: Protocol | None = None,
    **after_commit: Work,
) -> Protocol:
    """`admits` says which effects such an operation may have. Each keyword adds a phase."""
    # The shared phases perform every other kind of effect.
    if admits(Append("", 0, "")) and phases.append not in after_commit.values():
        raise ValueError(f"'{name}' admits appends, but has no phase that performs them")
    reversible = [PLANNED, STAGED, PUBLISHED]
    forward = [*reversible, COMMITTED, RETIRING, *after_commit, COMPLETED]
    # No callbacks: they would fire again on replay.
    machine = Machine(
        model=None,
        states=[*forward, ABORTING, ROLLED_BACK],
        initial=PLANNED,
        auto_transitions=False,
    )
    for source, destination in pairwise(forward):
        machine.add_transition(ADVANCE, source, destination)
    machine.add_transition(ABORT, [*reversible], ABORTING)
    machine.add_transition(ABORT, ABORTING, ROLLED_BACK)
    return Protocol(name, machine, {**_SHARED_WORK, **after_commit}, admits, succeeds)


def remembering(earlier: Protocol) -> Protocol:
    """The next version of a machine, with a last phase in which ccs's settings change."""
    own = {phase: work for phase, work in earlier.work.items() if phase not in _SHARED_WORK}
    return declare(earlier.name, earlier.admits, earlier, **own, remembered=phases.remember)
