"""Rolling back a move or a copy whose source was deleted after the crash."""

import pytest

from journal.disk.private_names import NEW, private_name
from tests.journal.rig import LONG_AGO_NS, STAMP, Killed, Rig, kill
from tests.journal.simulated import (
    HOME,
    after_power_loss,
    kept_names,
    killed,
    moments_of,
    on_both_disks,
    once_before,
    refuse,
    simulated_rig,
)

DATA = b"one\ntwo\n"


@pytest.fixture
def sim(sim):
    sim.write("source", DATA)
    return sim


def recover_without_source(rig):
    rig.disk.unlink(rig.path("source"))
    return rig.recover()


def copy_of(rig, replaces=None):
    return rig.copy("source", "copy", DATA, replaces)


def staged_copy(log):
    return private_name("copy", log.op_id, NEW)


def test_a_moved_file_that_a_rollback_had_set_aside_goes_back_to_its_source(sim):
    once_before(sim, "unlink", ".moved", kill)
    killed(sim, [sim.move("source", "moved")], guard=refuse)
    recover_without_source(sim)
    assert sim.files() == {"source": DATA}


def test_an_empty_staged_file_does_not_pose_as_the_source():
    rig = simulated_rig(able=False)
    rig.write("source", DATA)
    once_before(rig, "write", ".moved", kill)
    killed(rig, [rig.move("source", "moved")])
    assert (recover_without_source(rig).kept, rig.files()) == ([], {})


def test_a_file_put_at_the_target_by_hand_is_not_taken_for_the_moved_one(sim):
    sim.killed_before("staged", [sim.move("source", "copy")])
    sim.write("copy", DATA)
    assert (recover_without_source(sim).kept, sim.files()) == ([], {"copy": DATA})


def test_a_last_copy_at_the_target_is_reported_since_an_earlier_recovery_may_have_put_it_there(sim):
    sim.killed_before("staged", [copy_of(sim)])
    sim.write("copy", DATA)
    found = sim.stat("copy")
    log = recover_without_source(sim)
    assert (kept_names(sim, log), sim.files()) == (["copy"], {"copy": DATA})
    assert sim.stat("copy") == found


@on_both_disks
def test_the_source_comes_back_whole_after_a_power_cut_at_any_step_of_recovery(able):
    rig = simulated_rig(able)
    rig.write("a/text", DATA)
    rig.killed_before("committed", [rig.move("a/text", "b/text")])
    rig.disk.unlink(rig.path("a/text"))
    for _, path, disk in moments_of(rig, rig.recover):
        if path.startswith(rig.root):
            names, files = disk.unsynced
            again = Rig(disk.after_power_loss([True] * names, [0] * files), HOME)
            again.recover()
            assert again.files() == {"a/text": DATA}
            assert again.stat("a/text").mtime_ns > LONG_AGO_NS


def test_the_source_is_durably_back_before_its_row_points_at_it(sim):
    sim.write("rows/row", b"source")
    effects = [sim.move("source", "b/moved"), sim.edit("rows/row", b"source", b"b/moved")]
    sim.killed_before("committed", effects)
    sim.disk.unlink(sim.path("source"))
    sim.disk.sync([sim.root])
    for *_, disk in moments_of(sim, sim.recover):
        disk.sync([sim.path("rows")])
        files = after_power_loss(disk).files()
        assert files.get("rows/row", b"b/moved").decode() in files


def test_a_file_on_its_way_back_goes_if_the_source_returns_first(sim):
    sim.killed_before("committed", [sim.move("source", "moved")])
    once_before(sim, "rename", ".source", kill)
    with pytest.raises(Killed):
        recover_without_source(sim)
    sim.write("source", DATA)
    assert (sim.recover().kept, sim.files()) == ([], {"source": DATA})


def test_the_last_copy_is_durable_before_its_record_is(sim):
    once_before(sim, "sync", ".copy", kill)
    killed(sim, [copy_of(sim), sim.edit("rows/record", None, b"new")])
    sim.disk.unlink(sim.path("source"))
    for *_, disk in moments_of(sim, sim.recover):
        disk.sync([sim.path("rows")])
        files = after_power_loss(disk).files()
        assert "rows/record" not in files or files.get("copy") == DATA
    assert after_power_loss(sim.disk).files() == {"copy": DATA, "rows/record": b"new"}


def test_the_last_copy_stays_private_if_another_program_has_changed_its_record(sim):
    sim.write("record", b"old")
    sim.killed_before("published", [copy_of(sim), sim.edit("record", b"old", b"new")])
    sim.write("record", b"theirs")
    log = recover_without_source(sim)
    assert sim.files() == {staged_copy(log): DATA, "record": b"theirs"}
    assert kept_names(sim, log) == [staged_copy(log)]


def test_the_last_copy_stays_private_if_its_record_was_never_staged(sim):
    once_before(sim, "write", ".record", kill)
    killed(sim, [copy_of(sim), sim.edit("record", None, b"new")])
    log = recover_without_source(sim)
    assert sim.files() == {staged_copy(log): DATA}


def test_the_last_copy_replaces_no_file_that_has_other_content(sim):
    sim.write("copy", b"other\n")
    sim.killed_before("aborting", [copy_of(sim, replaces=b"other\n")])
    log = recover_without_source(sim)
    assert sim.files() == {staged_copy(log): DATA, "copy": b"other\n"}


@pytest.mark.parametrize("next_up", ["published", "committed"])
@pytest.mark.parametrize("kind", ["move", "removal"])
def test_a_group_that_takes_a_name_away_goes_back_and_only_its_last_copy_is_kept(
    sim, kind, next_up
):
    sim.write("row", b"old")
    effect = sim.move("row", "moved") if kind == "move" else sim.edit("row", b"old", None)
    sim.killed_before(next_up, [copy_of(sim), effect])
    log = recover_without_source(sim)
    name = "copy" if next_up == "committed" else staged_copy(log)
    assert (sim.files(), kept_names(sim, log)) == ({name: DATA, "row": b"old"}, [name])


def test_keeping_the_last_copy_appends_to_no_other_file(sim):
    sim.write("text", b"one\n")
    sim.killed_before("published", [copy_of(sim), sim.append("text", 4, STAMP)])
    recover_without_source(sim)
    assert sim.files() == {"copy": DATA, "text": b"one\n"}


def test_an_equal_record_that_took_the_name_during_a_rollback_is_not_replaced(sim):
    once_before(sim, "unlink", ".copy", kill)
    killed(sim, [copy_of(sim), sim.edit("record", None, b"new")], guard=refuse)
    assert "record" not in sim.files()
    sim.write("record", b"new")
    theirs = sim.stat("record")
    recover_without_source(sim)
    assert (sim.files(), sim.stat("record")) == ({"copy": DATA, "record": b"new"}, theirs)
