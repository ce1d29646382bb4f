"""The demo's script: each job with its commands, and what must be true after each."""

import os
from collections.abc import Callable
from typing import NamedTuple

from ccs.claude.locations import System
from ccs.demo.made_up import made_up_id
from ccs.demo.scene import INDEX, LOGIN, MIGRATION, Desktop, Machine
from journal import Disk


class Step(NamedTuple):
    """One command of the demo, with the sentence that introduces it and how it must end."""

    story: str
    command: list[str]
    worked: Callable[[str], bool]  # is given the output, and may look at the files
    before: Callable[[], None] | None = None  # makes the story come true
    crash_at: str | None = None  # for a move: it is killed on its way to this phase
    exit_code: int = 0
    elsewhere: Machine | None = None


def build(disk: Disk, home: str, system: System) -> dict[str, list[Step]]:
    """Fill `home` with made-up accounts and sessions, and return the steps of each chapter."""
    here = Desktop(disk, home, system)
    return {
        "Find and resume": _find(),
        "Keep everything": _keep(here),
        "A renamed folder": _rename(here),
        "Another account": _account(here),
        "Another machine": _machine(here, Machine(disk, os.path.join(home, "laptop"), system)),
        "A lost or broken session": _repair(here),
        "A crash in the middle of a change": _crash(here),
    }


def _find() -> list[Step]:
    return [
        Step(
            "Which conversation was the one about the cookie?",
            ["search", "cookie"],
            lambda said: LOGIN in said and INDEX not in said,
        ),
        Step(
            "Carry it on. Without --print, this starts Claude Code there.",
            ["resume", "cookie", "--print"],
            lambda said: made_up_id(LOGIN) in said,
        ),
    ]


def _keep(here: Desktop) -> list[Step]:
    return [
        Step(
            "Back up every session, and each turn from now on. Without --apply, it only plans.",
            ["backup", "--auto", *here.consent, "--apply"],
            lambda _: here.has_hook(),
        ),
        Step(
            "Claude Code has deleted an idle session. Bring it back.",
            ["restore", "migration", "--apply"],
            lambda _: here.files(MIGRATION, "shop"),
            before=here.sweep,
        ),
    ]


def _rename(here: Desktop) -> list[Step]:
    old, new = here.code("shop"), here.code("tea-shop")
    return [
        Step(
            "You renamed shop to tea-shop, and its sessions are gone. Why?",
            ["doctor"],
            lambda said: "tea-shop" in said,
            before=here.rename_shop,
            exit_code=1,
        ),
        Step(
            "Bring them along.",
            ["move", "--project", old, new, "--apply"],
            lambda _: here.files(INDEX, "tea-shop") and here.files(MIGRATION, "tea-shop"),
        ),
    ]


def _account(here: Desktop) -> list[Step]:
    return [
        Step(
            "You switched account in the desktop app, and its sidebar is empty.",
            ["mirror", "--apply"],
            lambda _: all(here.lists(title, "personal") for title in (LOGIN, INDEX, MIGRATION)),
            before=here.switch_account,
        )
    ]


def _machine(here: Desktop, laptop: Machine) -> list[Step]:
    return [
        Step(
            "Put the sessions in a folder that your sync client carries.",
            ["share", "--dir", here.synced, "--machine", "desktop", *here.consent, "--apply"],
            lambda _: os.path.isdir(os.path.join(here.synced, "desktop")),
        ),
        Step(
            "The folder has reached the laptop.",
            ["share", "--dir", laptop.synced, "--machine", "laptop", *here.consent, "--apply"],
            lambda _: laptop.files(LOGIN, "notes") and laptop.files(INDEX, "tea-shop"),
            before=lambda: here.sync_to(laptop),
            elsewhere=laptop,
        ),
    ]


def _repair(here: Desktop) -> list[Step]:
    return [
        Step(
            "One session has dropped out of the sidebars, and another forgets its past.",
            ["repair", "--apply"],
            lambda said: here.lists(INDEX, "personal") and LOGIN in said,
            before=here.crash,
        )
    ]


def _crash(here: Desktop) -> list[Step]:
    move = ["move", "login", here.code("tea-shop"), "--apply"]
    return [
        Step(
            "Move a session from notes to tea-shop, and kill ccs halfway.",
            move,
            lambda _: not here.files(LOGIN, "notes"),
            crash_at="committed",
        ),
        Step(
            "It died before its commit, so recovery puts everything back.",
            ["recover", "--apply"],
            lambda _: here.files(LOGIN, "notes"),
        ),
        Step(
            "Again, and kill it after the commit.",
            move,
            lambda _: not here.files(LOGIN, "notes"),
            crash_at="stamped",
        ),
        Step(
            "This time recovery finishes the move.",
            ["recover", "--apply"],
            lambda _: here.files(LOGIN, "tea-shop"),
        ),
        Step(
            "And it can be taken back.",
            ["undo", "--apply"],
            lambda _: here.files(LOGIN, "notes"),
        ),
        Step("After all that, nothing is wrong.", ["doctor"], lambda said: "No problems" in said),
    ]
