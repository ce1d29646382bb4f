"""Keeps ccs's own records current around the operations that need them."""

from contextlib import suppress

from ccs.api.outcomes import Outcome
from ccs.api.workspace import Workspace
from ccs.claude.snapshots import Snapshots
from ccs.errors import Refusal
from ccs.plans.merge import agreement
from ccs.plans.plan import Plan
from ccs.stores import Baseline
from ccs.words import why
from journal.log import Log
from journal.protocol import COMPLETED
from protocols.mirror import MIRROR


def prepare_for(workspace: Workspace, plan: Plan, outcome: Outcome) -> None:
    if plan.op_type == MIRROR.name:
        _take_snapshot(workspace, outcome)


def keep_up_without_changes(workspace: Workspace, plan: Plan) -> None:
    """A plan with no effects starts no operation, but may still have something to remember."""
    if plan.op_type == MIRROR.name:
        _refresh_baseline(workspace)


def _take_snapshot(workspace: Workspace, outcome: Outcome) -> None:
    """The journal has its own copy of each row that changes, so a failure here stops nothing."""
    snapshots = Snapshots(workspace.disk, workspace.locations.own)
    try:
        if snapshots.due:
            snapshots.save(workspace.survey().sidebars)
    except OSError as error:
        outcome.notes.append(f"Today's snapshot could not be saved ({why(error)}).")


def keep_up_with(workspace: Workspace, log: Log) -> None:
    """After an operation has ended, by its own run or by recovery."""
    if log.state != COMPLETED:
        return
    if log.intent.op_type == MIRROR.name:
        _refresh_baseline(workspace)
    elif log.intent.undoes and workspace.disk.stat(workspace.stores.path(Baseline)):
        groups = [
            group for group in log.active_groups.values() if group.about.get("of") == MIRROR.name
        ]
        _refresh_baseline(workspace, frozenset(e.path for group in groups for e in group.effects))


def _refresh_baseline(workspace: Workspace, undone: frozenset[str] = frozenset()) -> None:
    """From the disk, not from the plan: it then holds after a crash or a partial run too."""
    with suppress(OSError, Refusal):  # the next mirror reports it, and ranks by mtime meanwhile
        before, survey = workspace.stores.load(Baseline).agreed, workspace.survey()
        after = agreement((row for row in survey.rows if row.healthy), before, undone)
        # A copy that cannot be read now may still have the old value.
        unsure = (
            before if survey.unreadable_sidebars else {r.id for r in survey.rows if not r.healthy}
        )
        after |= {identifier: before[identifier] for identifier in unsure if identifier in before}
        if after != before:
            workspace.stores.save(Baseline(after))
