"""Renders the part of a conversation that the picker shows: a match, or else the end."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rich.style import Style

from ccs import api
from ccs.cli.picker.cells import MATCH, Line, highlighted
from ccs.cli.redaction import printable
from ccs.cli.rendering import Renderer
from ccs.messages import option
from ccs.views.lines import SPEAKERS

_INDENT = "  "
_FENCE = re.compile(r"^ {0,3}(?:```|~~~).*\n", re.M)
_COLOURS = ("", "red", "green", "yellow", "blue", "magenta", "cyan", "")


class Preview(NamedTuple):
    """The lines to show, and which of how many matching turns they are at."""

    lines: list[Line]
    match: int = 0
    matches: int = 0


class Previewer:
    """Renders `steady` turns in a pane of this size, with what `pattern` finds highlighted."""

    def __init__(self, pattern: re.Pattern[str] | None, width: int, height: int) -> None:
        self._pattern, self._height = pattern, height
        room = max(width - len(_INDENT), 4)
        self._renderer = Renderer(room, colour=True)
        self._reach = room * height  # no more characters than this can be in sight

    def preview(self, turns: Sequence[api.Turn], skipped: int) -> Preview:
        """The best matching turn but for `skipped` others, among its neighbours. Or the end."""
        pattern, words = self._pattern, dict[int, int]()
        for place, turn in enumerate(turns) if pattern else ():
            if pattern and (found := pattern.findall(turn.text)):
                words[place] = len({each.casefold() for each in found})
        if not words:
            return Preview(self._end([turn for turn in turns if turn.thread == 1]))
        best_first = sorted(words, key=lambda place: (-words[place], turns[place].role != "user"))
        number = skipped % len(best_first)
        return Preview(self._around(turns, best_first[number]), number + 1, len(best_first))

    def _end(self, turns: Sequence[api.Turn]) -> list[Line]:
        """The last turns. Of one that does not fit, the start says more than the end."""
        lines: list[Line] = []
        for turn in reversed(turns):
            room = self._height - len(lines) - bool(lines)
            if room < 2:
                break
            share = room if lines or len(turns) == 1 else max(2, room - 3)
            lines = [*_cut(self._turn(turn, 0), share), *([[]] if lines else []), *lines]
        return lines

    def _around(self, turns: Sequence[api.Turn], place: int) -> list[Line]:
        assert self._pattern
        height, text = self._height, turns[place].text
        start = next(self._pattern.finditer(text)).start()
        lines = self._turn(turns[place], start)
        if (first := _first_match(lines)) is None:  # it is in the markup, which rendering drops
            lines = self._turn(turns[place], start, as_typed=True)
            first = _first_match(lines) or 0
        if first > height // 2 and len(lines) > height:
            lines = [lines[0], *lines[min(first - height // 3, len(lines) - height + 1) :]]
        thread = turns[place].thread
        before = [turn for turn in turns[max(0, place - 1) : place] if turn.thread in (1, thread)]
        if before and (room := min(height - len(lines) - 1, height // 3)) >= 2:
            lines = [*_cut(self._turn(before[0], 0), room), [], *lines]
        for turn in turns[place + 1 : place + height]:
            if len(lines) + 2 < height and turn.thread == thread:
                lines += [[], *self._turn(turn, 0)]
        return _cut(lines, height)

    def _turn(self, turn: api.Turn, near: int, *, as_typed: bool = False) -> list[Line]:
        """Who spoke, and then as much of the text as can be in sight of the place `near`."""
        text, start = turn.text, max(0, near - self._reach)
        start = text.find("\n", start, near) + 1 or start if start else 0
        fences = _FENCE.findall(text, 0, start)
        reopened = fences[-1] if len(fences) % 2 else ""
        part = reopened + text[start : near + 2 * self._reach]
        part = "\n".join(printable(line.expandtabs(4)) for line in part.splitlines())
        is_markdown = turn.role != "user" and not as_typed  # as Claude Code shows them
        rows = self._renderer.rows(part) if is_markdown else None
        lines: list[Line] = []
        for segments in rows or self._renderer.rows_as_typed(part):
            line = [(_style_of(each.style), printable(each.text)) for each in segments]
            if any(text.strip() for _, text in line):
                lines.append([("", _INDENT), *highlighted(line, self._pattern)])
            elif lines and lines[-1]:
                lines.append([])
        if not (lines or as_typed):
            return self._turn(turn, near, as_typed=True)
        heading = [(f"class:speaker.{turn.role}", SPEAKERS[turn.role])]
        if turn.thread and turn.thread > 1:
            heading.append(("dim", f"  on another thread: {option(thread=str(turn.thread))}"))
        return [heading, *(lines if lines and lines[-1] else lines[:-1])]


def _cut(lines: list[Line], height: int) -> list[Line]:
    if len(lines) <= height or height < 3:
        return lines[:height]
    return [*lines[: height - 1], [("dim", _INDENT + "…")]]


def _first_match(lines: list[Line]) -> int | None:
    return next((n for n, line in enumerate(lines) if any(s == MATCH for s, _ in line)), None)


def _style_of(style: Style | None) -> str:
    """A style of Rich's as one of prompt_toolkit's. Black and white are left to the terminal."""
    if style is None:
        return ""
    names = [n for n in ("bold", "dim", "italic", "underline", "strike") if getattr(style, n)]
    number = style.color.number if style.color else None
    if number is not None and number < 16 and _COLOURS[number % 8]:
        names.append("ansi" + _COLOURS[number % 8])
    return " ".join(names)
