"""Real processes, killed or held in mid-move."""

import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.core.workspace import DEMO_MARK
from tests.support.cli import CHECKOUT, python_module, run_child, snapshot
from tests.support.namespaces import run_isolated


@pytest.fixture
def crash(ccs, machine, login):
    def kill_on_the_way_to(phase):
        child = run_child(python_module("ccs.demo.crash", machine.home, "login", login.new, phase))
        assert child.code != 0 and not child.err
        [operation] = ccs("journal", "list", "--json").json
        return operation["op_id"]

    return kill_on_the_way_to


@pytest.mark.parametrize("phase", ["staged", "published", "committed"])
def test_a_kill_before_the_commit_rolls_back(ccs, machine, login, crash, phase):
    before = snapshot(machine.home)
    crash(phase)
    assert "cannot go forward" in ccs.refused("recover", "--forward")
    result = ccs("recover", "--back", "--apply", "--json")
    assert (result.code, result.json["result"]) == (0, "rolled_back")
    assert snapshot(machine.home) == before
    assert ccs("undo", "--list", "--json").json == []
    ccs.applied(*login.move)


@pytest.mark.parametrize("phase", ["retiring", "stamped", "completed"])
def test_a_kill_after_the_commit_completes(ccs, machine, login, crash, phase):
    op_id = crash(phase)
    assert "cannot go back" in ccs.refused("recover", "--back")
    assert ccs.applied("recover", "--forward")["op_id"] == op_id
    assert login.target.read_bytes() == login.original + login.stamp(login.new)
    assert login.row_directories == [login.new] * 2
    files = {Path(path) for path, file in snapshot(machine.home).items() if file.data}
    assert files == {login.target, *login.rows, Path(machine.home, DEMO_MARK)}
    ccs.applied("undo")
    assert login.row_directories == [login.old] * 2


def test_an_unfinished_operation_blocks_until_it_is_recovered(ccs, machine, login, crash):
    machine.transcript("other", login.old)
    other = ("move", "about other", login.new)
    op_id = crash("committed")
    crashed = snapshot(machine.home)
    assert "Will be rolled back, because its log has no commit" in ccs("recover").out
    assert f"{op_id} is unfinished" in ccs(*other).out
    assert snapshot(machine.home) == crashed
    for command in (other, login.move, ["undo"]):
        assert "ccs recover --apply" in ccs.refused(*command)
    assert "is sound" in ccs.refused("recover", "--resolve", op_id, "--abandon")
    assert ccs("recover", "--apply").code == 0
    ccs.applied(*other)


def test_a_damaged_log_blocks_until_it_is_abandoned(ccs, machine, login, crash):
    op_id = crash("staged")
    log = Path(machine.home, ".ccs-journal", "ops", op_id, "log.jsonl")
    log.write_bytes(log.read_bytes().replace(b"shop", b"shoe"))
    for command in (["recover"], login.move):
        [line] = ccs.refused(*command).splitlines()
        assert "checksum" in line and f"recover {op_id} --abandon" in line
    assert ccs("recover", "--abandon").code == 2
    before = snapshot(machine.home)
    ccs.applied("recover", "--resolve", op_id, "--abandon")
    assert snapshot(machine.home) == before
    ccs.applied(*login.move)


def test_nothing_to_recover(ccs):
    result = ccs("recover", "--apply", "--json")
    assert (result.code, result.json["result"]) == (0, "nothing_to_do")


def test_a_second_ccs_is_refused_while_the_first_is_at_work(ccs, machine, login):
    machine.transcript("other", login.old)
    rivals = []

    def meanwhile(phase, done, total):
        if phase == "committed":
            for command in (["move", "about other", login.new], login.move, ["recover"]):
                rivals.append(run_child(ccs.command(*command, "--apply")))

    workspace = api.Workspace(machine.home)
    first = api.apply(workspace, api.plan_move(workspace, "login", login.new), progress=meanwhile)
    assert [(rival.code, "Another ccs" in rival.err) for rival in rivals] == [(1, True)] * 3
    assert first.result == "completed" and len(ccs("journal", "list", "--json").json) == 1


if sys.platform == "linux":

    def test_recovery_waits_for_the_app(ccs, machine, crash):
        crash("committed")
        Path(machine.home, DEMO_MARK).unlink()
        before = snapshot(machine.home)
        command = ccs.command("recover", "--apply")
        done = run_isolated(command, beside="claude-desktop", cwd=CHECKOUT)
        assert done.returncode == 1 and "claude-desktop" in done.stderr
        assert snapshot(machine.home) == before
