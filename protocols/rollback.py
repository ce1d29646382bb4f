"""The work of rolling an operation back, on files that may have changed since it stopped."""

import os
from contextlib import suppress

from journal.disk.private_names import LINES, NEW
from journal.effects.packing import BUILT_ON
from journal.effects.steps import Steps
from journal.operation import LOCAL_TROUBLE, GroupSteps, Operation, edits_in, files_in
from journal.records import Copy, Effect, Kept, Move, Pack

_STAYS = "its source is gone or has changed, so this is the only copy, and it stays in place"


def note_taken_names(operation: Operation) -> None:
    """Note which targets hold another program's file, while our staged files still show it."""
    for steps in operation.steps:
        with operation.keeping_on_failure(steps.path):
            if steps.name_is_taken():
                operation.taken.append(steps.path)


def roll_back(operation: Operation) -> None:
    """Take back every group and remove the new folders. If files stay, save the settings too."""
    withdraw(operation, list(operation.groups.values()))
    operation.report_missing_folders()
    operation.remove_if_empty(operation.log.planned.new_folders)
    if operation.log.intent.settings and (operation.kept or operation.log.kept):
        with operation.keeping_on_failure(operation.log.path):
            operation.remember(operation.log)


def withdraw(operation: Operation, groups: list[GroupSteps]) -> None:
    """Take these groups back: rows, then the files they point at, then the private files."""
    going = [group for group in groups if group and not _rescue(operation, group)]
    free = [group for group in going if _take_back_edits(operation, group)]
    operation.sync_folders()
    files = [steps for group in free for steps in files_in(group)]
    packs = [steps for steps in files if isinstance(steps.effect, Pack)]
    for steps in files:
        if not isinstance(steps.effect, Pack):
            _take_back(operation, steps)
    for steps in sorted(packs, key=lambda steps: steps.path, reverse=True):
        _withdraw_pack(operation, steps)
    for steps in (steps for group in going for steps in group):
        with suppress(OSError):  # going back must need no free space
            if operation.may_have_published(steps):
                steps.note_withdrawal()
    operation.sync_folders()  # private files go last: they show a recovery what was done
    operation.remove(each for group in groups for steps in group for each in steps.leftovers())
    operation.sync_folders()


def _rescue(operation: Operation, group: GroupSteps) -> bool:
    """Give a public name to any file that has become the only copy. True if the group must stay."""
    # A copy is of no use without its row or record, so all of its group is put in place.
    with operation.keeping_on_failure(group[0].path), suppress(*LOCAL_TROUBLE):
        for steps in group:
            operation.kept += steps.restore_source(operation.may_have_published(steps))
        last = [steps for steps in group if steps.is_last_copy()]
        if last and all(steps.can_stay() for steps in group):
            _leave_in_place(operation, group)
            operation.kept += [Kept(steps.path, _STAYS) for steps in last]
            return True
    return False


def _withdraw_pack(operation: Operation, steps: Steps[Effect]) -> None:
    """Settle a pack once all later ones are, so that it stays if one of them had to."""
    with operation.keeping_on_failure(steps.path), suppress(*LOCAL_TROUBLE):
        why = BUILT_ON if steps.is_built_on() else _STAYS if steps.is_last_copy() else None
        if why and steps.can_stay():
            _leave_in_place(operation, [steps])
            operation.kept.append(Kept(steps.path, why))
            return
    _take_back(operation, steps)
    operation.remove(steps.leftovers())


def _leave_in_place(operation: Operation, group: GroupSteps) -> None:
    """Finish publishing a group, durably, instead of taking it back."""
    # Staging may have stopped before its sync, and a power cut must not lose part of the group.
    staged = (steps.private(role) for steps in group for role in (NEW, LINES))
    operation.disk.sync([path for path in staged if operation.disk.stat(path)])
    operation.sync_folders()
    for part in (files_in(group), edits_in(group)):
        for steps in part:
            steps.stay()
        operation.disk.sync(dict.fromkeys(os.path.dirname(steps.path) for steps in part))
    # A file that the operation itself brought also gets the lines that say where it is filed.
    brought = {steps.path for steps in group if isinstance(steps.effect, Copy)}
    for steps in group:
        if steps.path in brought:
            steps.append()


def _take_back_edits(operation: Operation, group: GroupSteps) -> bool:
    """Take back a group's edits. False if one is stuck: the files it may point at then stay."""
    stuck = [steps.path for steps in edits_in(group) if not _take_back(operation, steps)]
    for steps in group if stuck else ():
        with operation.keeping_on_failure(steps.path):
            if isinstance(steps.effect, Move | Copy) and operation.disk.stat(steps.path):
                why = f"{os.path.basename(stuck[0])} could not be put back and may need it"
                operation.kept.append(Kept(steps.path, why))
    return not stuck


def _take_back(operation: Operation, steps: Steps[Effect]) -> bool:
    """Reverse one effect if it may have been published. False if a file had to be kept."""
    reported = len(operation.kept)
    if operation.may_have_published(steps):
        with operation.keeping_on_failure(steps.path):
            operation.kept += steps.take_back()
    return len(operation.kept) == reported
