import os
from pathlib import Path

import pytest

from ccs.cli import demo
from ccs.demo.scene import Desktop
from tests.support.cli import Ccs, python_module, run_child, snapshot


@pytest.fixture
def quick(monkeypatch):
    """Only the steps that are killed get a process. Commands in the returned set do nothing."""
    in_a_process, idle = demo._python, set()

    def run(module, *arguments):
        if module != "ccs":
            return in_a_process(module, *arguments)
        *command, _, home = arguments
        if command[0] in idle:
            return 0, "Done."
        result = Ccs(home)(*command)
        return result.code, result.err + result.out

    monkeypatch.setattr(demo, "_python", run)
    return idle


def test_the_demo_does_each_job_crashes_and_leaves_a_home_to_play_on(ccs, quick, tmp_path):
    tour = ccs("demo", tmp_path / "demo", "--json")

    assert tour.code == 0, tour.err
    assert {tuple(step) for step in tour.json["steps"]} == {("command", "exit_code", "output")}
    play = Ccs(tour.json["home"])
    operations = play("journal", "list", "--json").json[::-1]
    assert [(each["op_type"], each["state"]) for each in operations[-3:]] == [
        ("move", "rolled_back"),
        ("move", "completed"),
        ("undo", "completed"),
    ]
    assert {each["op_type"] for each in operations} > {"backup", "restore", "mirror", "repair"}
    assert Path(play("list", "login", "--json").json[0]["cwd"]).name == "notes"
    assert play("show", "login", "--json").json["turn_count"] == 3
    assert len(Ccs(os.path.join(play.home, "laptop"))("list", "--json").json) == 3


@pytest.mark.parametrize("command", ["search", "resume", "backup", "restore", "move", "mirror"])
def test_the_demo_stops_at_a_step_that_only_says_it_worked(ccs, quick, tmp_path, command):
    quick.add(command)

    tour = ccs("demo", tmp_path / "demo")

    assert tour.code == 1 and f"`ccs {command} " in tour.err and "did not do as told" in tour.err


def test_the_demo_stops_if_the_story_is_not_true(ccs, quick, tmp_path, monkeypatch):
    monkeypatch.setattr(Desktop, "break_thread", lambda _: None)

    tour = ccs("demo", tmp_path / "demo")

    assert tour.code == 1 and "`ccs repair --apply` did not do as told" in tour.err


@pytest.mark.slow
def test_the_demo_minds_only_its_own_folder(tmp_path):
    """Even inside a clone that is synced, with no `claude` to be found."""
    clone = tmp_path / "Dropbox" / "it's a clone"
    (clone / ".git").mkdir(parents=True)
    (clone / ".git/HEAD").write_text("ref: refs/heads/other\n")
    (clone / ".git/config").write_text('[remote "origin"]\n\turl = https://example.com/a/b\n')
    own = {name: str(tmp_path / name) for name in ("HOME", "CLAUDE_CONFIG_DIR", "CCS_HOME")}

    tour = run_child(python_module("ccs", "demo", clone / "demo"), PATH="", **own)

    assert (tour.code, tour.err) == (0, "")
    assert tour.out.count("\n== ") == 6 and tour.out.count("(killed)") == 2
    assert os.listdir(tmp_path) == ["Dropbox"]
    assert sorted(os.listdir(clone)) == [".git", "demo"]


def test_the_demo_refuses_a_folder_in_use(ccs, machine, login):
    before = snapshot(machine.home)
    result = ccs("demo", machine.home)
    assert result.code == 1 and "new or empty" in result.err
    assert snapshot(machine.home) == before
