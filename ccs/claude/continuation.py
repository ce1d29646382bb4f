"""Tells whether one file of transcript lines carries on where another ends."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from ccs.claude.lines import decode_line
from journal.disk import Disk
from journal.evidence import is_bookkeeping


class _Link(Struct, rename="camel"):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    logical_parent_uuid: str | None = None  # where a compaction has cut the parent off
    leaf_uuid: str | None = None
    is_sidechain: bool | None = None


def continuation(disk: Disk, first: str, second: str) -> int | None:
    """The offset from which `second` continues `first`, or None if it does not.

    All before that offset is in `first` already. Appending the rest to `first` takes none of its
    turns off the thread that a resume follows.
    """
    offset = _shared_start(disk, first, second)
    with disk.open(first) as file:
        known, end = _ids_and_end(_links(file))
    with disk.open(second) as file:
        file.seek(offset)
        leaves = []
        for link in _links(file):
            if link.uuid:
                follows = (link.parent_uuid or link.logical_parent_uuid) in end
                return offset if follows and link.uuid not in known else None
            leaves.append(link.leaf_uuid)
    # No turn, only such records as a title, or the note of where to resume.
    return offset if leaves and end.issuperset(filter(None, leaves)) else None


def _shared_start(disk: Disk, first: str, second: str) -> int:
    offset = 0
    with disk.open(first) as unmatched, disk.open(second) as file:
        for line in file:
            if not (is_bookkeeping(line) or line in unmatched):
                break
            offset += len(line)
    return offset


def _links(lines: Iterable[bytes]) -> Iterator[_Link]:
    links = filter(None, (decode_line(line, _Link) for line in lines))
    return (link for link in links if not link.is_sidechain)


def _ids_and_end(links: Iterable[_Link]) -> tuple[set[str], set[str]]:
    """Every id, and those from the last turn on: a reply is followed by records of other types."""
    known: set[str] = set()
    end: set[str] = set()
    for link in links:
        if link.uuid:
            known.add(link.uuid)
            if link.type in ("user", "assistant"):
                end.clear()
            end.add(link.uuid)
    return known, end
