"""What Claude Code sends to the model on a resume. docs/claude-files.md has the rules."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from msgspec import structs

from ccs.claude.conversation.entries import CHAINED, MESSAGES, Compaction, Entry
from ccs.claude.transcript.facts import epoch_ms

# The CLI reads a larger file only from its last compaction. It then skips NULs, and no BOM.
LARGE = 5 << 20
_BRIDGE_MS = 5_000


def lineage(records: Mapping[str, Entry], start: str | None) -> Iterator[Entry]:
    """A record and its ancestors, as far as they are there and until they repeat."""
    met = set()
    while start not in met and (entry := records.get(start or "")):
        met.add(start)
        yield entry
        start = entry.parent


def kept_by(compaction: Compaction, records: Mapping[str, Entry]) -> list[str]:
    """The ids of the earlier records that a compaction keeps, in order."""
    if compaction.kept or not compaction.span:
        return compaction.kept
    found = []
    for entry in lineage(records, compaction.span[1]):
        found.append(entry.id)
        if entry.id == compaction.span[0]:
            return found[::-1]
    return []


class Resume:
    """A resume of a transcript with these entries."""

    def __init__(self, entries: Iterable[Entry], *, from_last_boundary: bool = False) -> None:
        self.records: dict[str, Entry] = {}  # the last of each id, with the parent that counts
        self._last: str | None = None
        self._named: str | None = None
        self.is_chosen = False  # the leaf stands as it is named, whatever lies below it
        self._boundaries: list[Entry] = []
        self._is_relinked = False  # by a compaction that keeps messages
        self._load(entries, from_last_boundary)
        if any(keeps_messages(each) and each.id in self.records for each in self._boundaries):
            self._apply_compaction()
        self.tip = self._tip()
        self.chain = self._walk(self.tip) if self.tip else []  # from the tip backwards
        self.fails = not (self.chain or (self.is_chosen and not self._named))

    def _load(self, entries: Iterable[Entry], from_last_boundary: bool) -> None:
        records = self.records
        passed: dict[str | None, str | None] = {}
        for entry in entries:
            kind = entry.kind
            if kind in CHAINED:
                if passed and entry.parent in passed:
                    entry = structs.replace(entry, parent=passed[entry.parent])
                if kind == "boundary":
                    self._named = None
                    self._boundaries.append(entry)
                    if from_last_boundary and not keeps_messages(entry):
                        records.clear()
                records[entry.id] = entry
                if not entry.aside:
                    self._last, self.is_chosen = entry.id, False
            elif kind == "progress":
                passed[entry.id] = passed.get(entry.parent, entry.parent)
            elif kind in ("leaf", "choice"):
                still = self.is_chosen and entry.parent == self._named
                self._named, self.is_chosen = entry.parent, still or kind == "choice"

    def _apply_compaction(self) -> None:
        """Put the messages that a compaction keeps after its summary, and forget all before it."""
        records, boundary = self.records, self._boundaries[-1]
        compaction = boundary.compaction or Compaction()
        kept = kept_by(compaction, records)
        if keeps_messages(boundary) and not (kept and all(each in records for each in kept)):
            return
        forgotten: set[str | None] = set()
        for identifier in records:
            if identifier == boundary.id:
                break
            forgotten.add(identifier)
        forgotten.difference_update(kept)
        self.records = records = {i: each for i, each in records.items() if i not in forgotten}
        if not kept:
            return
        self._is_relinked = True
        for each in list(records.values()):
            was_cut = each.parent in forgotten and each.kind in MESSAGES
            if was_cut or each.parent == compaction.anchor:
                records[each.id] = structs.replace(each, parent=kept[-1])
        for parent, identifier in zip([compaction.anchor, *kept], kept, strict=False):
            records[identifier] = structs.replace(records[identifier], parent=parent)

    def _tip(self) -> Entry | None:
        records, leaf, named = self.records, self._last, self._named
        if self.is_chosen and not named:
            return None
        if self.is_chosen and named in records:
            leaf = named
        elif self._is_relinked:
            ends = self._ends()
            if len(ends) == 1:
                return ends[0]
            leaf = named if any(each.id == named for each in ends) else leaf
        elif named not in records:
            leaf = self._latest_below(leaf)
        elif named != leaf and not any(each.id == named for each in lineage(records, leaf)):
            leaf = named
        if message := self._message_at(leaf):
            return None if message.aside else records[leaf or ""]
        return max(self._ends(), key=_time_of, default=None) or records.get(leaf or "")

    def _message_at(self, leaf: str | None) -> Entry | None:
        return next((e for e in lineage(self.records, leaf) if e.kind in MESSAGES), None)

    def _ends(self) -> list[Entry]:
        """The messages that no other follows."""
        followed: set[str | None] = set()
        messages = [each for each in self.records.values() if each.kind in MESSAGES]
        for message in messages:
            for above in lineage(self.records, message.parent):
                if above.id in followed:
                    break
                followed.add(above.id)
        return [each for each in messages if not (each.aside or each.id in followed)]

    def _latest_below(self, top: str | None) -> str | None:
        """Of a record and all that descend from it, the one with the latest time."""
        if not any(each.parent == top for each in self.records.values()) or not top:
            return top
        children = defaultdict(list)
        for each in self.records.values():
            children[each.parent].append(each)
        below = [self.records[top]]
        for each in below:
            below += children.pop(each.id, ())
        return max((each for each in reversed(below) if not each.aside), key=_time_of).id

    def _walk(self, tip: Entry) -> list[Entry]:
        records, chain, met = self.records, [], set()
        entry: Entry | None = tip
        while entry:
            chain.append(entry)
            met.add(entry.id)
            if not entry.parent or entry.kind == "boundary":
                break
            parent = None if entry.parent in met else records.get(entry.parent)
            entry = parent or self._timeline.just_before(entry, met)
        return chain

    @cached_property
    def _timeline(self) -> "_Timeline":
        return _Timeline(self.records.values())

    @cached_property
    def turns(self) -> dict[str, Entry]:
        """The turns that the model is sent, by id."""
        turns = {each.id: each for each in reversed(self.chain) if each.role}
        if len(self.chain) < len(self.records):
            chained = {each.id for each in self.chain}
            others = [each for each in self.records.values() if each.id not in chained]
            turns |= {each.id: each for each in self._gathered(others, chained) if each.role}
        return turns

    def _gathered(self, others: list[Entry], chained: set[str]) -> Iterator[Entry]:
        """What is sent from beside the thread: the rest of a reply, and what was typed in it."""
        groups = {each.group for each in self.chain if each.group}
        replies = [each for each in others if each.group in groups]
        calls = chained.union(each.id for each in replies)
        yield from replies
        # Below a tool's result or the last message, attachments are sent if no message follows.
        results = (each for each in self.records.values() if each.kind == "result")
        open_ends = {each.id for each in results if each.parent in calls or each.id in chained}
        for each in self.chain:
            open_ends.add(each.id)
            if each.kind in MESSAGES:
                break
        answered = {each.parent for each in others if each.kind in MESSAGES}
        for each in others:
            if each.kind not in MESSAGES and each.parent in open_ends and each.id not in answered:
                open_ends.add(each.id)
                yield each


def _time_of(entry: Entry) -> int:
    return epoch_ms(entry.timestamp) or 0


def keeps_messages(boundary: Entry) -> bool:
    """Whether a boundary names earlier messages that are still to be sent."""
    return bool(boundary.compaction and (boundary.compaction.kept or boundary.compaction.span))


class _Timeline:
    """Finds what the CLI puts in the place of a missing parent, in nearly constant time."""

    def __init__(self, records: Iterable[Entry]) -> None:
        timed = [(at, each) for each in records if (at := epoch_ms(each.timestamp)) is not None]
        timed.reverse()  # of equal times, the first in the file wins
        timed.sort(key=lambda pair: (pair[1].aside, pair[0]))
        self._keys = [(each.aside, at) for at, each in timed]
        self._records = [each for _, each in timed]
        self._skips: dict[int, int] = {}

    def just_before(self, entry: Entry, met: set[str]) -> Entry | None:
        """The latest record of the seconds before `entry` that is not on the thread yet."""
        if (at := epoch_ms(entry.timestamp)) is None:
            return None
        place, passed = bisect_right(self._keys, (entry.aside, at)) - 1, []
        while place >= 0 and self._records[place].id in met:
            passed.append(place)
            place = self._skips.get(place, place - 1)
        self._skips.update(dict.fromkeys(passed, place))
        is_near = place >= 0 and self._keys[place] >= (entry.aside, at - _BRIDGE_MS)
        return self._records[place] if is_near else None
