"""A rollback takes back what the operation put there, and nothing of another program's."""

import pytest

from journal.disk.private_names import NEW, OLD, private_name
from tests.journal.rig import Rig, digest, kill
from tests.journal.simulated import (
    HOME,
    always_before,
    kept_names,
    killed,
    moments_of,
    simulated_rig,
)


@pytest.mark.parametrize("kind", ["edit", "move", "copy"])
def test_a_group_that_is_held_leaves_the_equal_file_that_took_its_target(sim, kind):
    sim.write("a", b"same")
    effect = {
        "edit": sim.edit("b", None, b"same"),
        "move": sim.move("a", "b"),
        "copy": sim.copy("a", "b", b"same"),
    }[kind]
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


@pytest.mark.parametrize("next_up", ["published", "committed"])
def test_an_equal_row_that_is_copied_in_after_a_rollback_was_killed_stays(sim, next_up):
    sim.killed_before(next_up, [sim.edit("row", None, b"new")])
    rigs = [Rig(disk, HOME) for *_, disk in moments_of(sim, sim.recover)]
    waiting = [rig for rig in rigs if rig.journal.unfinished() and not rig.stat("row")]
    assert waiting
    for rig in waiting:
        rig.write("row", b"new")
        assert (rig.recover().kept, rig.files()) == ([], {"row": b"new"})


@pytest.mark.parametrize("hidden", [True, False])
@pytest.mark.parametrize("more", [b"", b"two\n"])
def test_a_file_in_use_never_goes_back_to_a_private_name(sim, hidden, more):
    source = private_name("text", "0" * 8, NEW) if hidden else "elsewhere"
    sim.write(source, b"one\n")
    sim.killed_before("committed", [sim.move(source, "text")])
    if more:
        sim.add("text", more)
    kept = ["text"] if hidden and more else []
    assert kept_names(sim, sim.recover()) == kept
    assert sim.files() == dict.fromkeys([source, *kept], b"one\n" + more)


def test_a_restored_file_that_was_deleted_is_not_reported_as_kept(sim):
    source = private_name("text", "0" * 8, NEW)
    sim.write(source, b"one\n")
    sim.killed_before("committed", [sim.move(source, "text")])
    sim.disk.unlink(sim.path("text"))
    assert (sim.recover().kept, sim.files()) == ([], {source: b"one\n"})


def test_a_created_row_that_was_saved_since_stays_even_if_recovery_is_killed(sim):
    sim.killed_before("committed", [sim.edit("row", None, b"new")])
    sim.write("row", b"theirs")
    for *_, disk in moments_of(sim, sim.recover):
        again = Rig(disk, HOME)
        if again.journal.unfinished():
            assert kept_names(again, again.recover()) == ["row"]
        assert again.files() == {"row": b"theirs"}
