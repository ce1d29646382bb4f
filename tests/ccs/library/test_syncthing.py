"""The real CLI on two computers, with real Syncthing carrying the library between them."""

import pytest

from tests.ccs.library.test_real_cli_share import (
    fork_and_resume_both,
    go_on_separately,
    go_there_and_back_twice,
    start_on_both,
    two_computers,
)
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
