"""Names the accounts in a plan as Accounts does: by email where that is known, and with no path."""

import re

from msgspec import structs

from ccs import api

# A person's own words are matched first, so that they stay as they are.
_ACCOUNT = re.compile(
    r"“[^”]*”|(?<![^\s(])(?P<name>[0-9a-f]{8}/[0-9a-f]{8})(?: \(\S+@\S+\))?(?![\w/-])"
)


def by_email(workspace: api.Workspace, proposal: api.Proposal) -> api.Proposal:
    """The same proposal, with the accounts named so in its plan and in its outcome."""
    sidebars: list[api.SidebarSummary] | None = None  # read only if the plan names one

    def label(found: re.Match[str]) -> str:
        nonlocal sidebars
        if found["name"] and sidebars is None:
            sidebars = api.overview(workspace).sidebars
        labels = [each.label for each in sidebars or () if each.name == found["name"]]
        return labels[0] if len(labels) == 1 else found[0]

    def named(text: str) -> str:
        said = _ACCOUNT.sub(label, text)
        for each in sidebars or ():
            said = said.removesuffix(f", at {each.path}")
        return said

    def renamed(outcome: api.Outcome) -> api.Outcome:
        return structs.replace(
            outcome,
            summary=named(outcome.summary),
            context=list(map(named, outcome.context)),
            notes=list(map(named, outcome.notes)),
            warnings=list(map(named, outcome.warnings)),
            held=[api.Held(named(each.subject), named(each.why)) for each in outcome.held],
            changes=[
                structs.replace(each, detail=each.detail and named(each.detail))
                for each in outcome.changes
            ],
        )

    return api.Proposal(renamed(proposal.shown), lambda report: renamed(proposal.apply(report)))
