"""What a changing command reports. Its fields are the keys of `--json`."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct, structs

from ccs.core.plan import Hold, about_of
from ccs.messages import Wording
from journal import Append, Copy, Discard, Drop, Edit, Effect, Group, Log, Move, Pack

Result = Literal["planned", "nothing_to_do", "completed", "rolled_back", "refused"]


class Change(Struct):
    """What an operation does to one file: create, edit, remove, move, copy, append or drop."""

    action: str
    path: str
    source: str | None
    subject: str
    session_id: str | None
    detail: str | None = None
    section: str | None = None  # the heading that it is shown under
    fields: dict[str, dict[str, Any]] | None = None  # in `journal show`: before and after


class Held(Struct):
    """A part of a plan that was left out for a person, or a file that was kept, and why."""

    subject: str
    why: str


class Outcome(Struct):
    """What `preview` or `apply` reports: the result, each file's change, and what was left out."""

    op_type: str
    result: Result
    op_id: str | None = None
    changes: list[Change] = []
    held: list[Held] = []
    skipped: dict[str, int] = {}  # how many were passed over, by reason
    summary: str = ""
    context: list[str] = []  # lines to show under the summary
    notes: list[str] = []
    warnings: list[str] = []
    undoable: bool = False  # undo can reverse at least part of it
    refusal: str | None = None  # beside `planned`, the refusal that applying would meet


def held_from(holds: Iterable[Hold], wording: Wording) -> list[Held]:
    """Put a plan's holds into words."""
    return [Held(hold.subject, wording.text(hold.problem.words)) for hold in holds]


def held_in(log: Log) -> list[Held]:
    """The groups that an operation left out, and the files that it kept."""
    left_out = [Held(log.intent.groups[each.group].label, each.why) for each in log.held]
    return left_out + [Held(kept.path, f"kept: {kept.why}") for kept in log.kept]


def change_of(group: Group, effect: Effect) -> Change:
    """Describe one effect of a group as a `Change`."""
    source = None
    match effect:
        case Move() | Copy():
            action, source = type(effect).__name__.lower(), effect.source
        case Append():
            action = "append"
        case Drop():
            action, source = "drop", effect.keeper
        case Pack():
            action = "create"
        case Discard():
            action, source = "drop", effect.successor
        case Edit():
            action = "remove" if not effect.after else "edit" if effect.before else "create"
    session_id, detail = about_of(group).get("session_id"), about_of(group).get("detail")
    section = about_of(group).get("section")
    return Change(action, effect.path, source, group.label, session_id, detail, section)


def changes_of(groups: Iterable[Group]) -> list[Change]:
    """Describe every effect of these groups as a `Change`, in order."""
    return [
        structs.replace(change_of(group, effect), path=path)
        for group in groups
        for effect in group.effects
        for path in (effect.packs if isinstance(effect, Discard) else [effect.path])
    ]
