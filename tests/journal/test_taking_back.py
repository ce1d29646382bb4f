"""A rollback takes back what the operation put there, and nothing of another program's."""

import pytest

from journal.private_names import OLD, private_name
from tests.journal.rig import digest, kill
from tests.journal.simulated import (
    always_before,
    kept_names,
    killed,
    moments_of,
    simulated_rig,
)


@pytest.mark.parametrize("kind", ["edit", "move"])
def test_a_group_that_is_held_leaves_the_equal_file_that_took_its_target(sim, kind):
    sim.write("a", b"same")
    effect = sim.move("a", "b") if kind == "move" else sim.edit("b", None, b"same")
    log = sim.run([effect], [], before={"published": lambda: sim.write("b", b"same")})
    assert (log.state, len(log.held)) == ("completed", 1)
    assert sim.files() == {"a": b"same", "b": b"same"}


def test_a_row_that_is_half_saved_is_not_taken_for_ours(sim):
    sim.killed_before("committed", [sim.edit("row", None, b"new")])
    sim.write("row", b"ne")
    assert (kept_names(sim, sim.recover()), sim.files()) == (["row"], {"row": b"ne"})


def test_a_row_that_was_saved_between_the_two_renames_of_a_swap_is_reported():
    rig = simulated_rig(able=False)
    rig.write("row", b"old")
    always_before(rig, "rename", "row", kill)
    killed(rig, [rig.edit("row", b"old", b"new")])
    rig.disk.before_step = None
    (log,) = rig.journal.unfinished()
    rig.disk.rename(rig.path("row"), private_name(rig.path("row"), log.op_id, OLD))
    rig.write("row", b"theirs")
    assert (kept_names(rig, rig.recover()), rig.files()) == (["row"], {"row": b"theirs"})


def test_a_row_that_was_made_again_after_its_removal_never_loses_its_name(sim):
    sim.write("row", b"old")
    sim.killed_before("committed", [sim.edit("row", b"old", None)])
    sim.write("row", b"theirs")
    rows = {disk.files().get(sim.path("row")) for *_, disk in moments_of(sim, sim.recover)}
    assert rows == {b"theirs"}


@pytest.mark.parametrize("next_up", ["published", "committed"])
@pytest.mark.parametrize("copy", [None, b"ne"], ids=["as in format 1", "half-written"])
def test_a_created_row_goes_once_the_journal_has_the_copy_that_it_lacked(sim, copy, next_up):
    path = sim.killed_before(next_up, [sim.edit("row", None, b"new")]).copy_path(digest(b"new"))
    sim.disk.unlink(path)
    if copy:
        sim.disk.create(path, [copy], 0o600)
    assert (sim.recover().kept, sim.files()) == ([], {})
    assert next_up == "published" or sim.disk.read(path) == b"new"


def test_a_folder_that_was_never_made_is_not_reported_as_missing(sim):
    sim.killed_before("staged", [sim.edit("new/row", None, b"new")])
    assert sim.recover().kept == []
