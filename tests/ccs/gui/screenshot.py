"""Draws the Sessions view on made-up sessions: `python -m tests.ccs.gui.screenshot FILE`."""

import argparse
import os
import tempfile
from functools import partial

from ccs import api
from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome
from journal.disk.real import real_disk

ACCOUNTS = ("work", "personal", "client", "school")
TOPICS = [
    ("Fix the login redirect that loops after a password reset", "shop"),
    ("Find out why the connection pool runs dry under load", "api"),
    ("Plan the migration from SQLite to Postgres, with a way back", "shop"),
    ("Speed up the search index", "notes"),
    ("Write release notes for version 2.4 from the merged pull requests", "website"),
    ("Add retries with backoff to the payment webhook", "api"),
    ("Replace the date picker with the browser's own", "shop"),
    ("Explain the flaky checkout test", "shop"),
]
SAID = [
    "Signing in loops back to `/login`. Why?",
    """The session **cookie** is `SameSite=Strict`, so the browser drops it on the way back.

```python
response.set_cookie("session", token, samesite="Lax", max_age=3600)  # was Strict
```

## What each value allows

| Value | Sent after a redirect | Sent by a form elsewhere |
|---|---|---|
| `Strict` | no | no |
| `Lax` | yes | no |

1. Change the cookie.
2. Sign in again:
   - from the reset mail
   - from [the shop](https://example.com/shop)

> Old cookies stay strict until they expire.""",
]


def make_up(home, accounts, sessions):
    """The projects are only named, so no path of this machine is shown."""
    machine = MadeUpHome(real_disk(), home, this_system())
    machine.write(os.path.join(home, DEMO_MARK), b'{"format":1}\n')
    sidebars = [machine.sidebar(name) for name in ACCOUNTS[:accounts]]
    for number in range(sessions):
        title, project = TOPICS[number % len(TOPICS)]
        name, folder, hours = f"s{number}", f"/home/sam/code/{project}", 1 + number * 9
        machine.transcript(name, folder, SAID if number == 0 else [title, "Done."], hours)
        for sidebar in sidebars[: accounts - number % 3 if accounts > 1 else 1]:
            machine.row(sidebar, name, folder, None, hours, title=title, isArchived=number == 5)
    for name in reversed(ACCOUNTS[:accounts]):
        machine.sign_in(name)
        api.accounts(api.Workspace(home))  # which remembers the address
    return machine


def settle(application, window):
    from ccs.gui.work import Lane

    while any(lane.pending for lane in window.findChildren(Lane)):
        application.processEvents()
    for _ in range(5):  # each layout asks for its parent's
        application.processEvents()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    file = os.path.abspath(parser.parse_args().file)
    with tempfile.TemporaryDirectory() as scratch:
        home = os.path.realpath(scratch)
        os.environ.clear()
        os.environ.update(HOME=home, LANG="C.UTF-8")
        make_up(home, accounts=3, sessions=48)

        from PySide6.QtWidgets import QApplication

        from ccs.gui.theme import follow_system
        from ccs.gui.window import Window

        application = QApplication(["ccs-gui", "-platform", "offscreen"])
        follow_system(application)
        window = Window(partial(api.Workspace, home))
        window.show()
        settle(application, window)
        window.sessions.table.selectRow(0)
        settle(application, window)
        window.grab().save(file)
        window.close()


if __name__ == "__main__":
    main()
