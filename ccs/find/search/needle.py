import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ccs.claude.transcript.lines import line_around

# The characters outside ASCII that fold to some inside it, such as ß to ss.
_FOLDING_TO_ASCII = "ßẞİ\u0131ŉ\u017fǰẖẗẘẙẚ\u212aﬀﬁﬂﬃﬄﬅﬆ\u037e\u1fef"
_LAST_THAT_FOLDS = 0x2FA1D
_USEFUL_RUN = 3
_ASCII_RUN = re.compile(r"[^\s\x80-\U0010ffff]*")
_LOWER = bytes(range(256)).lower()
_DOT_ABOVE = "\u0307"
_ESCAPE = b"\\u"


def _normal(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _folded(text: str) -> str:
    """Fold the letter case. Turkish pairs dotted and dotless i differently, so all become i."""
    return _normal(text).casefold().replace("i" + _DOT_ABOVE, "i").replace("\u0131", "i")


def _spellings(texts: Iterable[str]) -> set[bytes]:
    """The bytes that these texts can have inside a JSON string, raw or escaped."""
    return {
        json.dumps(text, ensure_ascii=escape)[1:-1].encode("utf-8", "backslashreplace")
        for text in texts
        for escape in (False, True)
    }


def _stand_ins(folded: str) -> Iterator[tuple[str, range]]:
    """Each character outside ASCII that could spell a part of the text, with that part's place."""
    for character in _FOLDING_TO_ASCII:
        fold = _folded(character)
        for start in range(1 - len(fold), len(folded)):
            place = range(max(start, 0), min(start + len(fold), len(folded)))
            if all(folded[index] == fold[index - start] for index in place):
                yield character, place
    yield from ((_DOT_ABOVE, range(at, at + 1)) for at, each in enumerate(folded) if each == "i")


def _probes(folded: str) -> set[bytes]:
    """Bytes of which any line with the text has one. They are few, as each costs a pass."""
    stand_ins = list(_stand_ins(folded))
    unsure = {index for _, place in stand_ins for index in place}
    sure = "".join("\n" if index in unsure else each for index, each in enumerate(folded))
    run = max(_ASCII_RUN.findall(sure), key=len)
    if len(run) >= _USEFUL_RUN:
        return _spellings([run])
    longest = max(_ASCII_RUN.finditer(folded), key=lambda found: len(found[0]))
    if len(longest[0]) >= _USEFUL_RUN or folded.isascii():
        inside = set(range(*longest.span()))
        rivals = (character for character, place in stand_ins if inside.intersection(place))
        return _spellings([longest[0], *rivals])
    letter = next(character for character in folded if not character.isascii())
    others = map(chr, range(0x80, _LAST_THAT_FOLDS + 1))
    forms = {letter, *(other for other in others if letter in _normal(other).casefold())}
    # Decomposed, as macOS writes names, a letter ends in its accent.
    accents = {unicodedata.normalize("NFD", form)[-1] for form in forms}
    return _spellings(forms | accents)


class Needle:
    """Text to search for, in any letter case. White space in it matches any run of that."""

    def __init__(self, text: str) -> None:
        words = re.split(r"\s+", _folded(text))
        # A pattern that opens with a run would take quadratic time on a long one.
        pattern = r"\s+".join(map(re.escape, words)).replace(r"\s+", r"\s", not words[0])
        self._pattern = re.compile(pattern)
        probes = _probes(" ".join(words))
        self._escaped = {probe for probe in probes if _ESCAPE in probe}
        self._raw = probes - self._escaped
        self._scratch = bytearray()  # fresh memory for each block costs more than scanning it

    def candidates(self, block: bytes) -> Iterator[bytes]:
        """The lines of a raw block that may hold the text, and so are worth decoding, in order."""
        from stringzilla import find, translate  # several times as fast as the methods of bytes

        size = len(block)
        if len(self._scratch) < size:
            self._scratch = bytearray(size)
        lowered = translate(block, _LOWER, out=self._scratch)
        # One byte is the quickest to rule out, and one pass rules out every escape.
        probes = [probe for probe in self._raw if lowered.find(probe[-1], 0, size) >= 0]
        if self._escaped and find(lowered, _ESCAPE, 0, size) >= 0:
            probes += self._escaped
        spans = set()
        for probe in probes:
            end = 0
            while (position := find(lowered, probe, end, size)) >= 0:
                start, end = line_around(block, position)
                spans.add((start, end))
        return (block[start:end] for start, end in sorted(spans))

    def is_in(self, text: str) -> bool:
        """Whether `text` contains a match."""
        return self._pattern.search(_folded(text)) is not None

    def locate(self, text: str) -> tuple[str, int, int]:
        """Return `text` normalised, and its first match's start and end. It must have a match."""
        text = _normal(text)
        start, end = next(self._pattern.finditer(_folded(text))).span()
        folded = text.casefold()
        if len(folded) != len(text) or _DOT_ABOVE in folded:
            ends = list(accumulate(_folded_widths(text)))
            start, end = bisect_right(ends, start), bisect_left(ends, end) + 1
        return text, start, end


def _folded_widths(text: str) -> Iterator[int]:
    after_i = False
    for fold in map(str.casefold, text):
        yield 0 if after_i and fold == _DOT_ABOVE else len(fold) - (fold == "i" + _DOT_ABOVE)
        after_i = fold.endswith("i")
