"""Settles operations that were interrupted."""

from typing import Literal

from msgspec import Struct, field

from ccs.core.applying import add_result, guard_for
from ccs.core.guards import objection
from ccs.core.locking import damaged_log, exclusive
from ccs.core.outcomes import Outcome, changes_of
from ccs.core.plan import SIGNED_IN
from ccs.core.proposals import STALE, Proposal
from ccs.core.workspace import Workspace
from ccs.history.audit import choose_operation, require_in_reach
from ccs.messages import RECOVER, Problem, Refusal, option, refuse, suggest
from ccs.sidebars.mirror.baseline import refresh_baseline_after
from journal import COMPLETED, ROLLED_BACK, Journal, Log, Progress, UnreadableLog, quiet

Direction = Literal["forward", "back"]


class Verdict(Struct):
    """What one unfinished operation becomes, and why."""

    op_id: str
    summary: str
    state: str
    becomes: str
    why: str


class Recovery(Outcome):
    """The outcome of `recover`, with a verdict on each unfinished operation."""

    operations: list[Verdict] = field(default_factory=list)


def recover(
    workspace: Workspace,
    *,
    apply: bool = False,
    op_id: str | None = None,
    direction: Direction | None = None,
    abandon: bool = False,
    progress: Progress = quiet,
) -> Recovery:
    """Say what each unfinished operation will become; with `apply`, do it."""
    if abandon and op_id is None:
        message = option(abandon=True) + " needs the id of an operation."
        raise refuse("invalid", message, suggest("journal list") + " shows the operations.")
    journal = workspace.journal()
    if not apply or not workspace.disk.stat(journal.folder):
        chosen = _chosen(journal, op_id)
        recovery = _foresee(journal, chosen, direction, abandon)
        if not abandon and (problem := _objection(workspace, chosen)):
            recovery.refusal = workspace.wording.text(problem.words)
        return recovery
    with exclusive(journal):
        chosen = _chosen(journal, op_id)
        recovery = _foresee(journal, chosen, direction, abandon)
        if abandon and chosen:
            journal.abandon(chosen[0].op_id)
            recovery.result = "completed"
            return recovery
        if reason := _objection(workspace, chosen):
            raise Refusal(reason)
        for log in chosen:
            assert isinstance(log, Log)
            journal.recover(log, guard_for(workspace), progress)
            refresh_baseline_after(workspace, log)
            add_result(log, recovery)
    recovery.refusal = None  # a rollback is what was asked for
    return recovery


def _chosen(journal: Journal, op_id: str | None) -> list[Log | UnreadableLog]:
    operations = journal.operations() if op_id is None else [choose_operation(journal, op_id)]
    return [operation for operation in operations if not operation.finished]


def _objection(workspace: Workspace, chosen: list[Log | UnreadableLog]) -> Problem | None:
    guards = {guard for log in chosen if isinstance(log, Log) for guard in log.intent.guards}
    return objection(workspace, [guard for guard in guards if not guard.startswith(SIGNED_IN)])


def _foresee(
    journal: Journal, chosen: list[Log | UnreadableLog], direction: Direction | None, abandon: bool
) -> Recovery:
    verdicts = [_verdict(journal, operation, direction, abandon) for operation in chosen]
    logs = [log for log in chosen if isinstance(log, Log) and log.replayed.committed]
    changes = changes_of(g for log in logs if not abandon for g in log.active_groups.values())
    if not chosen:
        return Recovery("recover", "nothing_to_do")
    return Recovery("recover", "planned", chosen[0].op_id, changes, operations=verdicts)


def _verdict(
    journal: Journal, operation: Log | UnreadableLog, direction: Direction | None, abandon: bool
) -> Verdict:
    op_id = operation.op_id
    damage = operation.why if isinstance(operation, UnreadableLog) else journal.objection(operation)
    if damage and abandon:
        reason = f"it cannot be acted on ({damage}). Its log and files stay as they are"
        return Verdict(op_id, "A damaged log", operation.state, "abandoned", reason)
    if isinstance(operation, UnreadableLog):
        raise Refusal(damaged_log(op_id, operation.why))
    require_in_reach(journal, operation)
    if abandon:
        raise refuse("invalid", f"The log of {op_id} is sound.", "Settle it with " + RECOVER + ".")
    committed = operation.replayed.committed
    reason = f"its log has {'the' if committed else 'no'} commit"
    if direction and (direction == "forward") != committed:
        then = suggest("undo", apply=True) if committed else "the command again"
        message = f"Operation {op_id} cannot go {direction}: {reason}."
        raise refuse("invalid", message, "Run " + RECOVER + ", then " + then + ".")
    becomes = COMPLETED if committed else ROLLED_BACK
    return Verdict(op_id, operation.intent.summary, operation.state, becomes, reason)


def propose_recovery(workspace: Workspace) -> Proposal:
    """Preview recovery, as a proposal that refuses to apply if the verdicts have changed."""
    foreseen = recover(workspace)
    foreseen.summary = "Recover what was interrupted"
    foreseen.context = [
        f"{verdict.summary}: will be {verdict.becomes.replace('_', ' ')}, as {verdict.why}."
        for verdict in foreseen.operations
    ]

    def apply_shown(progress: Progress) -> Outcome:
        if recover(workspace).operations != foreseen.operations:
            raise refuse("stale", STALE)
        outcome = recover(workspace, apply=True, progress=progress)
        outcome.summary = foreseen.summary
        return outcome

    return Proposal(foreseen, apply_shown)
