"""Tests on effects, by which a declaration says which ones its operation may have."""

from journal import Append, Copy, Drop, Edit, Effect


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
