"""Reads a session's turns, and tells its threads apart."""

import io
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import BinaryIO, TypeVar

from msgspec import Struct

from ccs.claude.conversation.index import Conversation, Index
from ccs.claude.conversation.tree import RESUMED
from ccs.claude.transcript.facts import epoch_ms
from ccs.claude.transcript.lines import OVERSIZED, blocks
from ccs.claude.transcript.messages import Message
from ccs.claude.transcript.salvage import records_in
from ccs.core.workspace import Workspace
from ccs.find.listing import SessionSummary, Warn, ignore_warning
from ccs.library.library import library_if_any
from ccs.messages import REPAIR, count, refuse, short, suggest
from ccs.messages.damage import what_is_at_stake

S = TypeVar("S", bound=Struct)
_FIRST_WORDS = 80  # characters
_LINES_NAMED = 5


class Turn(Struct):
    """The prose of one message, with its role and its time in epoch milliseconds."""

    role: str
    at: int | None
    text: str
    thread: int | None = RESUMED  # the lowest that it is on; None for a subagent's


class Thread(Struct):
    """One way in which a conversation went on. A resume takes number 1."""

    number: int
    turns: int  # without those that it shares with a lower one
    first_words: str  # of those turns
    last_at: int | None


class Reading:
    """A session's conversation. Its text is not all held in memory."""

    def __init__(
        self,
        session: SessionSummary,
        conversation: Conversation,
        open_transcript: Callable[[], BinaryIO] | None = None,
    ) -> None:
        self._session, self._conversation = session, conversation
        self._open_transcript = open_transcript or io.BytesIO
        self.has_transcript = open_transcript is not None
        self._tree = conversation.tree()
        self.at_stake = len(self._tree.at_stake)  # the turns that a resume would leave out

    def turns(self, thread: int | None = None) -> Iterator[Turn]:
        """Every turn in the order of the file, or those of one thread from its start."""
        if thread is None or (thread == RESUMED and len(self.threads) <= 1):
            return self._turns(None)
        if not 0 < thread <= len(self.threads):
            message = (
                f"That session has {count(len(self.threads), 'thread')}, so no thread {thread}."
            )
            raise refuse(
                "not_found", message, "See " + suggest("show", short(self._session.id)) + "."
            )
        return self._turns(self._tree.records_of(thread))

    def _turns(self, wanted: set[str] | None) -> Iterator[Turn]:
        thread_of, is_wanted = self._tree.thread_of, True
        for said in self._conversation.said():
            thread = None if said.role == "subagent" else thread_of.get(said.id or "", RESUMED)
            if wanted is not None and said.id in thread_of:  # any other goes with the turn before
                is_wanted = said.id in wanted
            if is_wanted:
                yield Turn(said.role, epoch_ms(said.timestamp), said.text, thread)

    def records(self, shape: type[S]) -> Iterator[tuple[Message, S]]:
        """Read the resumed thread from the file, tool traffic included, each record as `shape` too.

        A record that was written again comes again.
        """
        wanted, is_wanted = self._resumed_records(), True
        with self._open_transcript() as file:
            for line in (line for block in blocks(file) for line in io.BytesIO(block)):
                both = zip(records_in(line, Message), records_in(line, shape), strict=False)
                for message, record in both:
                    if message.uuid in self._tree.thread_of:  # one without an id goes with this
                        is_wanted = message.uuid in wanted
                    is_bare_turn = not (message.uuid or message.is_sidechain) and message.prose
                    if message.uuid in wanted or (is_bare_turn and is_wanted):
                        yield message, record

    def _resumed_records(self) -> set[str]:
        """The thread's ids, and those of the parallel calls and results that lie beside it."""
        tree = self._tree
        wanted = tree.records_of(RESUMED)
        groups = {each.group for each in tree.entries if each.group and each.id in wanted}
        for each in tree.entries:
            answers = each.kind in ("result", "progress") and each.parent in wanted
            if (answers or each.group in groups) and each.id not in tree.thread_of:
                wanted.add(each.id)
        return wanted - {each.id for each in tree.entries if each.aside}

    @property
    def has_subagent_turns(self) -> bool:
        """Whether a subagent speaks in the transcript itself, as in those of older versions."""
        return any(each.role == "subagent" for each in self._tree.entries)

    @property
    def unread_lines(self) -> int:
        """How many lines are damaged, or too long to read."""
        oversized = sum(each.kind == "oversized" for each in self._tree.entries)
        return len(self._conversation.damaged_lines) + oversized

    @cached_property
    def threads(self) -> list[Thread]:
        """The thread that a resume takes, and then the others, the latest first."""
        found = {RESUMED: Thread(RESUMED, 0, "", None)}
        for turn in self._turns(None):
            if turn.thread:
                thread = found.setdefault(turn.thread, Thread(turn.thread, 0, "", None))
                thread.turns, thread.last_at = thread.turns + 1, turn.at
                thread.first_words = thread.first_words or _first_words(turn.text)
        return [found[number] for number in sorted(found)]

    def warnings(self, path: str) -> Iterator[str]:
        """What could not be read, and what a resume would leave out."""
        tree, damaged = self._tree, self._conversation.damaged_lines
        if self._conversation.has_oversized_line:
            yield f"{path}: {OVERSIZED}"
        if damaged:
            lines = ", ".join(map(str, damaged[:_LINES_NAMED]))
            lines += f" and {len(damaged) - _LINES_NAMED:,} more" * (len(damaged) > _LINES_NAMED)
            which = f"line {lines} is" if len(damaged) == 1 else f"lines {lines} are"
            yield f"{path}: {which} damaged, so something that was said may be missing here"
        if self.at_stake:
            turns, fails = len(tree.intended.turns), tree.actual.fails
            yield f"{path}: {what_is_at_stake(self.at_stake, turns, tree.causes, fails=fails)}"


def _first_words(text: str) -> str:
    words = " ".join(text[: 4 * _FIRST_WORDS].split())
    return words[:_FIRST_WORDS] + "…" * (len(words) > _FIRST_WORDS)


def reading(workspace: Workspace, session: SessionSummary, warn: Warn = ignore_warning) -> Reading:
    """Read a session's conversation. `warn` is told of any damage."""
    path = session.path or _packed_path(workspace, session)
    if not (path and (stat := workspace.disk.stat(path))):
        return Reading(session, Conversation([]))
    index = Index(workspace.disk, workspace.locations.own)
    conversation = index.conversation_unless_shared(path, stat, session.machine)
    found = Reading(session, conversation, partial(workspace.disk.open, path))
    for warning in found.warnings(path):
        warn(warning)
    if found.at_stake and not session.machine:
        warn(workspace.wording.text("To mend that, run " + REPAIR + "."))
    return found


def turns(
    workspace: Workspace, session: SessionSummary, warn: Warn = ignore_warning
) -> Iterator[Turn]:
    """Yield the turns of all the session's threads, in the order in which they were written."""
    yield from reading(workspace, session, warn).turns()


def _packed_path(workspace: Workspace, session: SessionSummary) -> str | None:
    if session.machine and (library := library_if_any(workspace)):
        for copies in library.copies_where(lambda each: each == session.id.lower()).values():
            for copy in (each for each in copies if each.machine == session.machine):
                return library.store.path_of(copy, copy.record.transcript)
    return None
