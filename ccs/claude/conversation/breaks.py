"""Finds the links that damage has broken, and the parent that each should have."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import structs

from ccs.claude.conversation.entries import CHAINED, MESSAGES, Entry
from ccs.claude.conversation.health import Cause
from ccs.claude.conversation.resume import kept_by, lineage

# Claude Code writes these beside a reply, and at times hangs the next prompt from them.
_BESIDE = frozenset({"progress", "remark", "foreign"})
_ANSWERS = frozenset({"reply", "result"})


class Breaks:
    """Goes through a transcript's entries once, in order, and notes each link to change."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self.records = {each.id: each for each in entries if each.id}  # with the right parents
        self.causes: dict[str, Cause] = {}  # by the id of each record that needs a mend
        self.unread: set[str] = set()  # those whose parent may be on a line too long to read
        self.earlier: dict[str, str] = {}  # other links to the past, which no resume follows
        self._changed: set[str] = set()
        self._stand_ins: dict[str | None, str | None] = {}
        self._before: str | None = None  # the record that the next one would follow
        self._after_oversized = False
        self._walk_of: dict[str, int] = {}
        self._last_boundary = 0  # its place among the entries
        self._fork_of: dict[str, str | None] = {}  # the message above each record that is none
        self._climbed: set[str] = set()
        self._scan()
        self._mend_compaction()

    def corrected(self) -> Sequence[Entry]:
        """The entries as they would be without the damage."""
        if not self._changed:
            return self._entries
        return [self.records[e.id] if e.id in self._changed else e for e in self._entries]

    def _scan(self) -> None:
        records, walk_of = self.records, self._walk_of
        written: set[str] = set()
        is_repeat = False
        for walk, entry in enumerate(self._entries):
            identifier, kind = entry.id, entry.kind
            if not identifier:
                if kind == "oversized":
                    self._after_oversized = True
                elif (is_repeat or kind == "choice") and entry.parent in walk_of:
                    self._before = entry.parent  # a mend or a rewind ends so
                continue
            latest = records[identifier]
            if not (is_repeat := identifier in written):
                if latest is not entry and entry.parent:
                    self.earlier[identifier] = entry.parent
                    if entry.parent not in records and latest.parent in written:  # it was mended
                        self._stand_ins.setdefault(entry.parent, latest.parent)
                if latest.parent == self._before and kind in MESSAGES:
                    walk_of.setdefault(identifier, walk)
                elif not entry.aside:
                    self._check(latest, walk, written)
                written.add(identifier)
            if not (entry.aside or kind in _BESIDE):
                self._before, self._after_oversized = identifier, False

    def _check(self, entry: Entry, walk: int, written: set[str]) -> None:
        parent = self.records.get(entry.parent or "")
        if entry.kind not in MESSAGES and entry.kind != "boundary":
            self._fork_of[entry.id] = self._fork_of.get(entry.parent or "", entry.parent)
            if entry.kind == "foreign":
                self._change(structs.replace(entry, kind="progress"))
        elif entry.kind == "boundary":
            follows = entry.compaction.follows if entry.compaction else None
            if earlier := follows if follows in self.records else self._before:
                self.earlier[entry.id] = earlier
            self._walk_of[entry.id] = self._last_boundary = walk
        if entry.id in self._walk_of:
            return
        if parent and parent.kind not in CHAINED and parent.id not in written:
            self._attach(entry, entry.parent, "missing_parent")  # the CLI has not met it yet
        elif parent and self._may_pass_a_reply(entry, parent):
            self._follow_reply(entry, parent)
        self._find_top(self.records[entry.id], walk)

    def _may_pass_a_reply(self, entry: Entry, parent: Entry) -> bool:
        if parent.kind in _BESIDE:
            return entry.kind not in _BESIDE | _ANSWERS
        return entry.kind == "prompt" and bool(entry.role) and parent.id in self._fork_of

    def _find_top(self, entry: Entry, walk: int) -> None:
        """Climb to what an earlier walk reached. If there is no way, join to the record before."""
        records, walk_of, top = self.records, self._walk_of, entry
        walk_of[top.id] = walk
        while (above := records.get(top.parent or "")) and above.id not in walk_of:
            walk_of[above.id], top = walk, above
            if top.kind == "boundary":
                return
        if above:
            if walk_of[above.id] == walk:
                self._attach(above, above.id, "loop")
        elif top.parent or (top.kind == "reply" and top.role and self._before):
            self._attach(top, top.parent or top.id, "missing_parent")

    def _attach(self, entry: Entry, lost: str | None, cause: Cause) -> None:
        # Children of one lost record stay forks of each other.
        parent = self._stand_ins.setdefault(lost, self._before)
        if parent and entry.id in self._compacted and self.records[parent].kind != "boundary":
            self.earlier[entry.id], parent = parent, None  # only the boundary is lost
        self._change(structs.replace(self.records[entry.id], parent=parent))
        if self._after_oversized:
            self.unread.add(entry.id)
        elif parent:
            self.causes[entry.id] = cause

    @cached_property
    def _compacted(self) -> set[str]:
        """Each compaction's summary, and the records between it and the message before it."""
        found, inside = set(), False
        for entry in reversed(self.records.values()):
            if entry.kind in MESSAGES or entry.kind == "boundary":
                inside = entry.role == "summary"
            if inside:
                found.add(entry.id)
        return found

    def _follow_reply(self, entry: Entry, beside: Entry) -> None:
        if beside.id not in self._stand_ins:
            fork = self._fork_of.get(beside.id)
            passes_reply = False
            for above in self._turn_so_far():
                if above.id == fork:
                    self._stand_ins[beside.id] = self._before if passes_reply else None
                    break
                passes_reply |= above.kind == "reply"
            else:  # a note that was written late can belong to a turn before the last compaction
                boundary, walk_of = self._last_boundary, self._walk_of
                is_late = walk_of.get(fork or "", boundary) < boundary < walk_of.get(beside.id, 0)
                is_note = is_late and beside.kind in _BESIDE
                self._stand_ins[beside.id] = self._before if is_note else None
        if parent := self._stand_ins[beside.id]:
            self._change(structs.replace(entry, parent=parent))
            self.causes[entry.id] = "wrong_parent"

    def _turn_so_far(self) -> Iterator[Entry]:
        """From the latest record back to the prompt that led to it."""
        for entry in lineage(self.records, self._before):
            yield entry
            if entry.kind == "prompt" or entry.id in self._climbed:
                return
            self._climbed.add(entry.id)

    def _mend_compaction(self) -> None:
        """Let the last compaction keep what is left of the messages that it names."""
        boundary = next((e for e in reversed(self._entries) if e.compaction), None)
        if not (boundary and (compaction := boundary.compaction) and compaction.anchor):
            return
        named = kept_by(compaction, self.records)
        kept = [i for i in named if i in self.records and self.records[i].kind in CHAINED]
        anchor = compaction.anchor if compaction.anchor in self.records else boundary.id
        if kept and (kept != named or anchor != compaction.anchor):
            compaction = structs.replace(compaction, anchor=anchor, kept=kept)
            self._change(structs.replace(self.records[boundary.id], compaction=compaction))
            self.causes[kept[0]] = "missing_parent"

    def _change(self, entry: Entry) -> None:
        self.records[entry.id] = entry
        self._changed.add(entry.id)
