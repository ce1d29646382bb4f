"""Exports a session, to a file or as text."""

import os
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from ccs.core.workspace import Workspace
from ccs.export.destination import free_path, write_new
from ccs.export.document import Document
from ccs.export.markdown import as_markdown
from ccs.export.passages import LeftOut
from ccs.find.listing import SessionSummary, Warn, ignore_warning
from ccs.find.threads import reading
from ccs.messages import SEE_DOCTOR, Words, refuse, short

_OTHER_FORMATS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".json", ".jsonl")


class Export(Struct):
    """What an export holds, and what it lacks."""

    session_id: str
    path: str | None
    format: Literal["markdown", "html"]
    turns: int
    tool_calls: int
    masked: int | None  # different secrets; None if they were kept
    left_out: LeftOut
    notes: list[str]  # the same in words, as at the export's end


def export(
    workspace: Workspace,
    session: SessionSummary,
    to: str | os.PathLike[str] | Callable[[str], object],
    *,
    tools: bool = False,
    keep_secrets: bool = False,
    warn: Warn = ignore_warning,
) -> Export:
    """Export the thread that a resume takes.

    `to` is a new file, whose name decides the format, or a function that is handed Markdown.
    """
    path = None if callable(to) else free_path(workspace, os.fspath(to))
    if path and path.lower().endswith(_OTHER_FORMATS):
        other = "Give a name that ends in .md, or in .html, which a browser can print."
        raise refuse("invalid", f"An export cannot be a {os.path.splitext(path)[1]} file.", other)
    if not (conversation := reading(workspace, session, warn)).has_transcript:
        where = "on another machine" if session.remote else "gone"
        step: Words = "Export it there." if session.remote else SEE_DOCTOR
        raise refuse("not_found", f"The transcript of {short(session.id)} is {where}.", step)
    document = Document(session, conversation, tools=tools, keep_secrets=keep_secrets)
    is_page = path is not None and path.lower().endswith((".html", ".htm"))
    if is_page:
        from ccs.export.page import as_page  # its libraries take a while to load

        texts = as_page(document)
    else:
        texts = as_markdown(document)
    if path:
        write_new(workspace.disk, path, texts)
    elif callable(to):
        for text in texts:
            to(text)
    counts = document.turns, document.tool_calls, document.masked, document.left_out
    return Export(session.id, path, "html" if is_page else "markdown", *counts, document.notes)
