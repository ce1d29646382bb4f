"""Parses a message's Markdown so that none of its text is lost, or taken for HTML."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

_LONGEST = 100_000  # characters; the parser needs far more memory than its text
_LONGEST_CODE, _LONGEST_CODE_LINE = 30_000, 1_000  # Pygments promises nothing about its time
_FOLLOWED = re.compile(r"https?://|mailto:", re.IGNORECASE)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_FOLLOWED.match(url))

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def parser(*, links: bool) -> MarkdownIt:
    """A parser that leaves tags, entities, backslashes and images as they were typed."""
    found = _Parser("js-default", {"breaks": True, "maxNesting": 20})
    found.disable(["entity", "escape", "image", "reference"])
    return found if links else found.disable(["autolink", "link", "strikethrough"])


def parse(text: str, *, links: bool) -> list[Token] | None:
    """A message's tokens. None if it is better shown as it is: it is huge, or would lose text."""
    if len(text) > _LONGEST:
        return None
    tokens = parser(links=links).parse(text)
    for token in _leaves(tokens):
        if token.markup == "__":  # far more often `__init__` than bold
            token.type, token.tag, token.nesting, token.content = "text", "", 0, token.markup
    kept = (f"{t.content}{t.info}{''.join(map(str, t.attrs.values()))}" for t in _leaves(tokens))
    return tokens if has_all_of(text, "".join(kept)) else None


def has_all_of(text: str, shown: str) -> bool:
    """Whether `shown` has each letter and digit as often as `text` has."""
    return not any(map(str.isalnum, Counter(text) - Counter(shown)))


def can_be_highlighted(code: str) -> bool:
    """Whether it is small enough for a lexer."""
    return len(code) <= _LONGEST_CODE and max(map(len, code.split("\n"))) <= _LONGEST_CODE_LINE


@lru_cache(maxsize=100)
def lexer_for(language: str) -> Lexer | None:
    """The lexer for a code block's language, if Pygments has one."""
    with suppress(ClassNotFound):
        return get_lexer_by_name(language, stripnl=False)
    return None


def _leaves(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from token.children or [token]
