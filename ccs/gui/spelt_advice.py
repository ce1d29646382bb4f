"""Finds the suggestions in text that was worded for the command line, as a log's notes are."""

import re
from collections.abc import Iterator

from ccs.gui.advice import ADVICE
from ccs.messages import Suggestion, Value

_NAMES = {"from": "source", "account": "store"}
_COMMANDS = sorted({key.partition("+")[0].strip() for key in ADVICE} - {""}, key=len, reverse=True)
_FLAG = r"(?<![^\s(`])--([a-z][a-z-]*)"
# Users' own words, and other programs' commands, are matched first so that they stay as they are.
_SPELT = re.compile(
    rf"“[^”]*”|`(?P<typed>(?:ccs |--)[^`]*)`|`[^`]*`|(?P<bare>{_FLAG}(?: [A-Z]+\b)?)"
)


def parts_of(text: str) -> Iterator[str | Suggestion]:
    """The text in pieces, with each command line or option of ccs as a suggestion again."""
    start = 0
    for found in _SPELT.finditer(text):
        spelt = found["typed"] or found["bare"]
        if spelt and (suggestion := _read(spelt)):
            yield from (text[start : found.start()], suggestion)
            start = found.end()
    yield text[start:]


def _read(spelt: str) -> Suggestion | None:
    flags = re.findall(_FLAG, spelt)
    options: dict[str, Value] = {_NAMES.get(f, f).replace("-", "_"): True for f in flags}
    if not spelt.startswith("ccs "):
        is_ours = any(f"+{name}" in ADVICE for name in options)
        return Suggestion("", (), options) if is_ours else None
    known = (each for each in _COMMANDS if f"{spelt} ".startswith(f"ccs {each} "))
    return Suggestion(next(known, spelt), (), options)
