"""Writes an export as Markdown."""

from collections.abc import Iterator

from ccs.export.document import Document
from ccs.export.fences import backticks_around, with_fences_closed
from ccs.export.tools import PROSE, ShownCall
from ccs.find.threads import Turn


def as_markdown(document: Document) -> Iterator[str]:
    """Yield the text, a passage at a time."""
    yield f"# {document.title}\n\n{document.byline}\n"
    for section in document.sections():
        yield f"\n## {section.speaker}\n"
        for passage in section.passages:
            blocks = [_prose(passage.text)] if isinstance(passage, Turn) else _call(passage)
            yield from (f"\n{block}\n" for block in blocks)
    yield "\n---\n"
    yield from (f"\n{note}\n" for note in document.notes)


def _prose(text: str) -> str:
    return "\n".join(with_fences_closed(text.split("\n")))


def _call(call: ShownCall) -> Iterator[str]:
    ticks = backticks_around(call.subject, 1)
    subject = f" {call.subject} " if "`" in call.subject else call.subject
    yield f"### {call.name}" + f": {ticks}{subject}{ticks}" * bool(subject)
    for text, language, label in call.parts:
        if label:
            yield f"*{label}*"
        if text and language == PROSE:
            yield "> " + _prose(text).replace("\n", "\n> ")
        elif text:
            fence = backticks_around(text, 3)
            yield "\n".join([fence + language, text.rstrip("\n"), fence])
