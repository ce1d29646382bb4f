"""Reads a thread as its reader meets it: what was said, and each tool call with its result."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from ccs.claude.transcript.facts import epoch_ms
from ccs.claude.transcript.messages import Message
from ccs.find.threads import Reading, Turn

SUBAGENT_TOOLS = ("Agent", "Task")
_ATTACHED = ("image", "document")
_THOUGHTS = ("thinking", "redacted_thinking")


class LeftOut(Struct):
    """What a transcript has and its export lacks."""

    threads: int = 0
    tool_calls: int = 0
    subagents: int = 0
    images: int = 0
    documents: int = 0
    thoughts: int = 0
    damaged_lines: int = 0  # and those too long to read


class ToolCall(Struct):
    """One use of a tool. `result` is None if the transcript has none."""

    name: str
    given: Any
    at: int | None
    result: str | None = None
    failed: bool = False


class _Body(Struct):
    content: Any = None


class _Queued(Struct):
    prompt: Any = None


class _Traffic(Struct, rename="camel"):
    message: _Body | None = None
    attachment: _Queued | None = None
    tool_use_result: Any = None

    @property
    def blocks(self) -> list[dict[str, Any]]:
        if self.message:
            return _blocks(self.message.content)
        return _blocks(self.attachment.prompt) if self.attachment else []


def _blocks(content: Any) -> list[dict[str, Any]]:
    return [each for each in content if isinstance(each, dict)] if isinstance(content, list) else []


class Passages:
    """The thread that a resume takes. `left_out` is complete once it has been gone through."""

    def __init__(self, reading: Reading, *, tools: bool) -> None:
        self._reading, self._tools = reading, tools
        self.left_out = LeftOut(len(reading.threads) - 1, damaged_lines=reading.unread_lines)
        self._unanswered: dict[str, ToolCall] = {}

    def __iter__(self) -> Iterator[Turn | ToolCall]:
        # Calls made together are answered in any order, so each waits here for its result.
        waiting: deque[Turn | ToolCall] = deque()
        reply = None
        for message, traffic in self._messages():
            group = message.message.id if message.message else None
            is_prompt = message.type == "user" and not message.is_tool_result and message.prose
            if is_prompt or (group and group != reply):
                reply, self._unanswered = group, {}
                yield from waiting
                waiting.clear()
            waiting += self._of(message, traffic)
            while waiting and (isinstance(waiting[0], Turn) or waiting[0].result is not None):
                yield waiting.popleft()
        yield from waiting
        if self._reading.has_subagent_turns:
            self.left_out.subagents = self.left_out.subagents or 1

    def _messages(self) -> Iterator[tuple[Message, _Traffic]]:
        met = set()
        for message, traffic in self._reading.records(_Traffic):
            calls = [block.get("id") for block in traffic.blocks]
            mark = hash((message.uuid, message.prose, repr(calls)))
            if not message.uuid or mark not in met:  # a mend writes a record again
                met.add(mark)
                yield message, traffic

    def _of(self, message: Message, traffic: _Traffic) -> Iterator[Turn | ToolCall]:
        at, blocks = epoch_ms(message.timestamp), traffic.blocks
        self.left_out.thoughts += sum(block.get("type") in _THOUGHTS for block in blocks)
        attached = [self._stand_in(block) for block in blocks if block.get("type") in _ATTACHED]
        if text := "\n\n".join(filter(None, [message.prose, *attached * (not message.is_meta)])):
            yield Turn(message.role, at, text)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield from self._call(block, at)
            elif block.get("type") == "tool_result" and self._tools:
                if (call := self._unanswered.pop(str(block.get("tool_use_id")), None)) is None:
                    yield (call := ToolCall("Unknown tool", None, at))
                call.result = self._result(call, block.get("content"), traffic.tool_use_result)
                call.failed = bool(block.get("is_error"))

    def _call(self, block: dict[str, Any], at: int | None) -> Iterator[ToolCall]:
        call = ToolCall(str(block.get("name")), block.get("input"), at)
        self.left_out.subagents += call.name in SUBAGENT_TOOLS
        if self._tools:
            self._unanswered[str(block.get("id"))] = call
            yield call
        else:
            self.left_out.tool_calls += 1

    def _result(self, call: ToolCall, content: Any, details: Any) -> str:
        if call.name in SUBAGENT_TOOLS and isinstance(details, dict):
            content = details.get("content") or content  # its report, without the CLI's frame
        if isinstance(content, str):
            return content
        return "\n".join(map(self._text_of, _blocks(content)))

    def _text_of(self, block: dict[str, Any]) -> str:
        return str(block.get("text") or block.get("tool_name") or self._stand_in(block))

    def _stand_in(self, block: dict[str, Any]) -> str:
        self.left_out.images += block.get("type") == "image"
        self.left_out.documents += block.get("type") == "document"
        return f"[{block.get('type')} left out]"
