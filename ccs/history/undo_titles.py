"""Reverses an appended title, by appending the earlier one."""

from ccs.claude.survey import Survey
from ccs.core import titles
from ccs.core.guards import hold_if_open
from ccs.core.plan import Plan, about_of
from ccs.messages import HoldBack
from journal import Group


def title_back(plan: Plan, survey: Survey, group: Group) -> None:
    """Add to `plan` what gives the group's transcript its title back. May raise HoldBack."""
    about = about_of(group)
    (before, after), identifier = about["titles"], str(about["session_id"]).lower()
    copies = survey.changeable.projects.transcripts.get(identifier, [])
    # It may have been moved since.
    for copy in [each for each in copies if each.path == group.effects[0].path] or copies:
        copy = titles.current(survey, copy)
        if copy.facts.title == before or plan.touches(copy.path):
            continue
        if copy.facts.title != after:
            raise HoldBack("conflict", "its title in Claude Code's picker has changed again since")
        hold_if_open(survey, identifier)
        titles.add_title(plan, survey, group.label, copy, before)
