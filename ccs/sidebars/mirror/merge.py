"""Decides, field by field, which sidebar's value wins, without I/O and whatever the rows' order."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ccs.claude.desktop.rows import Row, RowFacts
from ccs.claude.documents import Fields
from ccs.claude.sessions import group_by_session
from journal import codec, digest_of

# By row id: the values that all sidebars had when they last agreed.
Agreed = Mapping[str, Mapping[str, Any]]
IsDerived = Callable[[Row], bool]

_VALUES: dict[str, Callable[[RowFacts], Fields]] = {
    "title": lambda facts: {"title": facts.title, "titleSource": facts.title_source},
    "archived": lambda facts: {"isArchived": facts.archived},
    "starred": lambda facts: {"isStarred": facts.starred},
}


def _recency(row: Row) -> tuple[int, int, str]:
    """Sort key that is greatest for the row written last. Its content breaks a tie."""
    facts = row.facts
    return row.stat.mtime_ns, facts.last_activity or 0, digest_of([codec.encode([row.id, facts])])


def is_tangled(alike: Sequence[Row]) -> bool:
    """Whether a session's rows do not pair up: two in a sidebar, or ids and transcripts vary."""
    twice = len({row.sidebar_path for row in alike}) < len(alike)
    crossed = len({row.id for row in alike}) > 1 and len({row.facts.opens for row in alike}) > 1
    return twice or crossed


def updates(
    row: Row, sources: Sequence[Row], agreed: Agreed, derived: IsDerived
) -> Iterator[tuple[Row, Fields]]:
    """The values that `row` should take, each with the row that it comes from."""
    for name, value_of in _VALUES.items():
        value = value_of(row.facts)
        if any(value_of(source.facts) != value for source in sources):
            winner = _winner(name, [row, *sources], agreed, derived)
            if value_of(winner.facts) != value:
                yield winner, value_of(winner.facts)
    # The latest time of use wins, but only among rows that open the same conversation.
    alike = [source for source in sources if source.facts.opens == row.facts.opens]
    latest = max(
        [row, *alike], key=lambda each: (each.facts.last_activity or 0, each.stat.mtime_ns)
    )
    if latest.facts.last_activity != row.facts.last_activity:
        yield latest, {"lastActivityAt": latest.facts.last_activity}


def _winner(name: str, rows: list[Row], agreed: Agreed, derived: IsDerived) -> Row:
    def rank(row: Row) -> tuple[bool, bool, bool, tuple[int, int, str]]:
        value, before = _VALUES[name](row.facts), agreed.get(row.id, {}).get(name)
        titled = name != "title" or bool(row.facts.title)
        genuine = name != "title" or not derived(row)
        return titled, genuine, before is not None and before != value, _recency(row)

    return max(rows, key=rank)


def agreement(rows: Iterable[Row], before: Agreed, undone: frozenset[str]) -> dict[str, Fields]:
    """The new baseline: the values that all sides share, and the old ones where they differ."""
    # `undone` are the paths of rows that were just given back their values from before a mirror.
    after: dict[str, Fields] = {}
    for alike in group_by_session(rows):
        for row in alike:
            values = after.setdefault(row.id, dict(before.get(row.id, {})))
            for name, value_of in _VALUES.items():
                value = value_of(row.facts)
                restored = row.path in undone and value != before.get(row.id, {}).get(name)
                if restored or all(value_of(other.facts) == value for other in alike):
                    values[name] = value
    return after
