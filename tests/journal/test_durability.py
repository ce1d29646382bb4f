"""What is durable when, and crashes at every step of each single effect."""

from unittest.mock import Mock

import pytest

from journal.effects.removal import Removal, remove_guarded
from journal.log import LOG_NAME
from journal.records import Group
from tests.journal.rig import LONG_AGO_NS, STAMP, Killed, Rig, kill, no_guard
from tests.journal.simulated import (
    HOME,
    after_power_loss,
    killed,
    moments_of,
    on_both_disks,
    once_before,
    refuse,
    simulated_rig,
)

both_ways = pytest.mark.parametrize("guard", [no_guard, refuse], ids=["forward", "back"])


@both_ways
@on_both_disks
def test_all_else_is_durable_when_a_record_is_written(able, guard):
    rig = simulated_rig(able)
    rig.write("old/empty/file", b"one\n")
    rig.write("late", b"one\n")
    effects = (*rig.every_effect(), rig.move("old/empty/file", "new/file"))
    group = Group("all", effects, vacate=(rig.path("old/empty"),))
    held_at_the_last_look = [rig.move("late", "later"), rig.append("later", 99, STAMP)]
    moments = moments_of(rig, lambda: rig.run(group, held_at_the_last_look, guard=guard))
    logged = [disk for step, path, disk in moments if step == "sync" and path.endswith(LOG_NAME)]
    assert {disk.unsynced for disk in logged} == {(0, 1)}
    assert after_power_loss(rig.disk).files() == rig.files()
    assert after_power_loss(rig.disk).journal.unfinished() == []


@both_ways
def test_a_row_never_durably_names_a_file_that_is_not_durably_there(guard):
    rig = simulated_rig()
    rig.write("a/text", b"one\n")
    rig.write("rows/row", b"a/text")
    effects = [rig.edit("rows/row", b"a/text", b"b/text"), rig.move("a/text", "b/text")]
    for _, _, disk in moments_of(rig, lambda: rig.run(effects, guard=guard)):
        for first_on_disk in "rows", "a", "b":
            twin = disk.after_kill()
            twin.sync([rig.path(first_on_disk)])
            files = after_power_loss(twin).files()
            assert files.get("rows/row", b"b/text").decode() in files


def test_private_names_outlast_the_files_that_are_taken_back():
    rig = simulated_rig()
    effects = rig.every_effect()
    moments = moments_of(rig, lambda: rig.run(effects, guard=refuse))
    disk = next(disk for step, path, disk in moments if step == "unlink" and path.endswith(".add"))
    assert "b/text" not in after_power_loss(disk).files()


def test_a_keeper_is_durable_before_the_file_goes():
    rig = simulated_rig()
    rig.write("a/file", b"only")
    rig.write("b/other", b"")
    rig.disk.create(rig.path("b/keeper"), [b"only"], 0o600)
    remove_guarded(
        rig.disk, [Removal(rig.path("a/file"), rig.path("a/aside"), (rig.path("b/keeper"),))]
    )
    rig.disk.sync([rig.path("a")])
    assert after_power_loss(rig.disk).files() == {"b/keeper": b"only", "b/other": b""}


def test_a_file_that_took_the_name_is_durable_before_the_one_aside_goes():
    rig = simulated_rig()
    rig.write("aside", b"only")
    rig.disk.create(rig.path("file"), [b"only, and more"], 0o600)
    remove_guarded(rig.disk, [Removal(rig.path("file"), rig.path("aside"))])
    rig.disk.sync([rig.root])
    assert after_power_loss(rig.disk).files() == {"file": b"only, and more"}


def test_a_log_that_was_just_named_can_be_made_durable():
    rig = simulated_rig()
    moments = moments_of(rig, lambda: rig.run([rig.edit("row", None, b"new")]))
    rigs = (Rig(disk, HOME) for _, _, disk in moments)
    first = next(again for again in rigs if again.journal.unfinished())
    first.journal.unfinished()[0].make_durable()
    assert [op.state for op in after_power_loss(first.disk).journal.unfinished()] == ["planned"]


def test_recovery_makes_what_it_found_durable_before_it_acts():
    rig = simulated_rig()
    rig.write("row", b"old")
    moments = moments_of(rig, lambda: rig.run([rig.edit("row", b"old", None)]))
    unfinished = [Rig(disk, HOME) for _, _, disk in moments if Rig(disk, HOME).journal.unfinished()]
    assert unfinished
    for again in unfinished:
        (log,) = again.journal.unfinished()
        with pytest.raises(Killed):
            again.journal.recover(log, no_guard, lambda *_: kill())
        assert again.disk.unsynced[0] == 0
        assert [op.entries for op in after_power_loss(again.disk).journal.operations()] == [
            log.entries
        ]


@pytest.mark.parametrize("next_up", ["staged", "published"])
def test_recovery_writes_the_last_record_again_but_never_the_plan(next_up):
    rig = simulated_rig()
    log = rig.killed_before(next_up, [rig.edit("row", None, b"new")])
    steps = {step for step, _, _ in moments_of(rig, log.make_durable)}
    assert steps == (set() if next_up == "staged" else {"write", "sync"})


CASES = {
    "move": (lambda rig: rig.move("a", "c"), {"b": b"on", "c": b"one\n"}),
    "copy": (lambda rig: rig.copy("a", "b", b"one\n", b"on"), {"a": b"one\n", "b": b"one\n"}),
    "edit": (lambda rig: rig.edit("b", b"on", b"new"), {"a": b"one\n", "b": b"new"}),
}


@both_ways
@on_both_disks
@pytest.mark.parametrize("kind", CASES)
def test_a_kill_at_any_step_ends_as_before_or_as_after(kind, able, guard):
    rig = simulated_rig(able)
    rig.write("a", b"one\n")
    rig.write("b", b"on")
    before, (effect, after) = rig.files(), CASES[kind]
    for _, path, disk in moments_of(rig, lambda: rig.run([effect(rig)], guard=guard)):
        if path.startswith(rig.root):
            again = Rig(disk, HOME)
            log = again.recover()
            assert (again.files(), log.kept) == (after if log.replayed.committed else before, [])


def test_a_move_by_copy_keeps_mode_and_mtime():
    rig = simulated_rig(able=False)
    rig.write("a", b"one\n", 0o640)
    rig.run([rig.move("a", "b")])
    assert (rig.stat("b").permissions, rig.stat("b").mtime_ns) == (0o640, LONG_AGO_NS)


def test_rows_with_equal_bytes_share_a_copy_and_get_their_planned_mtime():
    rig = simulated_rig()
    for name in "ab":
        rig.write(name, b"old")
    log = rig.run([rig.edit(name, b"old", b"new", mtime_ns=5) for name in "ab"])
    assert [rig.stat(name).mtime_ns for name in "ab"] == [5, 5]
    assert {node.mode & 0o777 for node in rig.disk.tree(log.folder).values()} == {0o600}


@pytest.mark.parametrize("kind", ["edit", "copy"])
def test_a_file_that_already_had_the_new_bytes_survives_a_rollback_without_swap(kind):
    rig = simulated_rig(False)
    rig.write("source", b"x")
    rig.write("row", b"x")
    effect = (
        rig.copy("source", "row", b"x", b"x") if kind == "copy" else rig.edit("row", b"x", b"x")
    )
    for *_, disk in moments_of(rig, lambda: rig.run([effect])):
        crashed = Rig(disk, HOME)
        if crashed.journal.unfinished():
            crashed.recover()
        assert crashed.files() == {"source": b"x", "row": b"x"}


def test_no_staged_copy_stays_when_another_program_takes_the_name_between_two_renames():
    rig = simulated_rig(False)
    rig.write("source", b"x")
    rig.write("row", b"x")
    moments = moments_of(rig, lambda: rig.run([rig.copy("source", "row", b"x", b"x")]))
    crashed = Rig(next(disk for *_, disk in moments if not disk.stat(rig.path("row"))), HOME)
    crashed.write("row", b"theirs")
    crashed.recover()
    assert crashed.files() == {"source": b"x", "row": b"theirs"}


def test_a_rows_staged_form_outlasts_a_file_that_is_taken_back_in_another_folder(sim):
    sim.write("a/text", b"one\n")
    sim.write("rows/row", b"old")
    once_before(sim, "rename", "rows/.row", kill)
    killed(sim, [sim.move("a/text", "b/text"), sim.edit("rows/row", b"old", b"new")])
    moments = moments_of(sim, sim.recover)
    disk = next(disk for step, path, disk in moments if step == "unlink" and path.endswith(".new"))
    assert "b/text" not in after_power_loss(disk).files()


def test_the_number_of_syncs_does_not_grow_with_the_number_of_rows():
    def syncs_for(count):
        rig, names = simulated_rig(), [f"folder{n}/row" for n in range(count)]
        for name in names:
            rig.write(name, b"old")
        rig.disk.sync = Mock(wraps=rig.disk.sync)
        rig.run([rig.edit(name, b"old", b"new") for name in names])
        return rig.disk.sync.call_count

    assert syncs_for(3) == syncs_for(1)
