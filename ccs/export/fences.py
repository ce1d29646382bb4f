"""Keeps Markdown's code blocks to their own text."""

import re

_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})(.*)")
_BACKTICKS = re.compile("`+")


def with_fences_closed(lines: list[str]) -> list[str]:
    """Close a code block that a message left open, so that it cannot swallow later messages."""
    opened = ""
    for fence in filter(None, map(_FENCE.fullmatch, lines)):
        if not opened and "`" not in fence[2]:
            opened = fence[1]
        elif opened and fence[1].startswith(opened) and not fence[2].strip():
            opened = ""
    if not opened:
        return lines
    from markdown_it import MarkdownIt  # slow to load, and only it knows what a list closes

    last = MarkdownIt("commonmark").parse("\n".join([*lines, "", "the next message"]))[-1]
    return [*lines, last.markup] if last.type == "fence" else lines


def backticks_around(code: str, at_least: int) -> str:
    """A run of backticks that nothing in `code` can close."""
    longest = max((len(run[0]) for run in _BACKTICKS.finditer(code)), default=0)
    return "`" * max(at_least, longest + 1)
