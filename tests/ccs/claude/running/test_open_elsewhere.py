"""A session that is open in a container, or on another system that shares the home."""

import json
import os
import socket
import sys
import time
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.locations import System
from ccs.claude.running import pid_domains
from ccs.claude.running.processes import Process
from ccs.core.guards import objection
from ccs.core.plan import IDLE, NO_CLI

DAY = 86_400
ELSEWHERE = "in a container or on another system"
OUTERMOST, INNER, SIBLING = "pid:[4026531836]", "pid:[4026532001]", "pid:[4026532002]"
ANOTHER_MACHINE = "linux:another:pid:[7]"
UNUSED_PID = 99_999_999


def leave_record(machine, session, domain, pid=UNUSED_PID, days_ago=0):
    path, written = Path(machine.config, "sessions", f"{pid}.json"), time.time() - days_ago * DAY
    fields = {"sessionId": session, "startedAt": written * 1000, "pidDomain": domain}
    path.write_text(json.dumps(fields))
    os.utime(path, (written, written))
    return path


def way_out(record, seconds=14 * DAY):
    end = time.strftime("%Y-%m-%d at %H:%M", time.localtime(record.stat().st_mtime + seconds))
    return f"{record.name}, which otherwise stops counting on {end}."


def refusal(machine, guard, system=System.LINUX, processes=()):
    workspace = api.Workspace(machine.home, system=system, processes=lambda _: processes)
    problem = objection(workspace, [guard])
    return problem and str(problem)


@pytest.mark.parametrize("pid", [UNUSED_PID, os.getpid()], ids=["no such pid here", "a namesake"])
def test_the_refusal_gives_a_way_out_and_no_pid(ccs, machine, login, pid):
    record = leave_record(machine, login.id, ANOTHER_MACHINE, pid, days_ago=13)

    message = ccs.refused(*login.move, "--force")

    assert ELSEWHERE in message and way_out(record) in message and "process" not in message
    record.unlink()
    ccs.applied(*login.move)


@pytest.mark.parametrize("pid", [UNUSED_PID, 1], ids=["no such pid here", "a namesake"])
def test_after_two_weeks_the_record_is_stale(ccs, machine, login, pid):
    leave_record(machine, login.id, ANOTHER_MACHINE, pid, days_ago=14.01)
    ccs.applied(*login.move)
    assert login.target.exists()


def test_it_blocks_only_its_own_session(ccs, machine, login):
    leave_record(machine, "another-session", ANOTHER_MACHINE)
    ccs.applied(*login.move)
    assert login.target.exists()


def test_the_guards_say_the_same_of_a_session_that_opens_after_the_plan(machine, login):
    record = leave_record(machine, login.id, ANOTHER_MACHINE)
    for guard in (IDLE + login.id, NO_CLI):
        message = refusal(machine, guard)
        assert ELSEWHERE in message and way_out(record) in message and "process" not in message


def test_the_settings_wait_and_each_record_is_named(ccs, machine, login):
    settings = Path(machine.home, ".claude.json")
    settings.write_text(json.dumps({"projects": {login.old: {}}}))
    records = [leave_record(machine, "other", ANOTHER_MACHINE, pid) for pid in (7, 8)]

    [held] = ccs("move", "--project", login.old, login.new, "--apply", "--json").json["held"]

    assert ELSEWHERE in held["why"] and all(way_out(each) in held["why"] for each in records)
    assert list(json.loads(settings.read_text())["projects"]) == [login.old]


def test_a_record_that_is_being_rewritten_may_be_of_any_session(ccs, machine, login):
    record = leave_record(machine, login.id, ANOTHER_MACHINE)
    record.write_bytes(b"")
    assert way_out(record, 600) in ccs.refused(*login.move)
    os.utime(record, (0, time.time() - 601))
    ccs.applied(*login.move)


def test_a_foreign_record_that_names_no_session_may_be_of_any(ccs, machine, login):
    record = leave_record(machine, None, ANOTHER_MACHINE, days_ago=3)
    assert way_out(record) in ccs.refused(*login.move)


THIS_WINDOWS = f"win32:{socket.gethostname().upper()}"


@pytest.mark.parametrize(
    ("system", "domain", "is_ours"),
    [
        (System.MACOS, "darwin", True),
        (System.MACOS, f"linux::{INNER}", False),
        (System.WINDOWS, THIS_WINDOWS, True),
        (System.WINDOWS, "win32:another-machine", False),
        (System.WINDOWS, f"linux:wsl:{INNER}", False),
        (System.WSL, THIS_WINDOWS, False),
        (System.LINUX, "darwin", False),
        (System.LINUX, {"a future": "format"}, False),
    ],
)
def test_only_a_systems_own_pids_are_looked_up(machine, login, system, domain, is_ours):
    leave_record(machine, login.id, domain, 70)
    namesake = Process(70, "claude", None, True, None)

    assert (refusal(machine, NO_CLI, system) is None) == is_ours
    assert ("process 70" in refusal(machine, NO_CLI, system, [namesake])) == is_ours


class Kernel:
    """A made-up /proc, seen from the outermost namespace of the machine "ours"."""

    def __init__(self, root):
        self.proc, self.machine_id = root / "proc", root / "machine-id"
        self.processes = []
        self.machine_id.write_text("ours\n")
        self.run(1, OUTERMOST)
        self.run(os.getpid(), OUTERMOST)
        (self.proc / "self").symlink_to(str(os.getpid()))

    def run(self, pid, namespace, inner_pid="", started=None):
        folder = self.proc / str(pid)
        (folder / "ns").mkdir(parents=True, exist_ok=True)
        (folder / "ns/pid").unlink(missing_ok=True)
        (folder / "ns/pid").symlink_to(namespace)
        (folder / "status").write_text(f"Name:\tnode\nNSpid:\t{pid}\t{inner_pid}\n")
        self.processes.append(Process(pid, "node", None, True, started))


if sys.platform != "win32":

    @pytest.fixture
    def kernel(tmp_path, monkeypatch):
        kernel = Kernel(tmp_path)
        monkeypatch.setattr(pid_domains, "PROC", str(kernel.proc))
        monkeypatch.setattr(pid_domains, "MACHINE_ID", str(kernel.machine_id))
        return kernel

    @pytest.fixture
    def verdict(machine, kernel):
        def on(domain, days_ago=1):
            leave_record(machine, "session", domain, 7, days_ago)
            return refusal(machine, IDLE + "session", processes=kernel.processes)

        return on

    @pytest.mark.parametrize("machine_id", ["ours", ""])
    def test_a_record_of_our_own_namespace_goes_by_its_pid(kernel, verdict, machine_id):
        if not machine_id:
            kernel.machine_id.unlink()
        assert verdict(f"linux:{machine_id}:{OUTERMOST}") is None
        kernel.run(7, OUTERMOST)
        assert "(process 7)" in verdict(f"linux:{machine_id}:{OUTERMOST}")

    @pytest.mark.parametrize("machine_id", ["ours", "the-images", ""])
    def test_a_cli_that_is_seen_in_its_container_never_goes_stale(kernel, verdict, machine_id):
        kernel.run(UNUSED_PID, INNER, 7)
        assert "when its process ends" in verdict(f"linux:{machine_id}:{INNER}", days_ago=100)

    def test_a_killed_container_of_this_machine_is_stale_at_once(kernel, verdict):
        kernel.run(7, OUTERMOST)
        kernel.run(UNUSED_PID, SIBLING, 7)
        kernel.run(UNUSED_PID + 1, INNER, 8)
        assert verdict(f"linux:ours:{INNER}") is None

    def test_a_later_container_may_get_the_same_namespace_and_pid(kernel, verdict):
        kernel.run(UNUSED_PID, INNER, 7, started=time.time())
        assert verdict(f"linux:ours:{INNER}") is None

    def test_two_missing_machine_ids_do_not_make_one_machine(kernel, verdict):
        kernel.machine_id.unlink()
        assert "stops counting on" in verdict(f"linux::{INNER}")

    def test_from_a_container_the_outside_cannot_be_checked(kernel, verdict):
        kernel.run(os.getpid(), INNER)
        assert "stops counting on" in verdict(f"linux:ours:{OUTERMOST}")

    def test_a_proc_that_hides_other_users_proves_nothing(kernel, verdict):
        (kernel.proc / "1").rename(kernel.proc / "hidden")
        assert "stops counting on" in verdict(f"linux:ours:{INNER}")

    def test_a_namesake_whose_namespace_cannot_be_read_may_be_the_cli(kernel, verdict):
        kernel.run(UNUSED_PID, SIBLING, 7)
        link = kernel.proc / str(UNUSED_PID) / "ns/pid"
        link.unlink()
        link.touch()
        assert "stops counting on" in verdict(f"linux:ours:{INNER}")

    def test_a_sandbox_with_the_outer_proc_finds_its_own_cli(kernel, verdict):
        kernel.run(UNUSED_PID, INNER, 7)
        kernel.run(UNUSED_PID + 1, INNER, os.getpid())
        (kernel.proc / "self").unlink()
        (kernel.proc / "self").symlink_to(str(UNUSED_PID + 1))
        assert "when its process ends" in verdict(f"linux:ours:{INNER}")
