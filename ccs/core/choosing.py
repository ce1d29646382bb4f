"""Turns what a person typed into sessions, rows or a sidebar."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ccs.claude import paths
from ccs.claude.desktop.rows import Row
from ccs.claude.desktop.sidebars import UUID, Sidebar
from ccs.claude.profile import Profile
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.messages import NO_SIDEBAR, SEE_LIST, Refusal, Words, count, quoted, refuse, short, suggest

_MOST_CANDIDATES = 15


def fold(text: str) -> str:
    """Normalise text to compare titles: case, spaces, and the quotes and "…" that ccs prints."""
    return " ".join(text.casefold().split()).strip("“”").removesuffix("…")


def _has_id(session: Session, prefix: str) -> bool:
    bare = prefix.removeprefix("local_").removesuffix(".jsonl").removesuffix(".json")
    ids = [session.id, (session.transcript_id or "").lower(), *(row.id for row in session.rows)]
    return bool(bare) and any(identifier.startswith(bare) for identifier in ids)


def matching(sessions: Iterable[Session], text: str) -> list[Session]:
    """The sessions with `text` in a title or at the start of an id. Refuses blank text."""
    folded = fold(text)
    if not folded:
        raise refuse("invalid", "The text to look for is blank.", "Give part of a title or an id.")
    return [s for s in sessions if s.has_title(folded) or _has_id(s, folded)]


def choose_session(sessions: Sequence[Session], text: str) -> Session:
    """The one session that `text` means, by id or title. Refuses if there is none or several."""
    folded = fold(text)
    if not folded:
        step = "Give an id or part of a title"
        raise refuse("invalid", "SESSION is blank.", step, among=candidates(sessions))
    found = matching(sessions, text)
    if not found:
        said = suggest("search", "TEXT") + " looks through what was said."
        raise refuse("not_found", f"No session matches {quoted(text)}.", SEE_LIST, said)
    # Eight characters are how ccs prints an id, so they outrank a title that quotes one.
    long_enough = len(folded) >= len(short("0" * 36))
    found = (
        [session for session in found if long_enough and session.id.startswith(folded)]
        or [session for session in found if long_enough and _has_id(session, folded)]
        or found
    )
    distinct = _latest_of_each(found)
    whole_title = [session for session in distinct if fold(session.title or "") == folded]
    if len(distinct) == 1 or len(whole_title) == 1:
        return (whole_title or distinct)[0]
    message = f"{quoted(text)} matches {len(distinct)} sessions."
    raise refuse("ambiguous", message, "Name one by its id", among=candidates(distinct))


def _latest_of_each(newest_first: list[Session]) -> list[Session]:
    """Drop the sessions that are a row's earlier transcripts, or older versions of the row."""
    earlier = {each for s in newest_first for row in s.rows for each in row.facts.lineage}
    seen_rows: set[str] = set()
    latest = []
    for session in newest_first:
        row_ids = {row.id for row in session.rows}
        if not row_ids & seen_rows and (session.rows or session.id not in earlier):
            latest.append(session)
        seen_rows |= row_ids
    return latest


def candidates(sessions: Sequence[Session]) -> list[str]:
    """The lines that list sessions in a refusal, with full ids where short ones collide."""
    uses = Counter(short(session.id) for session in sessions)
    lines = [
        session.label if uses[short(session.id)] == 1 else f"`{session.id}` {quoted(session.title)}"
        for session in sessions[:_MOST_CANDIDATES]
    ]
    more = len(sessions) - _MOST_CANDIDATES
    return [*lines, f"and {more} more"] if more > 0 else lines


def _alone(survey: Survey, rows: Iterable[Row]) -> list[Session]:
    """Each healthy row as a session of its own, known by the row's id."""
    sessions = []
    for row in rows:
        if row.healthy:
            copies = survey.projects.transcripts.get(row.facts.opens or "", [])
            sessions.append(Session(row.facts.opens, copies, [row]))
            sessions[-1].id = row.id
    return sorted(sessions, key=lambda session: -session.last_activity)


def choose_row(survey: Survey, rows: Sequence[Row], text: str) -> Row:
    """The one row, of a sidebar's `rows`, that `text` means. Refuses if none or several."""
    return choose_session(_alone(survey, rows), text).rows[0]


def matching_rows(survey: Survey, rows: Sequence[Row], text: str | None) -> Sequence[Row]:
    """The rows that `text` matches by title or id, or all for None. Refuses if none matches."""
    if text is None:
        return rows
    found = [session.rows[0] for session in matching(_alone(survey, rows), text)]
    if not found:
        raise refuse("not_found", f"No row matches {quoted(text)}.", SEE_LIST)
    return found


def describe_sidebar(survey: Survey, sidebar: Sidebar, *, path: bool = True) -> str:
    """Name a sidebar by its ids and email, and with `path` also by its row count and folder."""
    email = survey.email_of(sidebar.account)
    name = f"{sidebar.name} ({email})" if email else sidebar.name
    return f"{name}, {count(len(sidebar.rows), 'row')}, at {sidebar.path}" if path else name


def matching_sidebars(survey: Survey, text: str, among: Sequence[Sidebar]) -> list[Sidebar]:
    """The sidebars that `text` names: by whole email, else part of an id or email, else path."""
    wanted = text.strip().casefold()
    if not wanted:
        return []
    if printed := re.match(r"([0-9a-f-]+/[0-9a-f-]+)[ ,]", wanted):
        wanted = printed[1]
    account, slash, org = wanted.partition("/")
    by_id = [s for s in among if wanted in s.account or wanted in s.org]
    by_id += [s for s in among if slash and s.account.startswith(account) and s.org.startswith(org)]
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
    """The one sidebar that `text` means, trying `or_among` if none in use matches. Or refuses."""
    among = survey.sidebars
    found = matching_sidebars(survey, text, among) or matching_sidebars(survey, text, or_among)
    if len(found) == 1:
        return found[0]
    if not among:
        raise Refusal(NO_SIDEBAR)
    problem = f"matches {len(found)} sidebars" if found else "matches no sidebar"
    message: Words = f"{quoted(text) if text.strip() else 'A blank name'} {problem}."
    if "@" in text and not found and any(s.account not in survey.emails for s in among):
        message += " An email is known only once " + suggest("accounts") + " has seen it signed in."
    choices = [describe_sidebar(survey, sidebar) for sidebar in found or among]
    raise refuse("ambiguous" if found else "not_found", message, "Name one of these", among=choices)


def choose_source(survey: Survey, text: str) -> Sidebar:
    """Choose a sidebar to copy from, preferring one with rows. It may be one the app has left."""
    filled = [s for s in matching_sidebars(survey, text, survey.sidebars) if s.rows or s.unreadable]
    return filled[0] if len(filled) == 1 else choose_sidebar(survey, text, survey.all_sidebars)


def profile_named(profiles: Sequence[Profile], text: str) -> Profile | None:
    """The profile with this name, or else the one whose folder is called that."""
    wanted = text.strip().casefold()
    by_name = [each for each in profiles if each.name.casefold() == wanted]
    by_folder = [
        each
        for each in profiles
        if text.rstrip("/\\") in (each.folder, each.variable)
        or wanted.lstrip(".") == paths.last_name(each.folder).casefold().lstrip(".")
    ]
    return by_name[0] if by_name else by_folder[0] if len(by_folder) == 1 else None


def choose_profile(profiles: Sequence[Profile], text: str) -> Profile:
    """The profile that `text` means. Refuses if there is none."""
    if found := profile_named(profiles, text):
        return found
    step = "Add it with " + suggest("profiles add", "DIR") + ", or name one of these"
    names = list(dict.fromkeys(each.name for each in profiles))
    raise refuse("not_found", f"No profile is called {quoted(text)}.", step, among=names)
