"""Draws the sessions and the preview: one above the other, or side by side if there is room."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from itertools import zip_longest

from prompt_toolkit.layout import UIContent, UIControl

from ccs import api
from ccs.cli.picker.cells import Line, fitted, highlighted, pattern_of, steady, width_of
from ccs.cli.picker.choice import Choice
from ccs.messages import quoted, short
from ccs.views import units

STYLES = {
    "prompt": "ansicyan bold",
    "chosen": "ansicyan bold",
    "nearby": "ansicyan",
    "need": "ansiyellow",
    "match": "ansiyellow bold reverse",
    "key": "bold",
    "speaker": "bold",
    "speaker.user": "ansicyan",
    "speaker.assistant": "ansimagenta",
}
_NEEDS = {
    "restore": "Only the library has it. It is restored first.",
    "update": "The library has newer turns. They are added first.",
    "mend": "Its thread is broken. It is mended first.",
    "open": "It is open in another Claude Code.",
    "gone": "Its directory is gone.",
}
_SIDE_BY_SIDE = 120  # columns
_WIDEST_LIST, _WIDEST_PROJECT = 72, 16
_AGE = 4
_WARNING_LINES = 3


class Panes(UIControl):
    """All of the picker between the words typed and the keys."""

    def __init__(self, choice: Choice, warnings: Sequence[str]) -> None:
        self._choice, self._warnings = choice, warnings
        self._top = 0  # the first row in sight
        self.page = 1  # how many are

    def create_content(self, width: int, height: int) -> UIContent:
        warnings = self._warning_lines(width, min(_WARNING_LINES, height // 5))
        height -= len(warnings)
        if width >= _SIDE_BY_SIDE:
            left = min(width * 9 // 20, _WIDEST_LIST)
            top, bottom = ([("dim", ("─" * left + joint).ljust(width, "─"))] for joint in "┬┴")
            panes = self._rows(left - 1, height - 2), self._details(width - left - 3, height - 2)
            pairs = zip_longest(*panes, fillvalue=Line())
            lines = [top, *([*fitted(a, left), ("dim", "│ "), *b] for a, b in pairs), bottom]
        else:
            rule = [("dim", "─" * width)]
            rows = self._rows(width - 1, max(1, height // 3))
            details = self._details(width - 2, height - len(rows) - 3)
            lines = [rule, *rows, rule, *([("", " "), *line] for line in details), rule]
        lines += warnings
        return UIContent(lambda number: list(lines[number]), len(lines), show_cursor=False)

    def _warning_lines(self, width: int, most: int) -> list[Line]:
        """Why sessions may be missing. What does not fit is printed if the picker is left."""
        first = dict.fromkeys(self._warnings[:most])
        text = " ".join(steady(self._choice.redactor.message(each)) for each in first)
        lines = textwrap.wrap(text, max(width - 2, 2), max_lines=most, placeholder="…")
        return [fitted([("class:need", f" {line}")], width) for line in lines]

    def _no_rows(self, width: int) -> list[Line]:
        choice = self._choice
        lines = ["No session has all of these words."]
        if choice.nearest:
            nearest = " and ".join(map(quoted, choice.nearest))
            lines.append(steady(choice.redactor.message(f"Did you mean {nearest}?")))
        return [fitted([("dim", f"  {line}")], width) for line in lines]

    def _rows(self, width: int, height: int) -> list[Line]:
        choice, self.page = self._choice, max(height, 1)
        self._top = max(min(self._top, choice.position), choice.position - self.page + 1)
        visible, pattern = choice.rows[self._top : self._top + height], pattern_of(choice.words)
        names = (width_of([("", self._project(each))]) for each in visible)
        project = min(max(names, default=0), _WIDEST_PROJECT, width // 4)
        lines = [self._row(each, pattern, width, project) for each in visible]
        lines = lines or self._no_rows(width)[: self.page]
        return lines + [[]] * (height - len(lines))

    def _row(
        self, session: api.SessionSummary, pattern: re.Pattern[str] | None, width: int, project: int
    ) -> Line:
        choice = self._choice
        is_selected, need = session is choice.selected, choice.needs.get(session.id)
        place = "class:nearby" if session.id in choice.candidates.nearby else "dim"
        end = [("class:need", f" [{need}]" if need else ""), ("", "  ")]
        end += fitted([(place, self._project(session))], project)
        end.append(("dim", units.age(session.last_activity).rjust(_AGE + 1)))
        title = highlighted([("class:chosen" * is_selected, self._title(session))], pattern)
        start = [("class:prompt", "▌ " if is_selected else "  "), *title]
        return [*fitted(start, width - width_of(end)), *end]

    def _details(self, width: int, height: int) -> list[Line]:
        choice, lines = self._choice, list[Line]()
        if session := choice.selected:
            facts = [
                self._directory(session) or "no directory",
                choice.redactor.title(short(session.id)),
                units.size(session.size or 0),
            ]
            need = choice.needs.get(session.id)
            warning = [fitted([("class:need", _NEEDS[need])], width)] if need else []
            preview = choice.preview(width, max(1, height - 2 - len(warning)))
            where = (
                f" match {preview.match} of {preview.matches}" if preview and preview.match else ""
            )
            heading = fitted([("dim", " · ".join(facts))], width - len(where))
            lines = [[*heading, ("dim", where)], *warning, [], *(preview.lines if preview else ())]
        return (lines + [[]] * height)[: max(height, 0)]

    def _title(self, session: api.SessionSummary) -> str:
        return steady(self._choice.redactor.title(" ".join((session.title or "untitled").split())))

    def _directory(self, session: api.SessionSummary) -> str:
        return steady(self._choice.redactor.directory(session.cwd)) if session.cwd else ""

    def _project(self, session: api.SessionSummary) -> str:
        return re.split(r"[\\/]", self._directory(session).rstrip("\\/"))[-1]


def tally(choice: Choice) -> Line:
    """How many sessions match, for the end of the first line."""
    if choice.is_searching or not choice.is_complete:
        return [("dim", " searching… ")]
    return [("dim", f" {len(choice.rows):,} of {len(choice.candidates.sessions):,} ")]


def key_help(choice: Choice, action: str) -> Line:
    """The last line, which names the keys."""
    keys = [("Enter", action), ("↑↓", "select"), *[("Tab", "next match")] * bool(choice.words)]
    keys.append(("Esc", "quit"))
    return [
        part for key, what in keys for part in (("class:key", f"  {key}"), ("dim", f" {what} "))
    ]
