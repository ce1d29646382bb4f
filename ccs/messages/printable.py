"""Makes a transcript's text harmless to whatever shows it."""

import re

_COLOUR = re.compile(r"\x1b\[[0-9;:]{0,40}[mK]")
_LINE_END = re.compile("\r\n?|[\u2028\u2029]")
# Control characters but tab and newline, bidirectional overrides, lone surrogates, and the
# characters by which Qt marks a frame or an object in a text.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufdd0\ufdd1\ufffc]"
)


def printable(text: str) -> str:
    """The text without a terminal's colours, and with U+FFFD for each control character."""
    return _UNPRINTABLE.sub("\ufffd", _LINE_END.sub("\n", _COLOUR.sub("", text)))
