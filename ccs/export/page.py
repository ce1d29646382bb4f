"""Writes an export as one HTML page, which has no script and needs no other file."""

import time
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict
from pygments import highlight
from pygments.formatters import HtmlFormatter

from ccs.export import markup
from ccs.export.document import Document
from ccs.export.tools import DIFF, PROSE, ShownCall
from ccs.find.threads import Turn

# All text is escaped. The policy is a second guard, should that ever fail.
_HEAD = """\
<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; \
style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header><h1 dir="auto">{title}</h1><p>{byline}</p></header>
<main>
"""
_SPANS = HtmlFormatter(nowrap=True)
_CHANGES = {"+": "added", "-": "removed"}


def as_page(document: Document) -> Iterator[str]:
    """Yield the page, a passage at a time."""
    style = files("ccs.export").joinpath("page.css").read_text(encoding="utf-8")
    yield _HEAD.format(title=escape(document.title), byline=escape(document.byline), style=style)
    for role, speaker, at, passages in document.sections():
        yield f'<section class="{role}">\n<h2 class="speaker">{speaker}{_time(at)}</h2>\n'
        for passage in passages:
            yield _prose(passage.text) if isinstance(passage, Turn) else _call(passage)
        yield "</section>\n"
    notes = "".join(f"<p>{escape(note)}</p>" for note in document.notes)
    yield f"</main>\n<footer>{notes}</footer>\n</body>\n</html>\n"


def _time(at: int | None) -> str:
    if at is None:
        return ""
    return time.strftime(" <time>%Y-%m-%d %H:%M UTC</time>", time.gmtime(at / 1000))


def _prose(text: str) -> str:
    if (tokens := markup.parse(text, links=True)) is None:
        return f'<div class="prose verbatim" dir="auto">{escape(text)}</div>\n'
    body = _Renderer().render(tokens, markup.parser(links=True).options, {})
    return f'<div class="prose" dir="auto">{body}</div>\n'


def _call(call: ShownCall) -> str:
    failed = '<span class="failed">failed</span>' * call.failed
    summary = f'<b>{escape(call.name)}</b> <span class="subject">{escape(call.subject)}</span>'
    pieces = [f"<details><summary>{summary} {failed}</summary>\n"]
    for text, language, label in call.parts:
        if label:
            pieces.append(f'<p class="label">{label}</p>')
        if text:
            pieces.append(_prose(text) if language == PROSE else _code(text, language))
    return "".join([*pieces, "</details>\n"])


def _code(code: str, language: str) -> str:
    code = code.rstrip("\n")
    if language == DIFF:
        return (
            f'<pre class="diff"><code>{"".join(map(_diff_line, code.splitlines()))}</code></pre>\n'
        )
    lexer = markup.lexer_for(language) if language and markup.can_be_highlighted(code) else None
    body = highlight(code, lexer, _SPANS) if lexer else escape(code)
    return f"<pre><code>{body}</code></pre>\n"


def _diff_line(line: str) -> str:
    return f'<span class="{_CHANGES.get(line[:1], "unchanged")}">{escape(line)}\n</span>'


class _Renderer(RendererHTML):
    """Each method renders the tokens of its name."""

    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        info = tokens[idx].info.strip()
        label = f'<p class="label">{escape(info)}</p>' * bool(info)
        code = _code(tokens[idx].content, info.partition(" ")[0].lower())
        return f'<div class="code">{label}{code}</div>\n'

    def list_item_open(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        number = tokens[idx].info  # as it was written: a later message may refer to it
        return f'<li value="{int(number)}">' if number else "<li>"

    def link_open(
        self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType
    ) -> str:
        address = escape(str(tokens[idx].attrs["href"]))
        title = escape(str(tokens[idx].attrs.get("title", ""))) or address
        opening = f'<a href="{address}" title="{title}" rel="noreferrer">'
        return opening + address * (tokens[idx + 1].type == "link_close")
