import os
from typing import NamedTuple

from ccs.claude.locations import System
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome
from journal import Disk

_PROJECTS = {
    "Fix the login redirect": "notes",
    "Speed up the search index": "shop",
    "Plan the database migration": "shop",
}
_SAID = (
    ("Signing in loops back to the login page.", "The cookie's SameSite flag drops it."),
    ("Indexing takes an hour. Why?", "It commits after every product. Batch them."),
    ("How do we add the column without downtime?", "Add it nullable, backfill, then constrain."),
)


class Step(NamedTuple):
    """One command of the demo, with the sentence that introduces it and how it should end."""

    story: str
    command: list[str]
    crash_at: str | None = None  # for a move: it is killed on its way to this phase
    exit_code: int = 0


def build(disk: Disk, home: str, system: System) -> list[Step]:
    """Fill `home` with made-up accounts and sessions, and return the demo's steps to run there."""
    made_up = MadeUpHome(disk, home, system)
    made_up.write(os.path.join(home, DEMO_MARK), b'{"format":1}\n')
    work = made_up.sidebar("work")
    made_up.sidebar("personal")
    made_up.sign_in("work")
    for hours, (title, project) in enumerate(_PROJECTS.items(), 1):
        directory = made_up.project(project)
        made_up.transcript(title, directory, _SAID[hours - 1], hours_ago=hours**3)
        made_up.row(work, title, directory, hours_ago=hours**3)
    move = ["move", "login", made_up.project("shop")]
    return [
        Step("The login session was started in notes, but belongs in shop.", ["list"]),
        Step("A command shows its plan first.", move),
        Step("Now for real, but its process is killed halfway.", [*move, "--apply"], "committed"),
        Step("The log has no commit, so recovery puts everything back.", ["recover", "--apply"]),
        Step("Again, and this time it is killed after the commit.", [*move, "--apply"], "stamped"),
        Step("So recovery finishes the move.", ["recover", "--apply"]),
        Step("The journal has the whole story.", ["journal", "show"]),
        Step("And any change can be taken back.", ["undo", "--apply"]),
        Step("There is a second account, and its sidebar is empty.", ["accounts"]),
        Step("One command brings the sessions across.", ["sync", "--apply"]),
        Step("And nothing is wrong.", ["doctor"]),
    ]
