"""Names the other folders that hold a session, for someone who must be rid of a secret in it."""

from collections.abc import Iterable

from ccs.core.plan import Plan
from ccs.library.library import Library


def note_other_copies(plan: Plan, library: Library, session_ids: Iterable[str]) -> None:
    """Note each earlier version of the sessions, each copy by another machine, and the prompts."""
    for identifier in session_ids:
        for copy in library.by_session.get(identifier, []):
            if copy.machine != library.machine:
                plan.note(f"{copy.machine} has a copy of {copy.label} too, in `{copy.folder}`.")
            elif copy.earlier:
                plan.note(f"An earlier version of {copy.label} is in `{copy.folder}`.")
    for copy in library.store.extras():
        if copy.record.kind == "history":
            plan.note(f"The prompts that were typed on {copy.machine} are in `{copy.folder}`.")
