"""What an export says, in either format: cleaned, masked, and with notes on what it lacks."""

from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from msgspec import structs

from ccs.claude import paths
from ccs.export.masking import Masker
from ccs.export.passages import Passages
from ccs.export.tools import ShownCall, shown
from ccs.find.listing import SessionSummary
from ccs.find.threads import Reading, Turn
from ccs.messages import count
from ccs.messages.printable import printable

_SPEAKERS = {"user": "User", "assistant": "Claude", "summary": "Summary"}


class Section(NamedTuple):
    """All that one speaker said and did before another spoke."""

    role: str
    speaker: str
    at: int | None
    passages: Iterator[Turn | ShownCall]


class Document:
    """A session's export. Its counts and notes are complete once `sections` has been read."""

    def __init__(
        self, session: SessionSummary, reading: Reading, *, tools: bool, keep_secrets: bool
    ) -> None:
        self._passages, self._directory = Passages(reading, tools=tools), session.cwd
        self._masker = None if keep_secrets else Masker()
        self.left_out, self.turns, self.tool_calls = self._passages.left_out, 0, 0
        self.title = " ".join(self._clean(session.title or "").split()) or "Untitled"
        # Only the project's name: its path tells the reader more of the user than of the work.
        facts = [paths.last_name(session.cwd or ""), f"session {session.id}"]
        self.byline = " ".join(self._clean(" · ".join(filter(None, facts))).split())

    def sections(self) -> Iterator[Section]:
        """Read the conversation, holding little more than one reply at a time."""
        for role, run in groupby(self._cleaned(), _role_of):
            first = next(run)
            yield Section(role, _SPEAKERS[role], first.at, chain([first], run))  # noqa: B031

    def _cleaned(self) -> Iterator[Turn | ShownCall]:
        for passage in self._passages:
            if isinstance(passage, Turn):
                self.turns += 1
                yield structs.replace(passage, text=self._clean(passage.text))
            else:
                self.tool_calls += 1
                yield shown(passage, self._directory, self._clean)

    def _clean(self, text: str) -> str:
        # Colours go first: one in the middle of a key, as grep puts it, would hide its shape.
        text = printable(text)
        return self._masker.masked(text) if self._masker else text

    @property
    def masked(self) -> int | None:
        """How many different secrets were masked. None if they were to be kept."""
        return self._masker.count if self._masker else None

    @property
    def notes(self) -> list[str]:
        """Sentences that say what was left out, and what was masked."""
        left = self.left_out
        lacking = [
            (left.threads, count(left.threads, "other thread")),
            (left.tool_calls, count(left.tool_calls, "tool call")),
            (left.subagents, f"the work of {count(left.subagents, 'subagent')}"),
            (left.images, count(left.images, "image")),
            (left.documents, count(left.documents, "attached document")),
            (left.thoughts, f"{count(left.thoughts, 'passage')} of Claude's thinking"),
            (left.damaged_lines, count(left.damaged_lines, "unreadable line")),
        ]
        named = ", ".join(words for number, words in lacking if number)
        masking = "Keys and tokens were not masked."
        if self.masked is not None:
            masking = (
                f"Masked {count(self.masked, 'secret')}. "
                "Masking knows only well-known shapes of keys and tokens, and can miss some."
            )
        return [f"Left out: {named}.", masking] if named else [masking]


def _role_of(passage: Turn | ShownCall) -> str:
    return passage.role if isinstance(passage, Turn) else "assistant"
