"""Every command in the README runs as printed: in a shell, with a made-up home as HOME."""

import os
import re
import shutil
import subprocess
import sys
import venv

import pytest

from ccs.claude.locations import this_system
from ccs.demo.made_up import made_up_id
from ccs.demo.scene import INDEX, LOGIN, Desktop
from journal.disk.real import real_disk
from tests.support.cli import CHECKOUT, Ccs, snapshot
from tests.support.shells import REPORTER, python_program
from tests.test_docs import read
from tests.test_docs_commands import PROMPT, without_operation_ids

README = read("README.md")
FENCE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.M | re.S)
(STORY,) = (text for kind, text in FENCE.findall(README) if kind == "console")
NO_COMMANDS = {"--apply", "@kaitranntt/ccs", "doctor"}
PIPX, PIPX_WITH_QT, WINDOW = "pipx install .", "pipx install --force '.[gui]'", "ccs-gui"


def talk_of_pools(home):
    home.transcript("pool", home.project("shop"), ["Why does the connection pool run dry?", "Hm."])


def move_a_session(home):
    Ccs(home.home).applied("move", "login", home.code("shop"))


def crash_in_a_move(home):
    crash = [sys.executable, "-m", "ccs.demo.crash", home.home, "login", home.code("shop")]
    subprocess.run([*crash, "stamped"], cwd=CHECKOUT)


# Each with what has happened beforehand, and what it must then print.
READING = {
    "ccs": (id, "3 Claude Code sessions"),
    "claude-code-sessions": (id, "3 Claude Code sessions"),
    "ccs list": (id, LOGIN),
    "ccs resume pool connection": (talk_of_pools, f'["--resume", "{made_up_id("pool")}"]'),
}
# Each with what has happened beforehand, and what is true only once --apply is added.
CHANGING = {
    "ccs backup --auto": (id, Desktop.has_hook),
    "ccs move --project ~/code/shop ~/code/tea-shop": (
        Desktop.rename_shop,
        lambda home: home.files(INDEX, "tea-shop"),
    ),
    "ccs mirror": (Desktop.switch_account, lambda home: home.lists(LOGIN, "personal")),
    "ccs share --dir ~/Sync/ccs": (id, lambda home: os.path.isdir(home.synced)),
    "ccs repair": (Desktop.lose_row, lambda home: home.lists(INDEX, "work")),
    "ccs undo": (move_a_session, lambda home: home.files(LOGIN, "notes")),
    "ccs recover": (crash_in_a_move, lambda home: Ccs(home.home)("doctor").code == 0),
}


def test_no_command_in_the_readme_goes_untested():
    prose = FENCE.sub("", README)
    blocks = [text for _, text in FENCE.findall(README) if text != STORY]
    shown = {*re.findall(r"`([^`]+)`", prose), *"".join(blocks).splitlines()}
    shown |= set(re.findall(r"^ {4}(.*)", prose, re.M))
    endings = re.findall(r'from_readme "(.*)"', read(".ci/run"))
    run_by_ci = {
        re.search(rf"^python3 -m venv .* \.venv/bin/{e}$", README, re.M)[0] for e in endings
    }

    assert len(run_by_ci) == 2
    assert shown - NO_COMMANDS == {*READING, *CHANGING, *run_by_ci, PIPX, PIPX_WITH_QT, WINDOW}


def shell(command, environment, cwd):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(
        command, shell=True, env=environment, cwd=cwd, encoding="utf-8", **options
    )


@pytest.fixture
def home(tmp_path):
    return Desktop(real_disk(), str(tmp_path.resolve() / "home"), this_system())


@pytest.fixture
def typed(home, tmp_path):
    """Runs a line with nothing on PATH but this checkout's ccs, `mv`, and a stand-in `claude`."""
    programs = tmp_path / "bin"
    start = f"import sys; sys.path[0] = {str(CHECKOUT)!r}; from ccs.__main__ import script"
    for name in ("ccs", "claude-code-sessions"):
        python_program(programs, name, f"{start}; sys.exit(script())")
    python_program(programs, "claude", REPORTER)
    (programs / "mv").symlink_to(shutil.which("mv"))
    environment = {**os.environ, "HOME": home.home, "PATH": str(programs)}
    return lambda command: shell(command, environment, home.home)


@pytest.mark.parametrize("command", READING)
def test_a_command_that_only_reads(command, home, typed):
    beforehand, expected = READING[command]
    beforehand(home)

    done = typed(command)

    assert done.returncode == 0 and expected in done.stdout, done.stdout


@pytest.mark.parametrize("command", CHANGING)
def test_a_command_shows_its_plan_and_with_apply_does_its_job(command, home, typed):
    beforehand, is_done = CHANGING[command]
    beforehand(home)
    before = snapshot(home.home)

    planned = typed(command)

    assert planned.returncode == 0 and "--apply" in planned.stdout, planned.stdout
    assert snapshot(home.home) == before and not is_done(home)

    applied = typed(f"{command} --apply")

    assert applied.returncode == 0 and is_done(home), applied.stdout


def test_the_story_prints_what_it_shows(typed):
    played = "".join(
        f"$ {command}\n{typed(command).stdout}" for _, command in PROMPT.findall(STORY)
    )

    assert without_operation_ids(played) == without_operation_ids(STORY)


@pytest.mark.slow
def test_pipx_installs_both_names_and_then_the_window(home, tmp_path, installer_environment):
    clone, tools = tmp_path / "clone", tmp_path / "tools"
    shutil.copytree(CHECKOUT, clone, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    venv.create(tools, with_pip=True)
    path = os.pathsep.join([f"{home.home}/.local/bin", str(tools / "bin"), os.defpath])
    environment = installer_environment | {"HOME": home.home, "PATH": path}

    def succeeds(command, cwd):
        done = shell(command, environment, cwd)
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        return done.stdout

    succeeds("pip install pipx", tools)
    succeeds(PIPX, clone)
    for name in ("ccs", "claude-code-sessions"):
        assert "pipx" in succeeds(f"{name} --version", home.home)
        assert LOGIN in succeeds(f"{name} list", home.home)

    succeeds(PIPX_WITH_QT, clone)
    environment["QT_QPA_PLATFORM"] = "offscreen"
    with subprocess.Popen([WINDOW], env=environment, cwd=home.home) as window:
        try:
            with pytest.raises(subprocess.TimeoutExpired):  # without Qt it exits at once
                window.wait(5)
        finally:
            window.kill()
