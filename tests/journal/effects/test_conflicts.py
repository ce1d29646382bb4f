"""Another program acts between two steps. Its work is kept, and the log says what was left."""

import errno
import os
import sys

import pytest

from journal.disk.private_names import ASIDE, LINES, NEW, private_name
from journal.effects.evidence import holds
from journal.effects.removal import Removal, remove_guarded
from journal.records import Append, Group, Kept
from tests.journal.rig import LONG_AGO_NS, STAMP, digest, kill
from tests.journal.simulated import (
    failing,
    kept_names,
    killed,
    on_both_disks,
    once_before,
    refuse,
    simulated_rig,
)

CHANGED = "changed by another program"


def run_with_late_change(rig, effects, change):
    """The change comes after all is in place, and before the last look."""
    last = rig.edit("last/row", None, b"last")

    def arm():
        once_before(rig, "sync", "last", change)

    return rig.run([*effects, last], before={"published": arm})


@pytest.mark.parametrize(
    ("name", "data", "left"),
    [
        ("a", b"one\ntwo\n", {"a": b"one\ntwo\n"}),
        ("a", None, {"a": b"one\n"}),
        ("b", b"one\ntwo\n", {"a": b"one\n", "b": b"one\ntwo\n"}),
        ("b", b"on", {"a": b"one\n", "b": b"on"}),
        ("b", None, {"a": b"one\n"}),
    ],
)
def test_a_move_looks_at_both_sides_before_the_commit(sim, name, data, left):
    def change():
        sim.write(name, data) if data else sim.disk.unlink(sim.path(name))

    sim.write("a", b"one\n")
    log = run_with_late_change(sim, [sim.move("a", "b")], change)
    assert (log.state, sim.files()) == ("rolled_back", left)
    assert log.reason == f"{sim.path(name)} was {CHANGED}"


def test_a_row_saved_just_after_its_swap_stops_the_commit(sim):
    sim.write("row", b"old")
    effects = [sim.edit("row", b"old", b"new")]
    log = run_with_late_change(sim, effects, lambda: sim.write("row", b"theirs"))
    assert (log.state, sim.files()) == ("rolled_back", {"row": b"theirs"})


def test_a_source_that_grows_while_it_is_copied_is_never_published():
    rig = simulated_rig(able=False)
    rig.write("a", b"one\n")
    once_before(rig, "set_mtime", "", lambda: rig.add("a", b"two\n"))
    log = rig.run([rig.move("a", "b")])
    assert [entry.phase for entry in log.entries] == ["planned", "aborting", "rolled_back"]
    assert rig.files() == {"a": b"one\ntwo\n"}


def test_wrong_bytes_are_never_published(sim):
    sim.write("a", b"two\n")
    log = sim.run([sim.copy("a", "b", b"one\n")])
    assert [entry.phase for entry in log.entries] == ["planned", "aborting", "rolled_back"]


@on_both_disks
def test_a_source_that_is_gone_holds_the_move(able):
    rig = simulated_rig(able)
    rig.write("a", b"one\n")
    log = rig.run([rig.move("a", "b")], before={"staged": lambda: rig.disk.unlink(rig.path("a"))})
    assert (log.state, rig.files()) == ("rolled_back", {})


@pytest.mark.parametrize("theirs", [b"old", b"theirs", None])
@pytest.mark.parametrize("stop", ["rename", "swap"])
def test_a_row_that_was_never_swapped_holds_no_file_back(sim, stop, theirs):
    sim.write("a", b"one\n")
    sim.write("rows/row", b"old")
    effects = [sim.move("a", "b"), sim.edit("rows/row", b"old", b"new")]
    once_before(sim, stop, "rows", kill)
    killed(sim, effects)
    sim.write("rows/row", theirs) if theirs else sim.disk.unlink(sim.path("rows/row"))
    assert sim.recover().kept == []
    assert sim.files() == {"a": b"one\n"} | ({"rows/row": theirs} if theirs else {})


@pytest.mark.parametrize(("theirs", "stuck"), [(b"old", False), (None, False), (b"theirs", True)])
def test_a_repeated_rollback_judges_a_row_that_has_no_private_name_left(sim, theirs, stuck):
    sim.write("a", b"one\n")
    sim.write("row", b"old")
    once_before(sim, "rename", "b", kill)
    killed(sim, [sim.move("a", "b"), sim.edit("row", b"old", b"new")], guard=refuse)
    sim.write("row", theirs) if theirs else sim.disk.unlink(sim.path("row"))
    assert kept_names(sim, sim.recover()) == (["row", "b"] if stuck else [])
    assert ("b" in sim.files()) == stuck


def test_a_removed_row_that_was_made_again_is_reported(sim):
    sim.write("row", b"old")
    sim.killed_before("committed", [sim.edit("row", b"old", None)])
    sim.write("row", b"theirs")
    assert sim.recover().kept == [Kept(sim.path("row"), CHANGED)]
    assert sim.files() == {"row": b"theirs"}


def test_a_row_that_cannot_go_back_to_its_name_is_reported_where_it_is(sim):
    sim.write("row", b"old")
    log = sim.killed_before("committed", [sim.edit("row", b"old", b"new")])
    aside = private_name("row", log.op_id, ASIDE)
    sim.write(aside, b"first")
    sim.write("row", b"second")
    assert set(kept_names(sim, sim.recover())) == {aside}
    assert sim.files() == {aside: b"first", "row": b"second"}


def test_only_placed_files_are_reported_as_needed_by_a_row(sim):
    sim.write("a", b"one\n")
    sim.write("row", b"old")
    sim.killed_before("committed", [sim.move("a", "b"), sim.edit("row", b"old", b"new")])
    sim.write("row", b"theirs")
    sim.disk.unlink(sim.path("b"))
    assert kept_names(sim, sim.recover()) == ["row"]


@pytest.mark.parametrize("kind", ["move", "copy"])
def test_a_file_left_aside_is_cleared_although_its_row_is_stuck(sim, kind):
    sim.write("a", b"one\n")
    sim.write("row", b"old")
    placing = sim.move("a", "b") if kind == "move" else sim.copy("a", "b", b"one\n")
    log = sim.killed_before("committed", [placing, sim.edit("row", b"old", b"new")])
    sim.disk.rename(sim.path("b"), sim.path(private_name("b", log.op_id, ASIDE)))
    sim.write("row", b"theirs")
    sim.recover()
    assert sim.files() == {"a": b"one\n", "row": b"theirs"}


@pytest.mark.parametrize("role", [NEW, None])
def test_a_drop_whose_keeper_goes_after_the_commit_keeps_the_file(sim, role):
    name = private_name("a", "0123abcd", role) if role else "a"
    sim.write(name, b"one\n")
    sim.write("keeper", b"one\n")
    gone = {"completed": lambda: sim.disk.unlink(sim.path("keeper"))}
    log = sim.run([sim.drop(name, "keeper")], before=gone)
    assert log.kept == [Kept(sim.path(name), "no other file holds all of it")]
    assert sim.files() == {name: b"one\n"}


def test_a_move_stopped_between_link_and_unlink_is_taken_back(sim):
    sim.write("a", b"one\n")
    log = sim.killed_before("published", [sim.move("a", "b")])
    sim.disk.link(sim.path(private_name("b", log.op_id, NEW)), sim.path("b"))
    assert (sim.recover().kept, sim.files()) == ([], {"a": b"one\n"})


def test_a_changed_row_is_kept_for_that_reason(sim):
    sim.write("row", b"theirs")
    sim.write("copy", b"theirs, and more")
    removal = Removal(sim.path("row"), sim.path("aside"), (sim.path("copy"),), exactly=True)
    assert remove_guarded(sim.disk, [removal]) == [Kept(sim.path("row"), CHANGED)]


def test_a_file_under_a_private_name_is_not_its_own_keeper(sim):
    sim.write("aside", b"only")
    (kept,) = remove_guarded(sim.disk, [Removal(sim.path("aside"), sim.path("aside"))])
    assert (kept.path, sim.files()) == (sim.path("aside"), {"aside": b"only"})


def test_a_folder_is_not_held_by_a_file(sim):
    sim.write("folder/file", b"one\n")
    assert not holds(sim.disk, sim.path("folder/file"), sim.path("folder"))


@pytest.mark.parametrize("change", ["grown", "gone", "a folder", "read-only"])
def test_an_append_looks_at_its_file_before_the_commit(sim, change):
    sim.write("text", b"")
    effects = [sim.append("text", 0, STAMP)]
    sim.disk.unlink(sim.path("text"))
    if change == "a folder":
        sim.disk.make_folder(sim.path("text"))
    elif change != "gone":
        sim.write("text", *((b"one\n",) if change == "grown" else (b"", 0o444)))
    before = sim.files()
    assert (sim.run(effects).state, sim.files()) == ("rolled_back", before)


@pytest.mark.parametrize("harmed", ["text", LINES])
def test_an_append_that_lost_a_file_after_the_commit_says_so(sim, harmed):
    sim.write("text", b"one\n")
    log = sim.killed_before("stamped", [sim.append("text", 4, STAMP)])
    if harmed == LINES:
        sim.write(private_name("text", log.op_id, LINES), b"junk\n")
    else:
        sim.disk.unlink(sim.path("text"))
    junk = {private_name("text", log.op_id, LINES): b"junk\n"} if harmed == LINES else {}
    assert kept_names(sim, sim.recover()) == ["text", *junk]
    assert sim.files() == ({"text": b"one\n", **junk} if harmed == LINES else {})


@pytest.mark.parametrize(
    ("planned", "theirs", "between"), [(b"", b"", b""), (b"\n{", b"", b"\n"), (b"", b"sec", b"\n")]
)
def test_appended_lines_are_whole(sim, planned, theirs, between):
    sim.write("text", planned)
    sim.contents[digest(STAMP * 2)] = lambda: [STAMP, STAMP]
    effect = Append(sim.path("text"), len(planned), digest(STAMP * 2))
    sim.run([effect], before={"stamped": lambda: sim.add("text", theirs)})
    assert sim.files() == {"text": planned + theirs + between + STAMP * 2}
    assert sim.stat("text").mtime_ns > LONG_AGO_NS


def test_a_held_group_is_not_carried_out_by_recovery(sim):
    for name in "a", "b":
        sim.write(name, b"one\n")
    groups = [sim.append("a", 3, STAMP)], [sim.append("b", 4, STAMP)]
    sim.killed_before("stamped", *groups)
    assert sim.recover().kept == []
    assert sim.files() == {"a": b"one\n", "b": b"one\n" + STAMP}


if sys.platform != "win32":  # there, making a symlink takes a privilege

    @pytest.mark.parametrize("can_link", [True, False])
    def test_a_dangling_symlink_moves_as_itself_or_not_at_all(rig, can_link):
        os.symlink("nowhere", rig.path("a"))
        if not can_link:
            rig.disk.link = failing(errno.EXDEV)
        group = Group("link", (rig.move("a", "b"),))
        assert rig.journal.preflight([group]) == []
        log = rig.run(group)
        assert log.reason == ("" if can_link else os.strerror(errno.EXDEV))
        (name,) = rig.disk.names(rig.root)
        assert (name, os.readlink(rig.path(name))) == ("b" if can_link else "a", "nowhere")
