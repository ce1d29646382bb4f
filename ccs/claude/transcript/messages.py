"""What people and the model said, as opposed to tool traffic and bookkeeping."""

import re
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, TypeVar

from msgspec import Struct

from ccs.claude.transcript.lines import blocks, decode_line
from journal import Disk

_WRAPPERS = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|task-notification"
    r"|ide_[a-z_]+)>.*?</\1>|\[Request interrupted by user[^\]]*\]",
    re.DOTALL,
)
_FILLER = "No response requested."


class _Block(Struct):
    type: str = ""
    text: str = ""


class _Body(Struct):
    content: str | list[_Block | str] | None = None
    model: str | None = None


class Message(Struct, rename="camel"):
    """A transcript line, with the fields that tell who said what, and when."""

    type: str = ""
    uuid: str | None = None
    timestamp: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    message: _Body | None = None

    @property
    def role(self) -> str:
        """Who speaks. A compaction's summary, though filed as the user's, is "summary"."""
        return "summary" if self.is_compact_summary else self.type

    @property
    def prose(self) -> str:
        """What was said, without tool calls or the text that Claude Code injects."""
        if self.type not in ("user", "assistant") or self.is_meta or not self.message:
            return ""
        content = self.message.content or ""
        texts = [content] if isinstance(content, str) else map(_text_of, content)
        cleaned = (_WRAPPERS.sub("", text).strip() for text in texts)
        return "\n\n".join(text for text in cleaned if text and text != _FILLER)


def _text_of(block: _Block | str) -> str:
    if isinstance(block, str):
        return block
    return block.text if block.type == "text" else ""


class MessageId(Struct):
    """A line's id alone, which is far quicker to decode than its message."""

    uuid: str | None = None


M = TypeVar("M", Message, MessageId)


def _messages(
    file: BinaryIO, shape: type[M], on_oversized: Callable[[], Any] = lambda: None
) -> Iterator[M]:
    with file:
        for block in blocks(file, on_oversized=on_oversized):
            for raw in block.split(b"\n"):
                if b'"uuid"' in raw and (line := decode_line(raw, shape)) and line.uuid:
                    yield line


def message_ids(disk: Disk, path: str) -> list[str]:
    """The id of each message in a transcript, in file order."""
    return [line.uuid for line in _messages(disk.open(path), MessageId) if line.uuid]


def prose_turns(
    file: BinaryIO, on_oversized: Callable[[], Any] = lambda: None
) -> Iterator[Message]:
    """Yield the messages that have prose, then close `file`."""
    return (line for line in _messages(file, Message, on_oversized) if line.prose)
