"""The real CLI and ccs share a home, but not a pid namespace."""

import os
import time
from pathlib import Path

import pytest

from tests.support.cli import CHECKOUT, Ccs
from tests.support.namespaces import run_isolated
from tests.support.real_cli import CONTAINER, RealCli, why_unavailable

ELSEWHERE = "in a container or on another system"
WITHOUT_MACHINE_ID = ("sh", "-c", 'mount --bind /dev/null /etc/machine-id; "$@"', "sh")
# Another test's container may get a dead one's namespace number, but not such a pid as well.
WITH_A_HIGH_PID = ("sh", "-c", 'for _ in $(seq 300); do (:); done; "$@"; exit', "sh")
CONTAINERS = {
    "its own /proc": CONTAINER,
    "the outer /proc": ("unshare", "--pid", "--fork"),
    "no machine id": (*CONTAINER, *WITHOUT_MACHINE_ID),
}


@pytest.fixture
def claude(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    run_isolated(["true"])  # skips where there can be no container
    return RealCli(tmp_path / "home")


@pytest.fixture
def ccs(claude):
    return Ccs(str(claude.home))


@pytest.fixture
def places(tmp_path):
    old, new = tmp_path.resolve() / "old", tmp_path.resolve() / "new"
    old.mkdir()
    new.mkdir()
    return old, new


def sees_the_whole_machine():
    machine_id = Path("/etc/machine-id")
    outermost = os.readlink("/proc/self/ns/pid") == "pid:[4026531836]"
    return outermost and os.geteuid() == 0 and machine_id.exists() and machine_id.read_text() != ""


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_a_session_in_a_container_moves_only_after_it_exits(claude, ccs, places, container):
    old, new = places
    with claude.hold_open(old, inside=container) as session:
        session.say("first")
        claude.wait_until_idle(session)
        move = ("move", session.session_id, new)
        refused = ccs(*move, "--apply")
        assert refused.code == 1
        assert ELSEWHERE in refused.err and "when its process ends" in refused.err
        session.say("second")

    ccs.applied(*move)

    assert claude.ask(new, "third", "--continue").prompts == ["first", "second", "third"]


def test_ccs_in_a_container_leaves_a_session_outside_alone(claude, ccs, places):
    old, new = places
    with claude.hold_open(old) as session:
        session.say("first")
        claude.wait_until_idle(session)
        move = ccs.command("move", session.session_id, new, "--apply")
        refused = run_isolated(move, cwd=CHECKOUT)
        assert refused.returncode == 1 and ELSEWHERE in refused.stderr
        # From beside the CLI, the same record has a pid that means something.
        assert "(process " in ccs("move", session.session_id, new).err

    assert run_isolated(move, cwd=CHECKOUT).returncode == 0


def test_a_killed_container_does_not_block_for_ever(claude, ccs, places):
    old, new = places
    with claude.hold_open(old, inside=(*CONTAINER, *WITH_A_HIGH_PID)) as session:
        session.say("first")
        claude.wait_until_idle(session)
        session.kill()
    [record] = claude.home.glob(".claude/sessions/*.json")
    if not sees_the_whole_machine():
        os.utime(record, (0, time.time() - 15 * 86_400))

    ccs.applied("move", session.session_id, new)

    assert claude.ask(new, "second", "--continue").session_id == session.session_id
