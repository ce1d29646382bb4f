"""The lines that ccs appends to a transcript, to say where it is filed and where to resume."""

from typing import Any

from msgspec import Struct

from ccs.claude.documents import Fields
from ccs.claude.transcript.ends import worktree_state
from ccs.claude.transcript.facts import WINDOW
from ccs.claude.transcript.lines import decode_line
from ccs.claude.transcript.rewind import Checkpoints
from journal import MOVED_KEY, NAMED_KEY, Disk, codec

# The CLI looks for these only near the end of a transcript.
_READ_AT_THE_END = ("relocated", "custom-title", "ai-title", "tag")
_ROOM_FOR_MARKS = 100  # those of repeated titles, and a newline after a torn line


class _Typed(Struct):
    type: str = ""


def relocation_stamp(session_id: str, directory: str) -> bytes:
    """The line that tells Claude Code that the session belongs to `directory`."""
    return _stamp({"type": "relocated", "sessionId": session_id, "relocatedCwd": directory})


def worktree_stamp(session_id: str, state: dict[str, Any] | None) -> bytes:
    """The line that sets the worktree that a resume enters, or clears it with None."""
    return _stamp({"type": "worktree-state", "worktreeSession": state, "sessionId": session_id})


def leaf_stamp(session_id: str, leaf: str) -> bytes:
    """The line that makes a resume go on from the message `leaf`."""
    return _stamp({"type": "last-prompt", "leafUuid": leaf, "sessionId": session_id})


def title_stamps(disk: Disk, path: str, size: int, session_id: str, title: str) -> bytes:
    """The line that names the session, after the lines that it would push out of sight."""
    record = {"type": "custom-title", "customTitle": title, "sessionId": session_id}
    line = _stamp(record | {NAMED_KEY: True})
    displaced = displaced_stamps(disk, path, size, len(line) + _ROOM_FOR_MARKS).splitlines()
    others = (codec.decode(each, Fields) for each in displaced)
    again = (r for r in others if r["type"] != "custom-title")
    return b"".join(_stamp(r) if r["type"] == "relocated" else repeated(r) for r in again) + line


def filing_stamps(
    disk: Disk, source: str, session_id: str, directory: str, onto: tuple[str, int] | None = None
) -> bytes:
    """The lines that send a resume to `directory`, whatever place the lines of `source` name.

    `onto` is a transcript that gets those lines from an offset on, and keeps its own rewind.
    """
    left = worktree_stamp(session_id, None) if worktree_state(disk, source) else b""
    stamps = left + relocation_stamp(session_id, directory)
    rewind = []
    if added := Checkpoints(disk, source, start=onto[1] if onto else 0):
        rewind = (Checkpoints(disk, source) if onto else added).pinned(directory, among=added)
        rewind += Checkpoints(disk, onto[0]).despite(added) if onto else []
    return with_rewind(disk, source, rewind, stamps)


def with_rewind(disk: Disk, path: str, records: list[Fields], stamps: bytes) -> bytes:
    """Rewind records, then the titles that they would push out of sight, then `stamps`."""
    if not records or not (stat := disk.stat(path)):
        return stamps
    lines = b"".join(map(repeated, records))
    displaced = displaced_stamps(disk, path, stat.size, len(lines) + len(stamps) + _ROOM_FOR_MARKS)
    titles = (codec.decode(line, Fields) for line in displaced.splitlines())
    return lines + b"".join(repeated(t) for t in titles if t["type"] != "relocated") + stamps


def repeated(record: Fields) -> bytes:
    """The line for a record that a move writes again. It ends in a mark that says so."""
    return _stamp({k: v for k, v in record.items() if k != MOVED_KEY} | {MOVED_KEY: True})


def displaced_stamps(disk: Disk, path: str, size: int, added: int) -> bytes:
    """The lines to repeat after `added` more bytes, so that the CLI still finds them."""
    with disk.open(path) as file:
        start = file.seek(max(0, size - WINDOW))
        lines = file.read(size - start).splitlines(keepends=True)
    last = {}
    for line in lines:
        if (record := decode_line(line, _Typed)) and record.type in _READ_AT_THE_END:
            last[record.type] = start, line.strip() + b"\n"
        start += len(line)
    again = b"".join(line for _, line in sorted(last.values()))
    reach = size + added + len(again) - WINDOW
    return again if any(offset <= reach for offset, _ in last.values()) else b""


def _stamp(record: dict[str, Any]) -> bytes:
    # The CLI finds a stamp only if its JSON has no spaces between tokens.
    return codec.encode(record) + b"\n"
