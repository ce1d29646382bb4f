"""Works out the lines that, once appended, make a resume take a wanted thread whole."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec import structs

from ccs.claude.conversation.entries import MESSAGES, Entry, Kind
from ccs.claude.conversation.health import Health
from ccs.claude.conversation.resume import Resume
from ccs.claude.conversation.tree import Tree
from ccs.claude.transcript.salvage import salvage
from journal import MEND_KEY, codec


def mend_for(tree: Tree, wanted: Resume) -> list[Entry] | None:
    """The records to write again, each with its right parent, and the leaf to name.

    None if a resume would still leave out a turn of `wanted`.
    """
    thread = [each for each in reversed(wanted.chain) if not _is_lost_boundary(tree, each)]
    if not thread or tree.is_linked_by_us:
        return None
    again = [*_relinked(tree.actual, thread)]
    chained = {each.id for each in thread}
    beside = (each for each in wanted.turns.values() if each.id not in chained)
    again += (each for each in beside if not _is_read_so(tree.actual, each))
    last_message = next((each for each in reversed(thread) if each.kind in MESSAGES), thread[-1])
    # After some compactions, the CLI takes a leaf only if it is a message, or is chosen.
    ways: list[tuple[Kind, Entry]] = [("leaf", thread[-1]), ("leaf", last_message)]
    for kind, leaf in [*([] if wanted.is_chosen else ways), ("choice", thread[-1])]:
        named = Entry(kind, "", leaf.id, 0)
        # Named first too, so that a resume takes it even if a crash cuts the mend short.
        mend = [named, *again, named] if again else [named]
        appended = (structs.replace(each, offset=tree.size, hidden_by=None) for each in mend)
        if wanted.turns.keys() <= Tree([*tree.entries, *appended], tree.size).actual.turns.keys():
            return mend
    return None


def _is_lost_boundary(tree: Tree, entry: Entry) -> bool:
    # Written again, a boundary would make the CLI skip all that is before it in a large file.
    return entry.kind == "boundary" and entry.id not in tree.actual.records


def _relinked(actual: Resume, thread: list[Entry]) -> Iterator[Entry]:
    parent = None
    for entry in thread:
        linked = entry if entry.parent == parent else structs.replace(entry, parent=parent)
        if entry.kind != "boundary" and not _is_read_so(actual, linked):
            yield linked
        parent = entry.id


def _is_read_so(actual: Resume, entry: Entry) -> bool:
    read = actual.records.get(entry.id)
    return read is not None and read.parent == entry.parent


def lines_of(mend: list[Entry], session_id: str, line_at: Callable[[int], bytes]) -> bytes:
    """A mend as transcript lines. Raises ValueError if a record is no longer where it was."""
    lines = []
    held: tuple[int, dict[Any, dict[str, Any]]] = -1, {}  # many records can be on one line
    for entry in mend:
        if not entry.id:
            record: dict[str, Any] = {"type": "last-prompt", "leafUuid": entry.parent}
            record |= {"explicit": True} if entry.kind == "choice" else {}
            record["sessionId"] = session_id
        else:
            if held[0] != entry.offset:
                found = salvage(line_at(entry.offset)).records
                held = entry.offset, {str(each.get("uuid")): each for each in found}
            if entry.id not in held[1]:
                raise ValueError("it was changed by another program")
            record = held[1][entry.id] | {"parentUuid": entry.parent}
        lines.append(codec.encode(record | {MEND_KEY: True}) + b"\n")
    return b"".join(lines)


def health_of(tree: Tree, *, has_remains: bool) -> Health:
    """How a resume would fare, and whether a mend would help."""
    health = Health(len(tree.intended.turns), len(tree.at_stake), tree.actual.fails)
    health.has_remains, health.lacks_summary = has_remains, tree.lacks_summary
    if health.at_stake:
        health.causes = tree.causes
        health.can_be_mended = mend_for(tree, tree.intended) is not None
    return health
