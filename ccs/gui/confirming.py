"""Proposals for changes to ccs's own settings, which have no plan to show."""

from collections.abc import Callable, Sequence

from ccs import api

Progress = Callable[[str, int, int], None]


def confirmation(summary: str, meaning: str, save: Callable[[], Sequence[str]]) -> api.Proposal:
    """A proposal that calls `save` on Apply, and then shows the notes that it returns."""

    def apply(progress: Progress) -> api.Outcome:
        return api.Outcome("setting", "completed", summary=summary, notes=[*save()])

    return api.Proposal(
        api.Outcome("setting", "planned", summary=summary, context=[meaning]), apply
    )


def always_applied(
    proposal: api.Proposal, then: Callable[[], object] = lambda: None
) -> api.Proposal:
    """The proposal, for a change that counts even if no file changes. `then` follows a success."""
    if proposal.shown.result == "nothing_to_do":
        proposal.shown.result = "planned"

    def apply(progress: Progress) -> api.Outcome:
        outcome = proposal.apply(progress)
        if not outcome.refusal:
            then()
            outcome.result, outcome.summary = "completed", proposal.shown.summary
        return outcome

    return api.Proposal(proposal.shown, apply)
