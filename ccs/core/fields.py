"""Compares and reverses changes to JSON objects, field by field."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ccs.claude import Fields

ABSENT: Any = object()


class FieldChange(NamedTuple):
    name: str
    before: Any
    after: Any


def differences(before: Fields, after: Fields) -> Iterator[FieldChange]:
    for name in {**before, **after}:
        old, new = before.get(name, ABSENT), after.get(name, ABSENT)
        if old != new:
            yield FieldChange(name, old, new)


def reverted(current: Fields, before: Fields, after: Fields) -> tuple[Fields, list[str]]:
    """Put back each field that still has its `after` value. Also returns those that do not."""
    result, stuck = dict(current), []
    for name, old, new in differences(before, after):
        now = current.get(name, ABSENT)
        if now == new and old is ABSENT:
            del result[name]
        elif now == new:
            result[name] = old
        elif all(isinstance(value, dict) for value in (now, old, new)):
            result[name], inner = reverted(now, old, new)
            stuck += [name] if inner else []
        elif now != old:
            stuck.append(name)
    return result, stuck
