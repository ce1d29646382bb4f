"""Cuts a repair down to the part that mends some of the findings."""

import os
from collections.abc import Callable, Sequence

from ccs.core.plan import Hold, about_of
from ccs.doctor.findings import Diagnosis, Mending
from ccs.messages import REPAIR
from journal import Group

Mend = Callable[[Mending], None]


def mend_only(
    mending: Mending, mends: Sequence[tuple[Mend, Sequence[str]]], findings: Sequence[Diagnosis]
) -> None:
    """Plan what these findings need. Each of the `mends` comes with the kinds that it cures.

    Earlier mends run too, and are left out afterwards: a mend relies on what they have claimed.
    """
    plan = mending.plan
    wanted = [[each for each in findings if each.kind in kinds] for _, kinds in mends]
    while wanted and not wanted[-1]:
        wanted.pop()
    groups: list[Group] = []
    held: list[Hold] = []
    notes: list[str] = []
    for (mend, _), own in zip(mends, wanted, strict=False):
        earlier, plan.held, plan.notes = len(plan.groups), [], []
        mend(mending)
        if own:
            subjects = _Subjects(mending, own)
            groups += filter(subjects.has_group, plan.groups[earlier:])
            held += filter(subjects.has_hold, plan.held)
            notes += plan.notes
    if plan.groups and not (groups or held or plan.skipped):
        notes.append(str("Another finding may be its cause, and " + REPAIR + " mends both."))
    plan.groups, plan.held, plan.notes = groups, held, notes


class _Subjects:
    """The files and sessions that some findings are about."""

    def __init__(self, mending: Mending, findings: Sequence[Diagnosis]) -> None:
        self._paths = {each.path for each in findings if each.path}
        self._folders = set(map(os.path.dirname, self._paths))
        self._ids = {each.session_id.lower() for each in findings if each.session_id}
        self._id_by_label = {each.label: each.id for each in mending.survey.sessions}

    def has_group(self, group: Group) -> bool:
        paths = {group.label, *(effect.path for effect in group.effects)}
        ids = {(about_of(group).get("session_id") or "").lower()}
        # A leftover has no session but by its path: ID.jsonl, or for a pack ID/VERSION/NAME.
        names = (name for path in paths for name in path.lower().split(os.sep)[-3:])
        ids |= {name.removesuffix(".jsonl") for name in names}
        return bool(paths & self._paths or ids & self._ids)

    def has_hold(self, hold: Hold) -> bool:
        if hold.subject in self._id_by_label:
            return self._id_by_label[hold.subject] in self._ids
        if not os.path.isabs(hold.subject):  # it is about all that the mend was given
            return True
        around = {hold.subject, os.path.dirname(hold.subject)}
        return bool(around & self._paths) or hold.subject in self._folders
