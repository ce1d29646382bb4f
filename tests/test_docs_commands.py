"""Runs the commands that the docs show. The README's output must be what they print."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ccs.claude.locations import System
from ccs.cli.parser import parse
from ccs.demo import tour
from ccs.demo.made_up import MadeUpHome
from journal.disk.real import real_disk
from tests.support.cli import CHECKOUT, Ccs

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]
README = PAGES[0].read_text(encoding="utf-8")
STORIES = dict(
    re.findall(r"^## ([^\n]+)\n(?:(?!^## ).)*?```console\n(.*?)```", README, re.M | re.S)
)
PROMPT = re.compile(r"^(\w*)\$ (.*)\n", re.M)


def made_up(folder):
    folder.mkdir()
    tour.build(real_disk(), str(folder), System.LINUX)
    return MadeUpHome(real_disk(), str(folder))


def switch_account(home):
    home.sign_in("personal")


def lose_rows(home):
    first, *others = sorted(Path(home.sidebar("work")).glob("local_*"))
    first.unlink()
    others[0].write_bytes(b"\xef\xbb\xbf" + others[0].read_bytes())


def break_a_thread(home):
    name, directory = "Fix the login redirect", home.project("notes")
    path = home.transcript_path(name, directory)
    later = home.turns(name, directory, ["And on mobile?"], 0.5, parentUuid="lost")
    home.write(path, Path(path).read_bytes() + later)


BEFOREHAND = {
    "After switching accounts": switch_account,
    "When sessions are missing": lose_rows,
    "When a session forgets its past": break_a_thread,
}


def play(title, script, folder):
    """The script with what each of its commands prints. `laptop$` is a second machine."""
    first, laptop = made_up(folder / "first"), MadeUpHome(real_disk(), str(folder / "laptop"))
    for home in first, laptop:
        Path(home.home, ".ccs-demo").touch()
        Path(home.home, "Sync", ".stfolder").mkdir(parents=True)
        home.project("notes"), home.project("shop")
    BEFOREHAND.get(title, id)(first)
    transcript = ""
    for machine, command in PROMPT.findall(script):
        home = laptop.home if machine == "laptop" else first.home
        program, *arguments = shlex.split(command)
        printed = ""
        if program == "mv":
            os.rename(*(path.replace("~", home) for path in arguments))
        else:
            if machine == "laptop":
                shutil.copytree(f"{first.home}/Sync", f"{home}/Sync", dirs_exist_ok=True)
            result = Ccs(home)(*arguments)
            printed = (result.out + result.err).replace(f" --home {home}", "").replace(home, "~")
        transcript += f"{machine}$ {command}\n{printed}"
    return transcript


def without_operation_ids(text):
    return re.sub(r"operation \w{8}", "operation", text)


if os.name == "posix" and os.uname().sysname == "Linux":  # the README shows Linux's paths

    @pytest.mark.parametrize("title", STORIES)
    def test_a_story_in_the_readme_prints_what_it_shows(title, tmp_path):
        played = play(title, STORIES[title], tmp_path.resolve())
        assert without_operation_ids(played) == without_operation_ids(STORIES[title])


def test_the_readme_has_its_stories():
    assert set(BEFOREHAND) < set(STORIES)


def shell_commands(page):
    blocks = re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    lines = (line for block in blocks for line in block.splitlines() if line.startswith("ccs "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("page", [*filter(shell_commands, PAGES)], ids=lambda page: page.name)
def test_the_commands_in_a_page_run_in_order(page, tmp_path):
    home = made_up(tmp_path.resolve() / "home")
    Path(home.home, "Sync").mkdir()
    for arguments in shell_commands(page):
        assert parse(arguments).command
        result = Ccs(home.home)(*arguments)
        assert result.code == 0, (arguments, result)
