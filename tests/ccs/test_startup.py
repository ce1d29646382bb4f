"""ccs's programs as whole processes: in a locale that is not UTF-8, and with an early Ctrl-C."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.ccs.library.backup.backup_support import LOGIN, Home
from tests.support.cli import CHECKOUT, Ccs, python_module, run_child

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0"}
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such locale")


def as_installed(entry_point):
    """What pip's script for an entry point does."""
    module, function = entry_point.split(":")
    code = f"import sys; from {module} import {function}; sys.exit({function}())"
    return [sys.executable, "-c", code]


PROGRAMS = {
    **{n: as_installed(e) for n, e in (PROJECT["scripts"] | PROJECT["gui-scripts"]).items()},
    "-m ccs": python_module("ccs"),
    "-m ccs.gui": python_module("ccs.gui"),
}


@pytest.fixture
def zoe(tmp_path):
    home = Home(tmp_path, "zoë")
    home.write(str(home.own / "settings.json"), b'{"machine":"zoe"}')
    home.cafe = home.project("café")
    home.begin("login", home.cafe, ["Crème brûlée?", "Oui."], hours_ago=24 * 20)
    home.row(home.sidebar("work"), "login", home.cafe)
    home.sidebar("personal"), home.sign_in("work")
    return home


@posix_only
@pytest.mark.parametrize(
    "arguments",
    [
        ["tidy", "--older-than", "1"],
        ["list", "--project", "{cafe}"],
        ["search", "BRÛLÉE"],
        ["show", "login", "--all"],
        ["export", "login"],
        ["resume", "login", "--print"],
        ["doctor"],
        ["backup"],
        ["mirror"],
        ["retitle", "--only", "login", "--title", "Thé"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_command_says_the_same_in_an_ascii_locale(zoe, arguments):
    arguments = [each.format(cafe=zoe.cafe) for each in arguments]
    expected = zoe.ccs(*arguments)
    assert expected.code == 0 and expected.out
    assert run_child(zoe.ccs.command(*arguments), **ASCII) == expected


@posix_only
def test_a_change_in_an_ascii_locale_spells_names_in_utf8(zoe):
    tea, original = zoe.project("thé"), zoe.path(directory=zoe.cafe).read_bytes()
    assert run_child(zoe.ccs.command("move", "login", tea, "--apply"), **ASCII).code == 0
    assert zoe.ccs("list", "--json").json[0]["cwd"] == tea
    assert zoe.path(directory=tea).read_bytes().startswith(original)
    assert run_child(zoe.ccs.command("undo", "--apply"), **ASCII).code == 0
    assert zoe.ccs("list", "--json").json[0]["cwd"] == zoe.cafe


@posix_only
@pytest.mark.parametrize("program", PROGRAMS)
def test_every_program_reads_its_arguments_as_utf8(program, tmp_path):
    absent = tmp_path / "café"
    result = run_child(
        [*PROGRAMS[program], "--home", absent, *["list"] * ("gui" not in program)], **ASCII
    )
    assert result.code == 1 and str(absent) in result.err


@posix_only
@pytest.mark.slow
def test_the_demo_runs_in_an_ascii_locale(tmp_path):
    tour = run_child(python_module("ccs", "demo", tmp_path / "café", "--json"), **ASCII)
    assert tour.code == 0, tour.err
    operations = Ccs(tour.json["home"])("journal", "list", "--json").json
    assert "rolled_back" in [each["state"] for each in operations]


@posix_only
def test_the_hook_passes_on_any_path_in_an_ascii_locale(tmp_path):
    # It starts `python -m ccs` outside the checkout, so this stands in for that.
    stand_in, seen = tmp_path / "ccs" / "__main__.py", tmp_path / "seen"
    stand_in.parent.mkdir(), stand_in.with_name("__init__.py").touch()
    os.mkfifo(seen)
    stand_in.write_text(f"import os; open({str(seen)!r}, 'wb').write(os.environb[b'CCS_HOME'])")
    packed = json.dumps([{"PYTHONPATH": str(tmp_path), "CCS_HOME": "/zoë"}, ["--home", "/zoë"]])
    hook, event = python_module("ccs.launchers.hook", packed), json.dumps({"session_id": LOGIN})

    subprocess.run(hook, input=event.encode(), cwd=CHECKOUT, env=os.environ | ASCII, check=True)

    assert seen.read_bytes() == "/zoë".encode()


INTERRUPTING = """
import signal, sys, time, weakref

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

def plainly(*_):
    signal.raise_signal(signal.SIGINT)

def in_a_class_body():  # Python 3.11 wraps this in a RuntimeError
    type("Owner", (), {"field": type("Field", (), {"__set_name__": plainly})()})

def in_a_callback():  # Python prints this, and carries on
    weakref.finalize(set(), plainly)
    for _ in range(3000):
        time.sleep(0.01)

def watch(name, *_):
    if name == "%s":
        del sys.meta_path[0]
        %s()

sys.meta_path.insert(0, type("Watch", (), {"find_spec": watch}))
"""


@pytest.mark.parametrize(
    ("program", "module", "how"),
    [
        *[(program, "argparse", "plainly") for program in PROGRAMS],
        ("ccs", "datetime", "plainly"),  # msgspec would go on without it, and crash
        ("ccs", "ccs.find.listing", "plainly"),
        ("ccs", "ccs.find.listing", "in_a_class_body"),
        ("ccs", "ccs.find.listing", "in_a_callback"),
    ],
)
def test_ctrl_c_during_start_up_gives_no_traceback(program, module, how, machine, tmp_path):
    Path(tmp_path, "sitecustomize.py").write_text(INTERRUPTING % (module, how))
    command = [*PROGRAMS[program], "list", "--home", machine.home]
    result = run_child(command, PYTHONPATH=str(tmp_path))
    assert (result.code, result.out) == (130, "") and "Traceback" not in result.err
