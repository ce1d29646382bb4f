"""Real Syncthing carries the library: for the real CLI, for a clone and for the last release."""

import subprocess

import pytest

from tests.ccs.library.share_support import Computer, merge, said, talk
from tests.ccs.library.test_real_cli_share import (
    fork_and_resume_both,
    go_on_separately,
    go_there_and_back_twice,
    start_on_both,
    two_computers,
)
from tests.releases.test_takeover import bare_environment, earlier_python  # noqa: F401
from tests.support.syncthing import SyncedFolders, why_unavailable

pytestmark = pytest.mark.slow


@pytest.fixture
def syncthing(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    return SyncedFolders(tmp_path / "syncthing")


@pytest.fixture
def computers(tmp_path, syncthing):
    return two_computers(tmp_path, *syncthing.folders)


def test_a_conversation_goes_there_and_back_twice(syncthing, computers):
    with syncthing.connected():
        go_there_and_back_twice(*computers, syncthing.wait_until_equal)

    assert not list(syncthing.folders[0].rglob("*sync-conflict*"))


def test_both_sides_go_on_while_disconnected_and_neither_loses_a_turn(syncthing, computers):
    desktop, laptop = computers
    with syncthing.connected():
        session_id = start_on_both(desktop, laptop, syncthing.wait_until_equal)

    go_on_separately(desktop, laptop)
    assert not syncthing.are_equal()
    with syncthing.connected():
        syncthing.wait_until_equal()

    assert not list(syncthing.folders[0].rglob("*sync-conflict*"))
    fork_and_resume_both(desktop, laptop, session_id)
    fork_and_resume_both(laptop, desktop, session_id)


@pytest.fixture
def last_release(earlier_python):  # noqa: F811
    def run(computer, *arguments):
        command = [earlier_python, "-I", "-m", "ccs", *arguments, "--home", computer.home]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)

    return run


@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
def test_a_merge_a_clone_and_the_last_release_share_one_folder(
    tmp_path, monkeypatch, syncthing, last_release, encrypted
):
    monkeypatch.setenv("CCS_PASSPHRASE", "made up")
    near, far = (folder.resolve() for folder in syncthing.folders)
    desk = Computer(tmp_path, "desk", library=near)
    laptop, old = (Computer(tmp_path, name, library=far) for name in ("laptop", "old"))
    desk.begin()
    desk.ccs.applied("backup", near, "--yes", *["--encrypt"] * encrypted)
    talk(desk, 3)
    with syncthing.connected():
        syncthing.wait_until_equal()
        twin = desk.clone(far)
        for computer in (twin, laptop):
            assert computer.ccs("backup", far, "--yes", "--apply").code == 0
        laptop.share()
        assert said(laptop.login) == said(desk.login)

        # The desk merges over the state that the twin goes on from, before it has heard of that.
        talk(desk, 6)
        syncthing.wait_until_equal()
    talk(twin, 1, "Twin")
    merge(desk)
    merge(desk, after_days=8)
    assert len(desk.packs()) == 1
    with syncthing.connected():
        syncthing.wait_until_equal()
        assert len(twin.packs()) == 2
        for computer in (desk, twin):
            assert "id is shared" in computer.share()["warnings"][0]
        for _ in range(2):  # a run takes one copy of a session, and the next the rest
            laptop.share("--fork", "login")
        arrived = sorted(map(said, laptop.login.parents[1].glob("*/*.jsonl")))
        assert arrived == sorted([said(desk.login), said(twin.login)])

        assert last_release(old, "library", "use", far, "--yes").returncode == 0
        told = last_release(old, "share", "--apply")
        assert "needs a newer ccs" in told.stdout and "Nothing to do" not in told.stdout
        assert told.returncode != 0
        old.begin("cart")
        last_release(old, "share", "--apply")
        syncthing.wait_until_equal()

    if encrypted:
        assert "old writes unencrypted copies" in desk.ccs("share", "--apply").out
        desk.ccs.applied("restore", "--all", "--from", near / "old")
    else:
        desk.share()
    assert said(desk.transcript_path("cart", desk.shop))[0] == "Tell me about cart"
    assert not list(near.rglob("*sync-conflict*"))
