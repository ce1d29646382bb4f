"""The lines that ccs appends to a transcript, to say where it is filed and where to resume."""

from typing import Any

from ccs.claude.transcript.facts import worktree_state
from journal import Disk, codec


def relocation_stamp(session_id: str, directory: str) -> bytes:
    """The line that tells Claude Code that the session belongs to `directory`."""
    return _stamp({"type": "relocated", "sessionId": session_id, "relocatedCwd": directory})


def worktree_stamp(session_id: str, state: dict[str, Any] | None) -> bytes:
    """The line that sets the worktree that a resume enters, or clears it with None."""
    return _stamp({"type": "worktree-state", "worktreeSession": state, "sessionId": session_id})


def leaf_stamp(session_id: str, leaf: str) -> bytes:
    """The line that makes a resume go on from the message `leaf`."""
    return _stamp({"type": "last-prompt", "leafUuid": leaf, "sessionId": session_id})


def filing_stamps(disk: Disk, source: str, session_id: str, directory: str) -> bytes:
    """The lines that send a resume to `directory`, whatever place the lines of `source` name."""
    left = worktree_stamp(session_id, None) if worktree_state(disk, source) else b""
    return left + relocation_stamp(session_id, directory)


def _stamp(record: dict[str, Any]) -> bytes:
    # The CLI finds a stamp only if its JSON has no spaces between tokens.
    return codec.encode(record) + b"\n"
