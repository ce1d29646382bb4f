"""Builds an operation's state machine, and names the kinds of effect that it may admit."""

from collections.abc import Callable, Mapping
from itertools import pairwise

from transitions import Machine

from journal import protocol
from journal.operation import Work
from journal.protocol import ABORTING, COMMITTED, COMPLETED, PLANNED, ROLLED_BACK, Protocol
from journal.records import Append, Copy, Discard, Drop, Edit, Effect, Pack
from protocols import phases, rollback

STAGED = "staged"
PUBLISHED = "published"
# Does no work. A damaged last line is ignored as torn, so this record follows `committed` before
# anything irreversible is done.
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
    """Build the state machine of a kind of operation. Each keyword adds a phase after commit."""
    # Of the effects that `admits` may allow, only an append needs a phase beyond the shared ones.
    if admits(Append("", 0, "")) and phases.append not in after_commit.values():
        raise ValueError(f"'{name}' admits appends, but has no phase that performs them")
    reversible = [PLANNED, STAGED, PUBLISHED]
    forward = [*reversible, COMMITTED, RETIRING, *after_commit, COMPLETED]
    # No callbacks: they would fire again on replay.
    states = [*forward, ABORTING, ROLLED_BACK]
    machine = Machine(model=None, states=states, initial=PLANNED, auto_transitions=False)
    for source, destination in pairwise(forward):
        machine.add_transition(protocol.ADVANCE, source, destination)
    machine.add_transition(protocol.ABORT, [*reversible], ABORTING)
    machine.add_transition(protocol.ABORT, ABORTING, ROLLED_BACK)
    return Protocol(name, machine, {**_SHARED_WORK, **after_commit}, admits, succeeds)


def remembering(earlier: Protocol) -> Protocol:
    """The next version of a state machine, with a last phase that saves ccs's settings."""
    own = {phase: work for phase, work in earlier.work.items() if phase not in _SHARED_WORK}
    return declare(earlier.name, earlier.admits, earlier, **own, remembered=phases.remember)


def creates(effect: Effect) -> bool:
    """Whether the effect creates a small file."""
    return isinstance(effect, Edit) and effect.before is None


def replaces(effect: Effect) -> bool:
    """Whether the effect replaces a small file."""
    return isinstance(effect, Edit) and effect.before is not None and effect.after is not None


def renames(effect: Effect) -> bool:
    """Whether the effect replaces a small file, or appends to a transcript."""
    return replaces(effect) or isinstance(effect, Append)


def places(effect: Effect) -> bool:
    """Whether the effect puts a whole file at a name: a copy, or a small file that it writes."""
    return isinstance(effect, Copy) or writes(effect)


def adds(effect: Effect) -> bool:
    """Whether the effect places a file or appends to one, and so removes no name."""
    return places(effect) or isinstance(effect, Append)


def backs_up(effect: Effect) -> bool:
    """Whether the effect creates a pack, or writes a small file."""
    return isinstance(effect, Pack) or writes(effect)


def shares(effect: Effect) -> bool:
    """Whether the effect creates a pack, or `adds`."""
    return isinstance(effect, Pack) or adds(effect)


def merges(effect: Effect) -> bool:
    """Whether the effect creates a pack, or removes those that a later one stands for."""
    return isinstance(effect, Pack) or (isinstance(effect, Discard) and bool(effect.successor))


def takes_away(effect: Effect) -> bool:
    """Whether the effect only removes files."""
    return isinstance(effect, Drop | Discard) or (isinstance(effect, Edit) and effect.after is None)


def edits(effect: Effect) -> bool:
    """Whether the effect creates, replaces or removes a small file. A transcript is never one."""
    return isinstance(effect, Edit)


def writes(effect: Effect) -> bool:
    """Whether the effect creates or replaces a small file."""
    return creates(effect) or replaces(effect)


def relocates(effect: Effect) -> bool:
    """Whether a move may have this effect: none on packs, nor making or removing a row."""
    return not isinstance(effect, Edit | Pack | Discard) or replaces(effect)
