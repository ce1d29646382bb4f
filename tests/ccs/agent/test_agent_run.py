"""What the agent's passes do, one at a time and as a real process."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import pytest

from ccs import api
from ccs.agent.loop import Watcher, keep_running
from ccs.agent.records import AgentLog, AgentRun
from ccs.claude.running.processes import ProcessListError
from ccs.core.background_log import LARGEST_LOG
from ccs.core.workspace import DEMO_MARK
from journal.disk.real import real_disk
from tests.support.cli import CHECKOUT, OWN_FOLDER, edit_row, fields_of, run_child, snapshot

ONCE = ("agent", "run", "--once", "--json")
# The real agent, which kills itself just before it would log the named phase.
DYING = """
import os, sys
from ccs.cli.main import main
from journal.log import Log

def append(log, record, append=Log.append):
    if record.phase == sys.argv[1]:
        os.kill(os.getpid(), 9)
    append(log, record)

Log.append = append
main(sys.argv[2:])
"""


def log_of(machine):
    path = Path(machine.home, OWN_FOLDER, "agent.log")
    return path.read_text("utf-8") if path.exists() else ""


def journal_of(ccs):
    return ccs("journal", "list", "--json").json


def eventually(condition):
    """The deadline only keeps a broken test from hanging. It is short of a pass by the clock."""
    deadline = time.monotonic() + 25
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def agent_process(ccs):
    process = subprocess.Popen(ccs.command("agent", "run"), cwd=CHECKOUT)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def die_before(ccs, phase):
    run_child([sys.executable, "-c", DYING, phase, "agent", "run", "--once", "--home", ccs.home])
    [operation] = journal_of(ccs)
    assert operation["state"] not in ("completed", "rolled_back")
    return operation["op_id"]


def test_a_running_agent_carries_new_rows_and_finds_new_accounts(ccs, machine, two):
    with agent_process(ccs) as process:
        eventually(lambda: ccs("agent", "status", "--json").json["last_run"])
        row = two.session("login")
        eventually((two.home / row.name).exists)
        third = Path(machine.sidebar("third"))
        cart = two.session("cart", third)
        eventually(lambda: (third / row.name).exists() and (two.work / cart.name).exists())
        second = ccs(*ONCE)
        assert second.code == 1 and "running already" in second.err
        if os.name != "nt":
            process.terminate()
            assert process.wait(25) == 0
            assert log_of(machine).endswith("Stopped.\n")
            assert {each["state"] for each in journal_of(ccs)} == {"completed"}


@pytest.mark.parametrize(
    ("phase", "becomes"), [("published", "rolled_back"), ("completed", "completed")]
)
def test_killed_halfway_and_restarted_it_recovers(ccs, machine, two, phase, becomes):
    row = two.session("login")
    op_id = die_before(ccs, phase)
    with agent_process(ccs):
        eventually(lambda: f"Recovered {op_id}" in log_of(machine))
    assert {each["op_id"]: each["state"] for each in journal_of(ccs)}[op_id] == becomes
    assert os.listdir(two.home) == [row.name]


def test_it_leaves_an_operation_alone_while_its_owner_has_the_lock(ccs, machine, two):
    two.session("login")
    die_before(ccs, "published")
    before = snapshot(machine.home), journal_of(ccs)
    with api.Workspace(machine.home).journal().locked():
        result = ccs(*ONCE)
    assert (result.code, result.json["result"]) == (1, "waiting")
    assert (snapshot(machine.home), journal_of(ccs)) == before


def test_an_idle_pass_leaves_no_trace_and_wakes_no_watcher(ccs, machine, two):
    two.session("login")
    assert ccs(*ONCE, "--update", "--deletions").json["result"] == "completed"
    before = snapshot(machine.home), journal_of(ccs), log_of(machine)
    watcher = Watcher(pytest.fail)
    watcher.follow([machine.data_dir])
    result = ccs(*ONCE, "--update", "--deletions")
    assert (result.code, result.json["result"]) == (0, "nothing_to_do")
    assert (snapshot(machine.home), journal_of(ccs), log_of(machine)) == before
    assert not watcher.changed()
    two.session("cart")
    eventually(watcher.changed)
    watcher.close()


def test_options_reach_the_mirror(ccs, two):
    row = two.session("login")
    ccs(*ONCE, "--update")
    edit_row(row, isArchived=True)
    assert ccs(*ONCE).json["result"] == "nothing_to_do"
    ccs(*ONCE, "--update")
    assert fields_of(two.home / row.name)["isArchived"] is True


def test_a_bare_undo_skips_the_agents_operations(ccs, two):
    mine = two.session("login")
    ccs.applied("mirror")
    agents = two.session("cart")
    [op_id] = ccs(*ONCE).json["op_ids"]
    ccs.applied("undo")
    assert os.listdir(two.home) == [agents.name] != [mine.name]
    ccs("agent", "install")
    assert "agent will mirror this again" in ccs("undo", "--id", op_id).out


def test_a_wait_and_a_hold_are_each_logged_once(ccs, machine, two):
    def unreadable(system):
        raise ProcessListError("hidden")

    two.session("login")
    two.session("cart").write_bytes(b"\0" * 9)
    assert [ccs(*ONCE).code for _ in range(2)] == [3, 3]
    row = two.session("menu")
    os.unlink(os.path.join(machine.home, DEMO_MARK))
    for _ in range(2):
        run = api.run_agent(lambda: api.Workspace(machine.home, processes=unreadable), once=True)
    assert run.result == "waiting" and not (two.home / row.name).exists()
    assert [log_of(machine).count(word) for word in ("Held back:", "Waiting:")] == [1, 1]


def test_a_pass_that_fails_is_logged_and_the_next_finds_a_new_data_folder(machine, two):
    row = two.session("login")
    aside = shutil.move(machine.data_dir, machine.data_dir + " aside")
    opened, heard = [], []

    def open_workspace():
        opened.append(None)
        if len(opened) == 2:
            shutil.move(aside, machine.data_dir)
            raise ValueError("surprise")
        return api.Workspace(machine.home)

    api.run_agent(open_workspace, stopped=lambda: len(opened) > 2, tell=heard.append)
    assert heard[0] == "Failed: ValueError: surprise" and heard[0] in log_of(machine)
    assert (two.home / row.name).exists()


def test_the_log_keeps_only_its_newest_lines(tmp_path):
    log = AgentLog(real_disk(), str(tmp_path))
    for batch in range(3):
        log.write([f"line {batch}.{number} " + "x" * 200 for number in range(1000)])
    data = (tmp_path / "agent.log").read_bytes()
    assert LARGEST_LOG / 2 < len(data) <= LARGEST_LOG
    assert data[:4].isdigit() and b"line 2.999 " in data and b"line 0." not in data


@pytest.mark.parametrize(
    ("result", "changing", "pauses"),
    [
        ("nothing_to_do", False, [30] * 6),
        ("completed", True, [1] * 6),
        ("waiting", False, [2, 4, 8, 16, 30, 30]),
        ("waiting", True, [1] * 6),
        ("failed", True, [2, 4, 8, 16, 30, 30]),
    ],
)
def test_the_pauses_between_passes_on_a_made_up_clock(result, changing, pauses):
    ticks, passes = [], []

    def one_pass():
        passes.append(len(ticks))
        return AgentRun(1, result, "why" if result in ("waiting", "failed") else None)

    def changed():
        ticks.append(None)
        return changing

    keep_running(one_pass, changed, lambda: len(passes) > 6, lambda: len(ticks))
    assert [later - earlier for earlier, later in pairwise(passes)] == pauses
