"""Runs the commands that the docs show. The output shown must be what they print."""

import os
import re
import shlex
from pathlib import Path

import pytest

from ccs.claude.locations import System
from ccs.cli.parsing import parse
from ccs.demo.scene import Desktop, Machine
from journal.disk.real import real_disk
from tests.support.cli import CHECKOUT, Ccs

PAGES = sorted((CHECKOUT / "docs").glob("*.md"))
DOCS = "".join(page.read_text(encoding="utf-8") for page in PAGES)
STORIES = dict(re.findall(r"^## ([^\n]+)\n(?:(?!^## ).)*?```console\n(.*?)```", DOCS, re.M | re.S))
PROMPT = re.compile(r"^(\w*)\$ (.*)\n", re.M)


def made_up(folder):
    return Desktop(real_disk(), str(folder), System.LINUX)


def lose_rows(home):
    first, *others = sorted(Path(home.sidebar("work")).glob("local_*"))
    first.unlink()
    others[0].write_bytes(b"\xef\xbb\xbf" + others[0].read_bytes())


BEFOREHAND = {
    "In one direction only": Desktop.switch_account,
    "When sessions are missing": lose_rows,
    "When a session forgets its past": Desktop.break_thread,
}


def play(title, script, folder):
    """The script with what each of its commands prints. `laptop$` is a second machine."""
    first = made_up(folder / "first")
    laptop = Machine(real_disk(), str(folder / "laptop"), System.LINUX)
    for home in first, laptop:
        Path(home.home, "Sync", ".stfolder").mkdir(parents=True)
        home.project("notes"), home.project("shop")
    BEFOREHAND.get(title, id)(first)
    transcript = ""
    for machine, command in PROMPT.findall(script):
        home = laptop.home if machine == "laptop" else first.home
        if machine == "laptop":
            first.sync_to(laptop)
        result = Ccs(home)(*shlex.split(command.removeprefix("ccs ")))
        printed = (result.out + result.err).replace(f" --home {home}", "").replace(home, "~")
        transcript += f"{machine}$ {command}\n{printed}"
    return transcript


def without_operation_ids(text):
    return re.sub(r"operation \w{8}", "operation", text)


if os.name == "posix" and os.uname().sysname == "Linux":  # the docs show Linux's paths

    @pytest.mark.parametrize("title", STORIES)
    def test_a_story_prints_what_it_shows(title, tmp_path):
        played = play(title, STORIES[title], tmp_path.resolve())
        assert without_operation_ids(played) == without_operation_ids(STORIES[title])


def test_every_story_is_played():
    assert set(BEFOREHAND) < set(STORIES) and len(STORIES) == DOCS.count("```console")


def shell_commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    lines = (line for block in blocks for line in block.splitlines() if line.startswith("ccs "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("page", [*filter(shell_commands, PAGES)], ids=lambda page: page.name)
def test_the_commands_in_a_page_run_in_order(page, tmp_path):
    home = made_up(tmp_path.resolve() / "home")
    for arguments in shell_commands(page):
        assert parse(arguments).command
        result = Ccs(home.home)(*arguments)
        assert result.code == 0, (arguments, result)
