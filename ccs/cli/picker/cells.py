"""Lines of styled text, measured in the cells of a terminal."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise

from prompt_toolkit.utils import get_cwidth

Line = list[tuple[str, str]]  # each a style and its text
MATCH = "class:match"
# Joiners and other invisible marks, variation selectors, the keycap, skin tones and tags.
_MODIFIERS = re.compile(
    "[\xad\u200b-\u200f\u2060-\u2064\u20e3\ufe00-\ufe0f\ufeff"
    "\U0001f3fb-\U0001f3ff\U000e0000-\U000e01ef]"
)
_FLAG_LETTER, _FLAG_A = re.compile("[\U0001f1e6-\U0001f1ff]"), 0x1F1E6


def steady(text: str) -> str:
    """The text without the sequences whose width terminals disagree on. A flag becomes letters."""
    if text.isascii():
        return text
    text = _FLAG_LETTER.sub(lambda found: chr(ord(found[0]) - _FLAG_A + ord("A")), text)
    return unicodedata.normalize("NFC", _MODIFIERS.sub("", text))


def width_of(line: Line) -> int:
    """The cells that a line takes."""
    return sum(get_cwidth(text) for _, text in line)


def fitted(line: Line, width: int) -> Line:
    """The line in exactly `width` cells: filled up, or cut to end in an ellipsis."""
    room = width - width_of(line)
    if room < 0 < width:
        line, room = _start_of(line, width - 1)
        line.append((line[-1][0], "…"))
    return [*line, ("", " " * room)] if width > 0 else []


def _start_of(line: Line, room: int) -> tuple[Line, int]:
    start: Line = []
    for style, text in line:
        for end, character in enumerate(text):
            if get_cwidth(character) > room:
                return [*start, (style, text[:end])], room
            room -= get_cwidth(character)
        start.append((style, text))
    return start, room


def pattern_of(words: Iterable[str]) -> re.Pattern[str] | None:
    """What finds any of the words, in any letter case. None if there are none."""
    longest_first = sorted(set(map(steady, words)) - {""}, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.I) if longest_first else None


def highlighted(line: Line, pattern: re.Pattern[str] | None) -> Line:
    """The line with each match set off, also one that runs across styles."""
    whole = "".join(text for _, text in line)
    spans = [found.span() for found in pattern.finditer(whole)] if pattern else []
    marked, start = [], 0
    for style, text in line if spans else ():
        end = start + len(text)
        cuts = sorted({start, end, *(at for span in spans for at in span if start < at < end)})
        for left, right in pairwise(cuts):
            is_match = any(first <= left < last for first, last in spans)
            marked.append((MATCH if is_match else style, whole[left:right]))
        start = end
    return marked or line
