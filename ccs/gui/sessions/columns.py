"""The table's columns. One appears only if it has something to say on this machine."""

from datetime import date
from functools import partial

from ccs import api
from ccs.gui.table import Column
from ccs.gui.widgets import moment

BACKUP_ONLY = "Backup only"


def columns_for(overview: api.Overview) -> list[Column]:
    """The title first, with all the room that the others leave."""
    columns = [
        Column("Title", title_of, tip=title_of),
        Column("Folder", lambda s: name_of(s.cwd), 14, tip=lambda s: s.cwd or "", optional=True),
    ]
    if len(overview.profiles) > 1:
        columns.append(Column("Profile", lambda s: s.profile, 8, optional=True))
    if overview.sidebars or any(session.machine for session in overview.sessions):
        heading = "Listed in" if overview.sidebars else "Where"
        text, tip = partial(_where, overview), partial(whereabouts, overview)
        columns.append(Column(heading, text, 14, tip=lambda s: "\n".join(tip(s))))
    when = Column(
        "Last used", _day, 11, lambda s: s.last_activity, lambda s: moment(s.last_activity)
    )
    return [*columns, when]


def title_of(session: api.SessionSummary) -> str:
    """What the window calls a session."""
    return session.title or "Untitled"


def name_of(folder: str | None) -> str:
    """The last name in a path of any system."""
    return (folder or "").replace("\\", "/").rstrip("/").rpartition("/")[2]


def whereabouts(overview: api.Overview, session: api.SessionSummary) -> list[str]:
    """Sentences that name the accounts that list a session, and say if only the backup has it."""
    accounts: dict[str, list[str]] = {"Listed in": [], "Archived in": [], "Not listed in": []}
    for each in overview.sidebars:
        state = "Archived in" if each.name in session.archived_in else "Listed in"
        accounts[state if each.name in session.sidebars else "Not listed in"].append(each.label)
    said = [f"{state} {', '.join(names)}." for state, names in accounts.items() if names]
    return ["Only the backup has this conversation.", *said] if session.machine else said


def _where(overview: api.Overview, session: api.SessionSummary) -> str:
    total = len(overview.sidebars)
    if session.machine:
        return BACKUP_ONLY
    if not total:
        return "This machine"
    if session.archived:
        return "Archived"
    shown = set(session.sidebars).difference(session.archived_in)
    if not (number := sum(each.name in shown for each in overview.sidebars)):
        return "Not listed"
    if total == 1:
        return "Desktop app"
    return "All accounts" if number == total else f"{number} of {total} accounts"


def _day(session: api.SessionSummary) -> str:
    day, _, time = moment(session.last_activity).partition(" ")
    return f"Today {time}" if day == date.today().isoformat() else day
