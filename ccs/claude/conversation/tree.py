"""A transcript's threads: the one that a resume takes, the one that it should, and the others."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec import structs

from ccs.claude.conversation.breaks import Breaks
from ccs.claude.conversation.entries import CHAINED, Entry
from ccs.claude.conversation.health import Cause
from ccs.claude.conversation.resume import LARGE, Resume, keeps_messages

RESUMED = 1  # the number of the thread that a resume takes, once any damage is mended


class Tree:
    """The records of a transcript of `size` bytes, and how they hang together."""

    def __init__(self, entries: Sequence[Entry], size: int) -> None:
        self.entries, self.size = entries, size
        self.is_linked_by_us = False  # its records have no parents, so they are taken in order
        if not any(each.parent for each in entries if each.id):
            self.entries = _as_a_list(entries)
            self.is_linked_by_us = any(each.parent for each in self.entries if each.id)
        self._breaks = Breaks(self.entries)

    @cached_property
    def actual(self) -> Resume:
        """What a resume does with the file as it is."""
        large, unread, records = self.size > LARGE, self._breaks.unread, self._breaks.records
        unseen = ("damage", "bom") if large else ("damage", "zeros")
        seen: Iterable[Entry] = (each for each in self.entries if each.hidden_by not in unseen)
        if unread:
            seen = (records[each.id] if each.id in unread else each for each in seen)
        return Resume(seen, from_last_boundary=large)

    @cached_property
    def intended(self) -> Resume:
        """What a resume would do, were it not for the damage."""
        entries = self._breaks.corrected()
        is_whole = entries is self.entries and not any(each.hidden_by for each in entries)
        if is_whole and not self._was_cut_off:
            found = self.actual
        else:
            found = Resume(each for each in entries if not self._names_what_is_cut(each))
        newest = self._newest_turn
        if newest and newest.id in found.records and self._stops_short(found, newest):
            return self.going_on_from(newest.id)
        return found

    def going_on_from(self, leaf: str, *, exactly: bool = False) -> Resume:
        """A resume without the damage, from `leaf` or, unless `exactly`, what last followed it."""
        named = Entry("choice" if exactly else "leaf", "", leaf, self.size)
        return Resume([*self._breaks.corrected(), named])

    @cached_property
    def _cut(self) -> int:
        """The offset before which the CLI reads no record."""
        boundaries = (e for e in reversed(self.entries) if e.compaction and not keeps_messages(e))
        return next((each.offset for each in boundaries), 0) if self.size > LARGE else 0

    @property
    def _was_cut_off(self) -> bool:
        """Whether a record after that place hangs from one before it."""
        records, cut = self._breaks.records, self._cut
        later = (each for each in records.values() if each.offset > cut) if cut else ()
        return any(e.parent in records and records[e.parent].offset < cut for e in later)

    def _names_what_is_cut(self, entry: Entry) -> bool:
        named = None if entry.id else self._breaks.records.get(entry.parent or "")
        return named is not None and named.offset < self._cut

    @cached_property
    def _newest_turn(self) -> Entry | None:
        """The turn that was written last, unless the user has chosen where to go on since."""
        newest, written = None, set()
        for entry in self.entries:
            if entry.kind == "choice":
                newest = None
            elif entry.role and not entry.aside and entry.id not in written:
                newest = entry
                written.add(entry.id)
        return newest

    def _stops_short(self, resume: Resume, newest: Entry) -> bool:
        """Whether it lacks `newest`, though nobody went another way, as they do in a fork."""
        if newest.id in resume.turns:
            return False
        past = self._with_their_past([newest.id], {})
        own = (each for each in resume.chain if each.id not in past)
        return resume.turns.keys() <= past and all(each.kind == "remark" for each in own)

    @cached_property
    def at_stake(self) -> list[Entry]:
        """The turns that a resume leaves out through damage."""
        sent = self.actual.turns
        return [turn for turn in self.intended.turns.values() if turn.id not in sent]

    @property
    def causes(self) -> tuple[Cause, ...]:
        """The kinds of damage on the intended thread."""
        thread = [*self.intended.chain, *self.at_stake]
        seen = self.actual.records
        found: list[Cause | None] = [self._breaks.causes.get(each.id) for each in thread]
        if any(each.hidden_by and each.id not in seen for each in thread):
            found.insert(0, "damaged_line")
        # With the right leaf, the break is at a record that a resume passes over.
        is_right_leaf = self.actual.tip == self.intended.tip
        otherwise: Cause = "missing_parent" if is_right_leaf else "wrong_thread"
        return tuple(filter(None, dict.fromkeys(found))) or (otherwise,)

    @property
    def lacks_summary(self) -> bool:
        """Whether the thread starts at a compaction, and nothing says what came before."""
        chain = self.intended.chain
        is_compacted = any(each.kind == "boundary" for each in chain[-1:])
        return is_compacted and not any(each.role == "summary" for each in chain)

    @cached_property
    def thread_of(self) -> dict[str, int]:
        """The thread of each record but a subagent's. What threads share is in the lowest."""
        records = self._breaks.records
        resumed = [*(each.id for each in self.intended.chain), *self.intended.turns]
        resumed += () if self.at_stake else self.actual.turns
        thread_of = dict.fromkeys(self._with_their_past(resumed, {}), RESUMED)
        of_group = {records[each].group: RESUMED for each in thread_of}
        last = RESUMED
        for turn in reversed(records.values()):
            if not turn.role or turn.aside or turn.id in thread_of:
                continue
            own = self._with_their_past([turn.id], thread_of)
            number = (turn.group and of_group.get(turn.group)) or self._beside(turn, own, thread_of)
            number = number or (last := last + 1)
            thread_of |= dict.fromkeys(own, number)
            for each in own:
                of_group.setdefault(records[each].group, number)
        return thread_of

    def _beside(self, turn: Entry, own: set[str], thread_of: dict[str, int]) -> int | None:
        """The thread that a message typed in mid-turn belongs to, if it only lies beside that."""
        branch = [self._breaks.records[each] for each in own]
        if turn.kind != "attachment" or any(e.kind in ("prompt", "reply") for e in branch):
            return None
        return next((thread_of[e.parent] for e in branch if e.parent in thread_of), None)

    def records_of(self, thread: int) -> set[str]:
        """The ids of a thread's records, with those that it shares."""
        own = (each for each, number in self.thread_of.items() if number == thread)
        return self._with_their_past(own, {})

    def _with_their_past(self, ids: Iterable[str], known: dict[str, int]) -> set[str]:
        """These records and all that led to them, across compactions, but for the `known`."""
        records, earlier = self._breaks.records, self._breaks.earlier
        found: set[str] = set()
        pending = list(ids)
        while pending:
            identifier = pending.pop()
            if identifier in records and identifier not in found and identifier not in known:
                found.add(identifier)
                pending += filter(None, (records[identifier].parent, earlier.get(identifier)))
        return found

    def end_of(self, thread: int) -> str | None:
        """The id of the last turn of a thread, or None if there is no such thread."""
        turns: Iterator[Entry] = (e for e in reversed(self._breaks.records.values()) if e.role)
        return next((each.id for each in turns if self.thread_of.get(each.id) == thread), None)


def _as_a_list(entries: Sequence[Entry]) -> list[Entry]:
    """Link the records of a file in which none has a parent. Claude Code writes no such file."""
    linked, before, parents = [], None, dict[str, str | None]()
    for entry in entries:
        if entry.kind in CHAINED and not entry.aside:
            if entry.id not in parents:
                parents[entry.id], before = before, entry.id
            entry = structs.replace(entry, parent=parents[entry.id])
        linked.append(entry)
    return linked
