"""For a caller that shows a plan, waits for a person, and must then apply that plan or none."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccs.core.applying import apply, preview
from ccs.core.outcomes import Outcome, change_of
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.messages import refuse
from journal import Copy, Edit, Effect, Pack, Progress

STALE = "The files have changed since this plan was shown. Nothing was changed. Plan it again."


class Proposal(NamedTuple):
    """A change to show to a person (`shown`), and the function that makes exactly that change."""

    shown: Outcome
    apply: Callable[[Progress], Outcome]  # raises Refusal unless `shown` still holds


def propose(workspace: Workspace, planner: Callable[[Workspace], Plan]) -> Proposal:
    """Plan and preview a change. Applying the proposal refuses if the plan has gone stale."""
    plan = planner(workspace)
    shown = preview(workspace, plan)

    def apply_shown(progress: Progress) -> Outcome:
        if _essence(planner(workspace)) != _essence(plan):
            raise refuse("stale", STALE)
        # The journal would leave out a group whose files have changed, and apply the rest.
        now = preview(workspace, plan)
        if (now.changes, now.held) != (shown.changes, shown.held):
            raise refuse("stale", STALE)
        return apply(workspace, plan, progress=progress)

    return Proposal(shown, apply_shown)


def _essence(plan: Plan) -> object:
    """The parts of a plan to compare: all but times and new bytes, which vary by the moment."""
    effects = ((group, effect) for group in plan.groups for effect in group.effects)
    described = ((change_of(group, effect), effect) for group, effect in effects)
    changes = [(c.subject, c.action, _target(e), c.source, _replaced(e)) for c, e in described]
    return plan.op_type, plan.undoes, changes, plan.held, plan.warnings, plan.guards


def _target(effect: Effect) -> object:
    """What an effect writes. A pack has a new name in every plan, so is known by its files."""
    return {part.source for part in effect.parts} if isinstance(effect, Pack) else effect.path


def _replaced(effect: Effect) -> str | None:
    if isinstance(effect, Edit):
        return effect.before
    return effect.replaces if isinstance(effect, Copy) else None


def propose_setting(
    summary: str, meaning: str, save: Callable[[], object], warnings: Sequence[str] = ()
) -> Proposal:
    """A `Proposal` for a change of settings, which needs no plan: applying it calls `save`."""

    def apply_shown(progress: Progress) -> Outcome:
        save()
        return Outcome("setting", "completed", summary=summary)

    shown = Outcome("setting", "planned", summary=summary, context=[meaning], warnings=[*warnings])
    return Proposal(shown, apply_shown)
