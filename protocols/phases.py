"""The work of each phase on an operation's way from its plan to its completion."""

from collections.abc import Callable
from contextlib import suppress

from journal.effects.steps import Conflict, Steps
from journal.operation import LOCAL_TROUBLE, GroupSteps, Operation, edits_in, files_in
from journal.records import Effect, LeftOut, Move
from journal.reporting import explain
from protocols.rollback import withdraw


def stage(operation: Operation) -> None:
    """Write new files beside their targets, and copy the rows about to change to the journal."""
    for folder in operation.log.planned.new_folders:
        with suppress(FileExistsError):
            operation.disk.make_folder(folder)
    written: list[str] = []
    _each_group(operation, "staged", lambda steps: written.extend(steps.stage()))
    operation.disk.sync(dict.fromkeys(written))
    operation.sync_folders()


def publish(operation: Operation) -> None:
    """Give staged files their public names, then the rows that point at them, and verify both."""
    _each_group(operation, "published", lambda steps: steps.publish(), files_in)
    operation.sync_folders()
    _each_group(operation, "published", lambda steps: steps.publish(), edits_in)
    operation.sync_folders()
    _each_group(operation, "published", lambda steps: steps.verify())


def check_guards(operation: Operation) -> None:
    """Check the guards again, since the app or a CLI may have started after the plan was made."""
    operation.guard(operation.log.intent.guards)


def append(operation: Operation) -> None:
    """Add the staged lines to their files. This cannot be reversed, so it follows the commit."""
    for steps in operation.steps:
        with operation.keeping_on_failure(steps.path):
            operation.kept += steps.append()


def remember(operation: Operation) -> None:
    """Have the journal's caller save the change to its settings that the log holds, if any."""
    if operation.log.intent.settings:
        with operation.keeping_on_failure(operation.log.path):
            operation.remember(operation.log)


def retire(operation: Operation) -> None:
    """Remove the old names, private files and emptied folders that are no longer needed."""
    # A file whose append failed cannot serve as a keeper: its new lines may never reach the disk.
    unsure = {kept.path for kept in operation.log.kept}
    operation.remove(
        removal
        if isinstance(steps.effect, Move)
        else removal._replace(keepers=tuple(k for k in removal.keepers if k not in unsure))
        for steps in operation.steps
        for removal in steps.retired()
    )
    operation.report_missing_folders()
    groups = operation.log.active_groups.values()
    wanted = {folder for group in groups for folder in group.make}
    unused = set(operation.log.planned.new_folders) - wanted
    operation.remove_if_empty(unused.union(*(group.vacate for group in groups)))


def _each_group(
    operation: Operation,
    phase: str,
    step: Callable[[Steps[Effect]], None],
    among: Callable[[GroupSteps], GroupSteps] = list,
) -> None:
    """Run a step on every group, withdrawing those that meet a conflict. Raise if all do."""
    held = []
    for done, (index, group) in enumerate(operation.groups.items(), 1):
        try:
            for steps in among(group):
                step(steps)
        except LOCAL_TROUBLE as error:
            held.append(LeftOut(index, explain(error)))
        operation.progress(phase, done, len(operation.groups))
    if not held:
        return
    if len(held) == len(operation.groups):
        raise Conflict(held[0].why)
    withdraw(operation, [operation.groups[each.group] for each in held])
    for each in held:
        del operation.groups[each.group]
    operation.held += held
