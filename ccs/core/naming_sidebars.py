"""Turns what a person typed into one sidebar."""

import re
from collections.abc import Sequence

from ccs.claude import UUID, Sidebar, Survey
from ccs.messages import NO_SIDEBAR, Refusal, count, quoted, refuse, short


def describe_sidebar(survey: Survey, sidebar: Sidebar, *, path: bool = True) -> str:
    email = survey.emails.get(sidebar.account)
    name = f"{sidebar.name} ({email.address})" if email else sidebar.name
    return f"{name}, {count(len(sidebar.rows), 'row')}, at {sidebar.path}" if path else name


def matching_sidebars(survey: Survey, text: str, among: Sequence[Sidebar]) -> list[Sidebar]:
    wanted = text.strip().casefold()
    if not wanted:
        return []
    if printed := re.match(r"([0-9a-f-]+/[0-9a-f-]+)[ ,]", wanted):
        wanted = printed[1]
    account, slash, org = wanted.partition("/")
    by_id = [
        sidebar
        for sidebar in among
        if (sidebar.account.startswith(account) and sidebar.org.startswith(org) if slash else False)
        or wanted in sidebar.account
        or wanted in sidebar.org
    ]
    emails = {account: email.address.casefold() for account, email in survey.emails.items()}
    return (
        [sidebar for sidebar in among if emails.get(sidebar.account) == wanted]
        or [s for s in among if s in by_id or wanted in emails.get(s.account, "")]
        or [s for s in among if any(wanted in p for p in _spellings(survey, s.path))]
    )


def _spellings(survey: Survey, path: str) -> list[str]:
    """The path in full, and as ccs prints it."""
    forms = [path, path.replace(survey.locations.home, "~", 1)]
    return [p.casefold() for f in forms for p in (f, UUID.sub(lambda m: short(m[0]), f))]


def choose_sidebar(survey: Survey, text: str, or_among: Sequence[Sidebar] = ()) -> Sidebar:
    """`or_among` are tried only if none of the sidebars in use matches."""
    among = survey.sidebars
    found = matching_sidebars(survey, text, among) or matching_sidebars(survey, text, or_among)
    if len(found) == 1:
        return found[0]
    if not among:
        raise Refusal(NO_SIDEBAR)
    problem = f"matches {len(found)} sidebars" if found else "matches no sidebar"
    if "@" in text and not found and any(s.account not in survey.emails for s in among):
        problem += ". An email is known only if ccs has run while that account was signed in"
    message = f"{quoted(text) if text.strip() else 'A blank name'} {problem}."
    choices = [describe_sidebar(survey, sidebar) for sidebar in found or among]
    raise refuse("ambiguous" if found else "not_found", message, "Name one of these", among=choices)


def choose_source(survey: Survey, text: str) -> Sidebar:
    """A sidebar to copy from, which an empty one cannot be meant as. The app may have left it."""
    filled = [s for s in matching_sidebars(survey, text, survey.sidebars) if s.rows or s.unreadable]
    return filled[0] if len(filled) == 1 else choose_sidebar(survey, text, survey.all_sidebars)
