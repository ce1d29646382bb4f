"""Lays out a message's Markdown for a terminal."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import ClassVar

from markdown_it.token import Token
from rich.color import ColorSystem
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text
from rich.theme import Theme

from ccs.export import markup

# No backgrounds, and only the terminal's own colours, so that it suits a light theme too.
_THEME = Theme(
    {"markdown.code": "cyan", "markdown.block_quote": "none", "markdown.item.number": "none"}
    | {f"markdown.h{level}": "bold underline" if level < 3 else "bold" for level in range(1, 7)}
)


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(CodeBlock):
    @classmethod
    def create(cls, markdown: Markdown, token: Token) -> _Code:
        return cls(token.info.strip(), "ansi_dark")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = str(self.text).rstrip()
        language = self.lexer_name.partition(" ")[0] if markup.can_be_highlighted(code) else ""
        if self.lexer_name:
            yield Text(self.lexer_name, "dim")
        syntax = Syntax(code, language or "text", theme=self.theme, word_wrap=True)
        yield Padding(syntax, (0, 0, 0, 2))


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"  # rich would cut a long word
            yield table


class _Message(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }

    def __init__(self, tokens: list[Token]) -> None:
        super().__init__("")
        self.parsed = tokens  # rich's own parser would drop whatever looks like HTML


class Renderer:
    """Renders messages to one width. Without `colour`, it writes no escape code at all."""

    def __init__(self, width: int, *, colour: bool) -> None:
        self._colour = colour
        self._console = Console(file=io.StringIO(), width=max(width, 20), theme=_THEME)

    def lines(self, text: str) -> list[str]:
        """The lines of a printable text. One that would lose a word is left as it is."""
        if (rows := self.rows(text)) is None:
            return text.split("\n")
        return "\n".join("".join(self._styled(row)) for row in rows).strip("\n").split("\n")

    def rows(self, text: str) -> list[list[Segment]] | None:
        """The styled pieces of each line of a printable text. None if it would lose a word."""
        if (tokens := markup.parse(text, links=False)) is None:
            return None
        self._keep_breaks_and_code(tokens)
        rows = self._console.render_lines(_Message(tokens), pad=False)
        shown = "".join(each.text for row in rows for each in row)
        return rows if markup.has_all_of(text, shown) else None

    def rows_as_typed(self, text: str) -> list[list[Segment]]:
        """The same for a text that is only wrapped."""
        return self._console.render_lines(Text(text), pad=False)

    def _keep_breaks_and_code(self, tokens: list[Token]) -> None:
        for token in (child for each in tokens for child in each.children or ()):
            if token.type == "softbreak":
                token.type = "hardbreak"
            elif token.type == "code_inline" and not self._colour:
                token.content = f"{token.markup}{token.content}{token.markup}"

    def _styled(self, row: list[Segment]) -> Iterator[str]:
        """The row's pieces, less the spaces that fill it to the width."""
        length = len("".join(each.text for each in row).rstrip())
        for text, style, _ in Segment.simplify(row):
            text, length = text[:length], max(0, length - len(text))
            if style and self._colour:
                text = style.render(text, color_system=ColorSystem.STANDARD)
            yield text
