"""Reverses effects on files that the journal has no copy of."""

from ccs.claude.survey import Survey
from journal.records import Copy, Drop, Effect, Move


class Stuck(Exception):
    """A file that cannot go back."""


def file_back(survey: Survey, effect: Move | Copy | Drop) -> list[Effect]:
    """Empty if it is already back. Raises Stuck."""
    found = survey.stat(effect.path)
    if isinstance(effect, Move):
        if found and survey.stat(effect.source):
            raise Stuck(f"another file has taken the name {effect.source}")
        return [Move(effect.source, effect.path, found.size, found.mtime_ns)] if found else []
    if isinstance(effect, Copy):
        return [_uncopy(survey, effect)] if found else []
    if found or effect.keeper is None or effect.vouch is None:
        return []
    keeper, vouch = survey.stat(effect.keeper), effect.vouch
    if keeper is None or survey.digest(effect.keeper, vouch.keeper_size) != vouch.digest:
        raise Stuck(f"{effect.path} cannot be made again: {effect.keeper} has other bytes")
    return [Copy(effect.path, effect.keeper, vouch.keeper_size, vouch.digest, keeper.mtime_ns)]


def _uncopy(survey: Survey, copy: Copy) -> Drop:
    """Only while the source still holds all of it, apart from the stamps that ccs added."""
    if not survey.holds(copy.source, copy.path):
        raise Stuck(f"no other file holds all of {copy.path}")
    return survey.drop(copy.path, copy.source)
