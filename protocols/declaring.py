"""Builds an operation's state machine, and names the kinds of effect that it may admit."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from transitions import Machine

from journal import protocol
from journal.operation import Work
from journal.protocol import ABORTING, COMMITTED, COMPLETED, PLANNED, ROLLED_BACK, Protocol
from journal.records import Append, Copy, Drop, Edit, Effect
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
        machine.add_transition(protocol.ADVANCE, source, destination)
    machine.add_transition(protocol.ABORT, [*reversible], ABORTING)
    machine.add_transition(protocol.ABORT, ABORTING, ROLLED_BACK)
    return Protocol(name, machine, {**_SHARED_WORK, **after_commit}, admits, succeeds)


def remembering(earlier: Protocol) -> Protocol:
    """The next version of a machine, with a last phase in which ccs's settings change."""
    own = {phase: work for phase, work in earlier.work.items() if phase not in _SHARED_WORK}
    return declare(earlier.name, earlier.admits, earlier, **own, remembered=phases.remember)


def creates(effect: Effect) -> bool:
    return isinstance(effect, Edit) and effect.before is None


def replaces(effect: Effect) -> bool:
    return isinstance(effect, Edit) and effect.before is not None and effect.after is not None


def places(effect: Effect) -> bool:
    """Anything that puts a whole file at a name."""
    return isinstance(effect, Copy) or writes(effect)


def adds(effect: Effect) -> bool:
    """Anything that leaves every name in place."""
    return places(effect) or isinstance(effect, Append)


def takes_away(effect: Effect) -> bool:
    return isinstance(effect, Drop) or (isinstance(effect, Edit) and effect.after is None)


def edits(effect: Effect) -> bool:
    """Whether it creates, replaces or removes a small file. No transcript is changed that way."""
    return isinstance(effect, Edit)


def writes(effect: Effect) -> bool:
    """Whether it creates or replaces a small file."""
    return creates(effect) or replaces(effect)


def relocates(effect: Effect) -> bool:
    """Whether a move may do it: anything but creating or removing a small file."""
    return not edits(effect) or replaces(effect)
