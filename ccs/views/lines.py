"""Plans and outcomes as styled lines. Each front end says what a style looks like."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Literal

from ccs.messages import count, quoted

if TYPE_CHECKING:  # the planners take a tenth of a search's time to load
    from ccs.core.outcomes import Change, Held, Outcome

Style = Literal["plain", "strong", "quiet", "warning"]
Line = tuple[Style, str]
GAP: Line = ("plain", "")
SPEAKERS = {
    "user": "You",
    "assistant": "Claude",
    "tool": "Tool",
    "summary": "Summary",
    "subagent": "Subagent",
}
_SKIPS = {"from_a_terminal": "without a row, as begun in a terminal"}
_FEW_FILES = 12
_FEW_SUBJECTS = 5
_LONG_PLAN = 30  # lines
_BY_PROJECT = ("backup", "restore")


def outcome_lines(outcome: Outcome, every_file: bool, *, window: bool = False) -> Iterator[Line]:
    """The body of a plan or its outcome: context, changes, holds, skips and notes."""
    # So that a long plan cannot hide them, holds come last in a terminal and first in a window.
    changes = list(change_lines(outcome.changes, every_file, aligned=not window))
    if not every_file and len(changes) > _LONG_PLAN:
        if outcome.op_type in _BY_PROJECT:
            changes = list(_summed_up(outcome.changes, aligned=not window))
        elif not window:
            changes = list(_a_few_of_each(outcome.changes))
    yield from (("quiet", f"  {line}") for line in outcome.context)
    yield from () if window else changes
    yield from held_lines(outcome.held)
    if outcome.skipped:
        reasons = (
            f"{n:,} {_SKIPS.get(why, why.replace('_', ' '))}" for why, n in outcome.skipped.items()
        )
        yield "plain", f"Skipped: {', '.join(reasons)}"
    yield from (("plain", note) for note in outcome.notes)
    yield from (GAP, *changes) if window else ()


def _summed_up(changes: Sequence[Change], *, aligned: bool) -> Iterator[Line]:
    """One line for each project's sessions. All else is still named."""
    sessions: dict[str | None, set[str]] = {}
    for change in changes:
        if change.session_id:
            sessions.setdefault(change.section, set()).add(change.session_id)
    yield from (
        ("plain", f"  {name}: {count(len(ids), 'session')}") for name, ids in sessions.items()
    )
    yield from change_lines([c for c in changes if not c.session_id], False, aligned=aligned)


def _a_few_of_each(changes: Sequence[Change]) -> Iterator[Line]:
    """Of the subjects to which the same thing happens, the first few and a count of the rest."""
    sections: dict[str | None, dict[str | None, dict[str, None]]] = {}
    for change in changes:
        sections.setdefault(change.section, {}).setdefault(change.detail, {})[change.subject] = None
    for section, by_detail in sections.items():
        if section:
            yield "strong", f"{section}:"
        for detail, subjects in by_detail.items():
            names = list(subjects)
            if len(names) > _FEW_SUBJECTS + 1:
                names[_FEW_SUBJECTS:] = [f"and {len(names) - _FEW_SUBJECTS:,} more"]
            yield from (
                ("plain", f"  {name}: {detail}" if detail else f"  {name}") for name in names
            )


def held_lines(held: Sequence[Held], heading: str = "Held back") -> Iterator[Line]:
    """A heading and a line for each hold, or nothing if there are none."""
    if held:
        yield "warning", f"{heading} ({len(held)}):"
    yield from (("plain", f"  {each.subject}: {each.why}") for each in held)


def change_lines(
    changes: Sequence[Change], every_file: bool, *, aligned: bool = True
) -> Iterator[Line]:
    """One line for each subject, under its section, and with `every_file` one for each file."""
    heading = None
    for (section, subject, detail), files in groupby(
        changes, lambda c: (c.section, c.subject, c.detail)
    ):
        if section != heading and (heading := section):
            yield "strong", f"{section}:"
        yield "plain", f"  {subject}: {detail}" if detail else f"  {subject}"
        for change in files if every_file else ():
            yield "quiet", f"    {change.action.ljust(7 * aligned)} {_ends(change)}"
            for name, sides in (change.fields or {}).items():
                yield "plain", f"      {name}{_field_change(sides)}"


def needs_every_file(changes: Sequence[Change]) -> bool:
    """Whether to list each file unasked: they are few, and no change has a `detail` to show."""
    return len(changes) <= _FEW_FILES and not any(change.detail for change in changes)


def files_changed(outcome: Outcome) -> str:
    """How many files an outcome changes, as in "3 files"."""
    return count(len({change.path for change in outcome.changes}), "file")


def _ends(change: Change) -> str:
    if change.action == "drop" and change.source:
        return f"{change.path} (held whole by {change.source})"
    return f"{change.source} -> {change.path}" if change.source else change.path


def _field_change(sides: dict[str, object]) -> str:
    ends = (_value(sides[side]) if side in sides else "(none)" for side in ("before", "after"))
    return f": {' -> '.join(ends)}" if sides else " changed"


def _value(value: object) -> str:
    import json

    if isinstance(value, str | list | dict):
        return quoted(value if isinstance(value, str) else json.dumps(value), longest=200)
    return json.dumps(value)
