"""Tells what the user typed from what Claude Code wraps around it."""

import re

_WRAPPER = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+"
    r"|(?:task|agent|bash)-notification|(?:teammate|cross-session)-message|user-memory-input"
    r"|(?:user-prompt-submit|session-start)-hook)(?: [^<>\n]*)?>"
)
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\[\]]*\]")
# Claude Code files these as the user's, in some builds with no mark but their first words.
_NOT_TYPED = ("Another Claude session sent a message:", "Unknown skill: ")
# The wrappers that hold typing, with what was typed before it.
_TYPED = {"command-name": "", "command-args": "", "bash-input": "! ", "user-memory-input": "# "}
_COMMAND = re.compile(r"! |/([\w:-]+)(?:$|\s)")
# These set Claude Code up, so their arguments say nothing of the work.
_SETTINGS = frozenset(
    {"add-dir", "cd", "clear", "color", "compact", "config", "effort", "fast", "login", "mcp"}
    | {"model", "output-style", "permissions", "plugin", "rename", "resume", "theme"}
)


def typed_in(text: str) -> str:
    """The user's own part of a text that is filed as theirs. A command reads as it was typed."""
    if text.startswith(_NOT_TYPED):
        return ""
    if "<" in text:
        text = _unwrapped(text)
    return (_INTERRUPTION.sub("", text) if "[Request" in text else text).strip()


def _unwrapped(text: str) -> str:
    outside, typed, unclosed, end = [], [], set(), 0
    for opening in _WRAPPER.finditer(text):
        name = opening[1]
        if opening.start() < end or name in unclosed:
            continue
        if (close := text.find(f"</{name}>", opening.end())) < 0:
            unclosed.add(name)
            continue
        after = close + len(f"</{name}>")
        if _is_in_a_sentence(text, end, opening.start(), after):
            continue
        if name in _TYPED and (inside := text[opening.end() : close].strip()):
            typed.append(_TYPED[name] + inside)
        outside.append(text[end : opening.start()])
        end = after
    return " ".join([*typed, "".join([*outside, text[end:]]).strip()])


def _is_in_a_sentence(text: str, since: int, start: int, end: int) -> bool:
    """Whether words stand on both sides of a tag, as when a person quotes one."""
    before, after = text[max(since, start - 2) : start], text[end : end + 2]
    return all(side.strip() and "\n" not in side for side in (before, after)) and "<" not in after


def makes_a_title(typed: str) -> bool:
    """Whether it says what a session is about, as a bare command or a setting does not."""
    command = _COMMAND.match(typed)
    if command is None:
        return True
    return bool(command[1]) and command[1] not in _SETTINGS and command.end() < len(typed)
