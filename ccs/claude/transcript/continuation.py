"""Tells whether one file of transcript lines carries on where another ends."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ccs.claude.transcript.salvage import records_in
from journal import Disk, is_bookkeeping, is_mend


class _Link(Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None  # where a compaction has cut the parent off
    leaf_uuid: str | None = None
    is_sidechain: bool | None = None

    @property
    def named_leaf(self) -> str | None:
        return self.leaf_uuid if self.type == "last-prompt" else None


def continuation(disk: Disk, first: str, second: str) -> int | None:
    """The offset from which `second` continues `first`, or None if it does not."""
    # `first` has all before the offset, and a resume still sees its turns with the rest appended.
    offset = _shared_start(disk, first, second)
    with disk.open(first) as file:
        known, end = _ids_and_end(_links(line for line in file if not is_mend(line)))
    with disk.open(second) as file:
        file.seek(offset)
        leaves = []
        for link in _links(file):
            if link.uuid:
                follows = (link.parent_uuid or link.logical_parent_uuid) in end
                return offset if follows and link.uuid not in known else None
            leaves.append(link.leaf_uuid)
    # The rest has no turn, only such records as a title or the note of where to resume.
    return offset if leaves and end.issuperset(filter(None, leaves)) else None


def hidden_leaf(disk: Disk, first: str, second: str, offset: int) -> str | None:
    """The last message of `second`, if a resume would miss it after appending from `offset`."""
    # A resume goes by the last leaf that a file names, and a CLI that was killed has named none.
    parents: dict[str, str | None] = {}
    named = leaf = None
    with disk.open(first) as file:
        for link in _links(file):
            named = link.named_leaf or named
            if link.uuid:
                parents[link.uuid] = link.parent_uuid
    with disk.open(second) as file:
        file.seek(offset)
        for link in _links(file):
            if link.named_leaf:
                return None
            if link.uuid:
                leaf, parents[link.uuid] = link.uuid, link.parent_uuid
    ancestor = leaf
    while ancestor and ancestor != named:
        ancestor = parents.pop(ancestor, None)  # popped, so that a loop ends
    return leaf if named and not ancestor else None


def _shared_start(disk: Disk, first: str, second: str) -> int:
    offset = 0
    with disk.open(first) as unmatched, disk.open(second) as file:
        for line in file:
            if not (is_bookkeeping(line) or line in unmatched):
                # In the middle of a transcript, a BOM would hide its line from a resume.
                return offset + len(BOM_UTF8) * line.startswith(BOM_UTF8)
            offset += len(line)
    return offset


def _links(lines: Iterable[bytes]) -> Iterator[_Link]:
    links = (link for line in lines for link in records_in(line, _Link))
    return (link for link in links if not link.is_sidechain)


def _ids_and_end(links: Iterable[_Link]) -> tuple[set[str], set[str]]:
    """All message ids, and those of the last turn and of the records that follow it."""
    known: set[str] = set()
    end: set[str] = set()
    for link in links:
        if link.uuid:
            known.add(link.uuid)
            if link.type in ("user", "assistant"):
                end.clear()
            end.add(link.uuid)
    return known, end
