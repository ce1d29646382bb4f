"""Finds the messages of one session that hold a text, in the index or in its files."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct

from ccs.claude.conversation.entries import Said
from ccs.claude.conversation.index import Index
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.claude.transcript.lines import OVERSIZED, blocks
from ccs.claude.transcript.messages import Message
from ccs.claude.transcript.salvage import records_in, salvage
from ccs.find.listing import Warn
from ccs.find.search.needle import Needle
from ccs.find.side_files import SideFiles
from ccs.messages import why
from journal import codec

_BLOCK = 256 << 10  # small enough to stay in the processor's cache between passes


class Hit(NamedTuple):
    """A matching message without its excerpt, which is worked out only if it is shown."""

    id: str | None
    role: str
    timestamp: str | None
    text: str


class _ToolBody(Struct):
    content: Any = None


class _ToolLine(Struct):
    message: _ToolBody | None = None


class Scanner:
    """Looks for one needle. With `tools`, in tool traffic, subagents and saved results too."""

    def __init__(self, survey: Survey, needle: Needle, warn: Warn, *, tools: bool) -> None:
        self._survey, self.needle, self._warn, self._tools = survey, needle, warn, tools
        self._index = Index(survey.disk, survey.locations.own)
        self._side_files = SideFiles(survey)

    def hits(self, session: Session, copy: Transcript) -> Iterator[Hit]:
        """The hits in one copy of a session. A record that was written again counts once."""
        met = set()
        for hit in self._all_hits(session, copy):
            if not hit.id or (mark := hash((hit.id, hit.text))) not in met:
                met.add(mark if hit.id else 0)
                yield hit

    def _all_hits(self, session: Session, copy: Transcript) -> Iterator[Hit]:
        # The library may be encrypted, so nothing of it goes into the index.
        if not (self._tools or session.machine):
            conversation = self._index.conversation(copy.path, copy.stat)
            if not (conversation.damaged_lines or conversation.has_oversized_line):
                yield from self._in_prose(conversation.prose_blocks())
                return
        yield from self._in_transcript(copy.path)
        for path in self._side_files.of(session, copy) if self._tools else ():
            try:
                if path.endswith(".jsonl"):
                    yield from self._in_transcript(path, speaker="subagent")
                else:
                    yield from self._in_saved_result(path)
            except OSError as error:
                self._warn(f"{path}: it cannot be read ({why(error)})")

    def _in_prose(self, prose: Iterable[bytes]) -> Iterator[Hit]:
        for block in prose:
            for line in self.needle.candidates(block):
                said = codec.decode(line, Said)
                if self.needle.is_in(said.text):
                    yield Hit(said.id, said.role, said.timestamp, said.text)

    def _in_transcript(self, path: str, speaker: str | None = None) -> Iterator[Hit]:
        needle, is_warned = self.needle, False
        with self._survey.disk.open(path) as file:
            for block in blocks(file, _BLOCK, partial(self._warn, f"{path}: {OVERSIZED}")):
                for raw in needle.candidates(block):
                    found = list(self._on_line(raw, speaker))
                    if not (found or is_warned) and self._is_in_remains(raw):
                        self._warn(f"{path}: the text is on a damaged line, which cannot be read")
                        is_warned = True
                    yield from found

    def _on_line(self, raw: bytes, speaker: str | None) -> Iterator[Hit]:
        for place, record in enumerate(records_in(raw, Message)):
            if self.needle.is_in(prose := record.prose):
                yield Hit(record.uuid, speaker or record.role, record.timestamp, prose)
            elif self._tools and record.type in ("user", "assistant"):
                texts = (t for r in records_in(raw, _ToolLine)[place:][:1] for t in _tool_texts(r))
                if text := next(filter(self.needle.is_in, texts), None):
                    yield Hit(record.uuid, "tool", record.timestamp, text)

    def _is_in_remains(self, raw: bytes) -> bool:
        try:
            codec.decode(raw, _ToolLine)
        except ValueError:
            return salvage(raw).has_remains and self.needle.is_in(raw.decode(errors="replace"))
        return False

    def _in_saved_result(self, path: str) -> Iterator[Hit]:
        """One hit at most, as for a result that is in the transcript."""
        last_line = ""
        with self._survey.disk.open(path) as file:
            for block in blocks(file, _BLOCK, partial(self._warn, f"{path}: {OVERSIZED}")):
                text = last_line + block.decode(errors="replace")
                if self.needle.is_in(text):
                    yield Hit(None, "tool", None, text)
                    return
                last_line = text[-1000:]  # a phrase may go on in the next block


def _tool_texts(line: _ToolLine) -> Iterator[str]:
    content = line.message.content if line.message else None
    pending = [
        block.get(key)
        for block in (content if isinstance(content, list) else ())
        if isinstance(block, dict) and block.get("type") in ("tool_use", "tool_result")
        for key in ("name", "input", "content")
    ]
    for item in pending:
        if isinstance(item, str):
            yield item
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, dict) and item.get("type") != "image":
            pending += [value for key, value in item.items() if key != "type"]
