"""Turns what a person typed into sessions, or into rows of a sidebar."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ccs.claude import Row, Session, Survey
from ccs.core.plan import Plan
from ccs.messages import SEE_LIST, Problem, quoted, refuse, short

_MOST_CANDIDATES = 15


def fold(text: str) -> str:
    """As titles are compared. A title that ccs printed comes back with its quotes or cut short."""
    return " ".join(text.casefold().split()).strip("“”").removesuffix("…")


def has_id(session: Session, prefix: str) -> bool:
    bare = prefix.removeprefix("local_").removesuffix(".jsonl").removesuffix(".json")
    ids = [session.id, (session.transcript_id or "").lower(), *(row.id for row in session.rows)]
    return bool(bare) and any(identifier.startswith(bare) for identifier in ids)


def matching(sessions: Iterable[Session], text: str) -> list[Session]:
    folded = fold(text)
    if not folded:
        raise refuse("invalid", "The text to look for is blank.", "Give part of a title or an id.")
    return [s for s in sessions if s.has_title(folded) or has_id(s, folded)]


def choose_session(sessions: Sequence[Session], text: str) -> Session:
    folded = fold(text)
    if not folded:
        step = "Give an id or part of a title"
        raise refuse("invalid", "SESSION is blank.", step, among=candidates(sessions))
    found = matching(sessions, text)
    if not found:
        raise refuse("not_found", f"No session matches {quoted(text)}.", SEE_LIST)
    # Eight characters are how ccs prints an id, so they outrank a title that quotes one.
    long_enough = len(folded) >= len(short("0" * 36))
    found = (
        [session for session in found if long_enough and session.id.startswith(folded)]
        or [session for session in found if long_enough and has_id(session, folded)]
        or found
    )
    distinct = _latest_of_each(found)
    whole_title = [session for session in distinct if fold(session.title or "") == folded]
    if len(distinct) == 1 or len(whole_title) == 1:
        return (whole_title or distinct)[0]
    message = f"{quoted(text)} matches {len(distinct)} sessions."
    raise refuse("ambiguous", message, "Name one by its id", among=candidates(distinct))


def _latest_of_each(newest_first: list[Session]) -> list[Session]:
    """A row's earlier transcripts, and its versions in other sidebars, are not rivals."""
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
    """Among one sidebar's rows."""
    return choose_session(_alone(survey, rows), text).rows[0]


def matching_rows(survey: Survey, rows: Sequence[Row], text: str | None) -> Sequence[Row]:
    if text is None:
        return rows
    found = [session.rows[0] for session in matching(_alone(survey, rows), text)]
    if not found:
        raise refuse("not_found", f"No row matches {quoted(text)}.", SEE_LIST)
    return found


def sessions_by_id(plan: Plan, survey: Survey, ids: Sequence[str]) -> list[Session]:
    found = []
    for identifier in dict.fromkeys(each.lower().removeprefix("local_") for each in ids):
        if session := survey.session_by_id.get(identifier):
            found.append(session)
        else:
            problem = Problem("not_found", "this machine has no transcript or row of it")
            plan.hold(short(identifier), problem)
    return found
