"""The demo's two made-up machines: what befalls them, and what their files then say."""

import os
import shutil
from pathlib import Path

from ccs.claude.locations import System
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome, made_up_id
from ccs.library.clouds import cloud_of
from journal import Disk

LOGIN = "Fix the login redirect"
INDEX = "Speed up the search index"
MIGRATION = "Plan the database migration"
_PROJECTS = {LOGIN: "notes", INDEX: "shop", MIGRATION: "shop"}
_SAID = {
    LOGIN: ("Signing in loops back to the login page.", "The cookie's SameSite flag drops it."),
    INDEX: ("Indexing takes an hour. Why?", "It commits after every product. Batch them."),
    MIGRATION: (
        "How do we add the column without downtime?",
        "Add it nullable, backfill, then constrain.",
    ),
}


class Machine(MadeUpHome):
    """A made-up home that may change while the real desktop app is open."""

    def __init__(self, disk: Disk, home: str, system: System) -> None:
        super().__init__(disk, home, system)
        self.write(os.path.join(home, DEMO_MARK), b'{"format":1}\n')
        self.synced = os.path.join(home, "Sync", "ccs")
        # The demo's own folder may lie in one that is really synced.
        self.consent = ["--yes"] if cloud_of(disk, home, home) else []

    def project(self, name: str) -> str:
        """Make a project, as a repository of its own: the demo's folder may lie in a real one."""
        path = super().project(name)
        self.write(os.path.join(path, ".git", "HEAD"), b"ref: refs/heads/main\n")
        self.write(os.path.join(path, ".git", "config"), b"")
        return path

    def code(self, project: str) -> str:
        """A project's path, whether or not it exists."""
        return os.path.join(self.home, "code", project)

    def files(self, title: str, project: str) -> bool:
        """Whether the session is filed under this project, and nowhere else."""
        found = Path(self.config).glob(f"projects/*/{made_up_id(title)}.jsonl")
        return list(found) == [Path(self.transcript_path(title, self.code(project)))]

    def lists(self, title: str, account: str) -> bool:
        """Whether a row in this account's sidebar opens the session."""
        rows = Path(self.sidebar(account)).glob("local_*.json")
        return any(made_up_id(title).encode() in row.read_bytes() for row in rows)

    def has_hook(self) -> bool:
        """Whether Claude Code is set to run something after each turn."""
        settings = Path(self.config, "settings.json")
        return settings.exists() and b'"Stop"' in settings.read_bytes()


class Desktop(Machine):
    """Where the story begins: three sessions, in the first of two accounts."""

    def __init__(self, disk: Disk, home: str, system: System) -> None:
        super().__init__(disk, home, system)
        work = self.sidebar("work")
        self.sidebar("personal")
        self.sign_in("work")
        for hours, (title, project) in enumerate(_PROJECTS.items(), 1):
            directory = self.project(project)
            self.transcript(title, directory, _SAID[title], hours_ago=hours**3)
            self.row(work, title, directory, hours_ago=hours**3)
        os.makedirs(os.path.dirname(self.synced), exist_ok=True)

    def sweep(self) -> None:
        """Delete the oldest transcript, as Claude Code does in time."""
        os.unlink(self.transcript_path(MIGRATION, self.code("shop")))

    def rename_shop(self) -> None:
        """Rename a project's folder, which strands its sessions."""
        os.rename(self.code("shop"), self.code("tea-shop"))

    def switch_account(self) -> None:
        """Sign in to the account whose sidebar is empty."""
        self.sign_in("personal")

    def lose_row(self) -> None:
        """Take a session out of every sidebar, with no sign that it was deleted on purpose."""
        for account in ("work", "personal"):
            Path(self.row_path(self.sidebar(account), INDEX)).unlink(missing_ok=True)

    def break_thread(self) -> None:
        """Add a turn that follows a missing message, so that a resume would start there."""
        path = self.transcript_path(LOGIN, self.code("notes"))
        later = self.turns(LOGIN, self.code("notes"), ["And on mobile?"], 0.5, parentUuid="lost")
        self.write(path, Path(path).read_bytes() + later)

    def crash(self) -> None:
        """Do both kinds of damage."""
        self.lose_row()
        self.break_thread()

    def sync_to(self, other: Machine) -> None:
        """Give another machine the same projects, and do a sync client's work."""
        for project in os.listdir(os.path.join(self.home, "code")):
            other.project(project)
        shutil.copytree(self.synced, other.synced, dirs_exist_ok=True)
