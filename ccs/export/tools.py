"""Decides how a tool call is shown: a command as a command, an edit as a diff."""

import difflib
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ccs.export.passages import SUBAGENT_TOOLS, ToolCall
from journal import codec

DIFF, PROSE = "diff", "prose"
_SUBJECTS = ("description", "file_path", "notebook_path", "command", "pattern", "url", "query")
_LONGEST_SUBJECT = 120
_MOST_PAIRS = 100_000  # of lines. difflib's time grows faster than their number
_SHELLS = {"Bash": "bash", "PowerShell": "powershell"}


class Part(NamedTuple):
    """A piece of a call or its result. `language` is a lexer's name, DIFF, PROSE or empty."""

    text: str
    language: str = ""
    label: str = ""


class ShownCall(NamedTuple):
    """A tool call, ready to be written."""

    name: str
    subject: str  # one line
    failed: bool
    parts: list[Part]
    at: int | None


def shown(call: ToolCall, project: str | None, clean: Callable[[str], str]) -> ShownCall:
    """Lay a call out. Every text passes through `clean` before any of it is cut."""
    given = dict(call.given) if isinstance(call.given, dict) else {}
    key = next((key for key in _SUBJECTS if isinstance(given.get(key), str)), None)
    subject = given[key] if key else ""
    if project and key == "file_path":
        subject = subject.removeprefix(os.path.join(project, ""))
    subject = " ".join(clean(subject).split())
    if len(subject) > _LONGEST_SUBJECT:
        subject = subject[:_LONGEST_SUBJECT] + "…"
    elif key in ("description", "file_path"):
        del given[key]
    parts = list(_take_known(call.name, given))
    if rest := given if isinstance(call.given, dict) else call.given:
        parts.append(Part(codec.encode(rest, indent=2).decode(), "json"))
    parts = [part._replace(text=clean(part.text)) for part in (*parts, _outcome(call))]
    return ShownCall(" ".join(clean(call.name).split()), subject, call.failed, parts, call.at)


def _take_known(name: str, given: dict[str, Any]) -> Iterator[Part]:
    """The inputs that have a form of their own, which are taken out of `given`."""
    if name in _SHELLS and isinstance(given.get("command"), str):
        yield Part(given.pop("command"), _SHELLS[name])
    elif name == "Write" and isinstance(given.get("content"), str):
        yield Part(_diff("", given.pop("content")), DIFF)
    elif name == "Edit" and _is_edit(given):
        yield _take_edit(given)
    elif name == "MultiEdit" and isinstance(edits := given.get("edits"), list):
        if all(map(_is_edit, edits)):
            yield from (_take_edit(dict(edit)) for edit in given.pop("edits"))
    elif name in (*SUBAGENT_TOOLS, "ExitPlanMode"):
        texts = [key for key in ("prompt", "plan") if isinstance(given.get(key), str)]
        yield from (Part(given.pop(key), PROSE) for key in texts)


def _is_edit(given: Any) -> bool:
    keys = ("old_string", "new_string")
    return isinstance(given, dict) and all(isinstance(given.get(key), str) for key in keys)


def _take_edit(given: dict[str, Any]) -> Part:
    label = "Every occurrence" if given.pop("replace_all", False) else ""
    return Part(_diff(given.pop("old_string"), given.pop("new_string")), DIFF, label)


def _diff(before: str, after: str) -> str:
    old, new = before.splitlines(), after.splitlines()
    if len(old) * len(new) > _MOST_PAIRS:
        return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    lines: list[str] = []
    changes = difflib.SequenceMatcher(None, old, new).get_opcodes()
    for change, start, end, new_start, new_end in changes:
        if change == "equal":
            lines += (f" {line}" for line in old[start:end])
        else:
            lines += (f"-{line}" for line in old[start:end])
            lines += (f"+{line}" for line in new[new_start:new_end])
    return "\n".join(lines)


def _outcome(call: ToolCall) -> Part:
    if not call.result:
        return Part("", label="No result was recorded" if call.result is None else "No output")
    if call.failed:
        return Part(call.result, label="Error")
    return Part(call.result, PROSE if call.name in SUBAGENT_TOOLS else "", "Result")
