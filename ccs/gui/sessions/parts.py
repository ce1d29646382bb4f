"""Cuts a conversation into parts that Qt can lay out without a pause."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ccs import api

# In characters. A line, a table's cell and a message's heading cost Qt more than their length.
_PART, _LINE, _CELL, _HEADING = 60_000, 40, 10, 150
_PIECE = 10_000


class Passage(NamedTuple):
    """A message, or a piece of one that is too long to be laid out as Markdown."""

    turn: api.Turn
    text: str

    @property
    def is_whole(self) -> bool:
        """Whether it is all of its message."""
        return len(self.text) == len(self.turn.text)


def parts_of(turns: Iterable[api.Turn]) -> list[list[Passage]]:
    """All that was said, in order. There is always a first part."""
    parts: list[list[Passage]] = [[]]
    room = _PART
    for passage in (Passage(turn, text) for turn in turns for text in _pieces(turn.text)):
        if (cost := _cost(passage.text)) > room and parts[-1]:
            parts.append([])
            room = _PART
        parts[-1].append(passage)
        room -= cost
    return parts


def _cost(text: str) -> int:
    return _HEADING + len(text) + _LINE * text.count("\n") + _CELL * text.count("|")


def _pieces(text: str) -> Iterator[str]:
    if _cost(text) <= _PART:
        yield text
        return
    start = 0
    while start < len(text):
        piece = text[start : start + _PIECE]
        while _cost(piece) > _PART:
            piece = piece[: len(piece) // 2]
        if start + len(piece) < len(text):  # end with a line or a word, if the piece has one
            piece = piece[: piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or None]
        yield piece
        start += len(piece)
