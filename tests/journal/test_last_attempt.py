"""How recovery ends a committed operation when a step cannot be done."""

import errno

import pytest

from journal.engine import Stopped
from journal.records import Drop
from tests.journal.rig import AFTER, STAMP, kill
from tests.journal.simulated import (
    after_power_loss,
    always_before,
    failing,
    kept_names,
    killed,
    once_before,
)

broken = failing(errno.EIO)


def test_lines_that_may_not_be_stored_justify_no_removal(sim):
    sim.write("text", b"one\n")
    sim.write("other", b"one\ntwo\n")
    drop = Drop(sim.path("other"), sim.path("text"), once_appended=True)
    once_before(sim, "sync", "text", kill)
    killed(sim, [sim.append("text", 4, b"two\n"), drop])
    always_before(sim, "write_again", "text", broken)
    assert {"text", "other"} <= set(kept_names(sim, sim.recover()))
    assert sim.files()["other"] == b"one\ntwo\n"


def test_a_move_whose_stamp_fails_still_gives_up_its_old_name(sim):
    sim.write("a", b"one\n")
    sim.killed_before("stamped", [sim.move("a", "b"), sim.append("b", 4, STAMP)])
    always_before(sim, "write", "b", broken)
    assert (kept_names(sim, sim.recover()), sim.files()) == (["b"], {"b": b"one\n"})


def test_a_folder_that_cannot_be_synced_is_named_and_the_others_are_synced(sim):
    for name in "abc":
        sim.write(f"{name}/row", b"old")
    sim.killed_before("completed", [sim.edit(f"{name}/row", b"old", b"new") for name in "abc"])
    always_before(sim, "sync", "b", broken)
    assert kept_names(sim, sim.recover()) == ["b"]
    assert after_power_loss(sim.disk).files("c/") == {"c/row": b"new"}


def test_recovery_waits_for_a_file_that_windows_holds_open(sim):
    def held_open():
        error = PermissionError(errno.EACCES, "in use by another process")
        error.winerror = 32
        raise error

    sim.killed_before("completed", sim.every_effect())
    always_before(sim, "rename", "a/text", held_open)
    with pytest.raises(Stopped):
        sim.recover()
    sim.disk.before_step = None
    assert (sim.recover().kept, sim.files()) == ([], AFTER)


def test_a_folder_that_went_missing_after_the_commit_is_reported(sim):
    sim.write("drive/row", b"old")
    sim.killed_before("completed", [sim.edit("drive/row", b"old", b"new")])
    sim.disk.rename(sim.path("drive"), sim.path("unplugged"))
    assert kept_names(sim, sim.recover()) == ["drive"]
