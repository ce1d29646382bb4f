"""The last lines of a backup: what is safe, and what never goes in."""

from collections.abc import Sequence

from ccs.library.store.records import Record
from ccs.messages import count

NEVER_GOES_IN = "Never backed up: sign-ins, settings, trust in folders, MCP servers, and your code."


def what_is_safe(sessions: int, extras: Sequence[Record]) -> str:
    """List what a backup holds, as in "3 sessions, the memory of 1 project and CLAUDE.md"."""
    kinds = [record.kind for record in extras]
    named = [count(sessions, "session")]
    if memories := kinds.count("memory"):
        named.append(f"the memory of {count(memories, 'project')}")
    named += ["CLAUDE.md"] * ("instructions" in kinds) + ["the prompt history"] * (
        "history" in kinds
    )
    return " and ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
