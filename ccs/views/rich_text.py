"""A message's Markdown in the small part of HTML that Qt lays out.

Every tag is written here and all text is escaped. There is no image and no anchor, so nothing can
be loaded or opened: a link's address is shown after its words.
"""

from collections.abc import Iterator, Sequence
from html import escape

from markdown_it.token import Token
from pygments import token as kinds

from ccs.export import markup
from ccs.messages.printable import printable

_SAME_IN_QT = frozenset(
    {"p", "ul", "li", "em", "strong", "s", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}
)
_BOX = '<table width="100%" cellspacing="0" cellpadding="8"><tr><td class="{}">'
_BOX_END = "</td></tr></table>"
_FIXED = {
    "softbreak": "<br>",
    "hardbreak": "<br>",
    "hr": "<hr>",
    "blockquote_open": "<blockquote>",
    "blockquote_close": "</blockquote>",
    "table_open": '<table class="grid" border="1" cellspacing="0" cellpadding="5">',
    "table_close": "</table>",
}
_COLOURED = {
    kinds.Comment: "quiet",
    kinds.Keyword: "keyword",
    kinds.String: "string",
    kinds.Number: "number",
    kinds.Generic.Inserted: "string",
    kinds.Generic.Deleted: "removed",
}


def rich_text(message: str) -> str:
    """A message with its Markdown laid out, or as it was typed if that would lose any of it."""
    tokens = markup.parse(printable(message), links=True)
    # The parser fills up short rows, so a few lines can stand for many thousand empty cells.
    if tokens is None or sum(t.type == "td_open" for t in tokens) > 2 * message.count("|"):
        return verbatim(message)
    return "".join(_pieces(tokens))


def verbatim(text: str, style: str = "plain") -> str:
    """A paragraph that shows text as it was typed. `style` is a class of the style sheet."""
    return f'<p class="{style}" style="white-space: pre-wrap">{escape(printable(text))}</p>'


def _pieces(tokens: Sequence[Token]) -> Iterator[str]:
    address = ""
    for number, token in enumerate(tokens):
        if token.children is not None:
            yield from _pieces(token.children)
        elif token.type in ("fence", "code_block"):
            yield _code(token.content.rstrip("\n"), token.info.strip())
        elif token.type == "code_inline":
            yield f"<code>{escape(token.content)}</code>"
        elif token.type == "link_open":
            address = " ".join(str(value) for value in token.attrs.values())
        elif token.type == "link_close":
            if tokens[number - 1].content != address:
                yield f' <span class="quiet">({escape(address)})</span>'
        # Each item is a list of its own, so that it keeps the number that it was given.
        elif token.type == "list_item_open" and token.info:
            yield f'<ol start="{int(token.info)}"><li>'
        elif token.type == "list_item_close" and token.markup in ".)":
            yield "</li></ol>"
        elif token.tag in _SAME_IN_QT and not token.hidden:
            yield f"<{'/' * (token.nesting < 0)}{token.tag}>"
        else:
            yield _FIXED.get(token.type) or escape(token.content)


def _code(code: str, info: str) -> str:
    language = info.partition(" ")[0].lower()
    lexer = markup.lexer_for(language) if language and markup.can_be_highlighted(code) else None
    body = escape(code)
    if lexer:
        pieces = []
        for kind, text in lexer.get_tokens(code):
            style = next(filter(None, map(_COLOURED.get, kind.split())), None)
            pieces.append(f'<span class="{style}">{escape(text)}</span>' if style else escape(text))
        body = "".join(pieces).removesuffix("\n")
    name = verbatim(info, "language") if info else ""
    return f"{_BOX.format('code')}{name}<pre>{body}</pre>{_BOX_END}"
