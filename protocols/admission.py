"""Kinds of edit, for saying which effects an operation may have."""

from journal.records import Append, Copy, Drop, Edit, Effect


def creates(effect: Effect) -> bool:
    return isinstance(effect, Edit) and effect.before is None


def replaces(effect: Effect) -> bool:
    return isinstance(effect, Edit) and effect.before is not None and effect.after is not None


def places(effect: Effect) -> bool:
    """Anything that puts a whole file at a name."""
    return isinstance(effect, Copy) or creates(effect) or replaces(effect)


def adds(effect: Effect) -> bool:
    """Anything that leaves every name in place."""
    return places(effect) or isinstance(effect, Append)


def takes_away(effect: Effect) -> bool:
    return isinstance(effect, Drop) or (isinstance(effect, Edit) and effect.after is None)
