import os
import sys

import pytest

from journal.effects.steps import Conflict
from journal.records import Group
from tests.journal.rig import AFTER, BEFORE, LONG_AGO_NS, digest

LINES = b"first\nsecond\n"


def refuse(guards):
    raise Conflict(f"{guards[0]} no longer holds")


def test_every_effect_leaves_its_result_and_no_private_name(rig):
    group = Group("all", tuple(rig.every_effect()))
    assert rig.journal.preflight([group]) == []
    log = rig.run(group)
    assert (log.state, log.kept, log.held, rig.files()) == ("completed", [], [], AFTER)


def test_a_guard_that_fails_at_the_commit_takes_everything_back(rig):
    log = rig.run(rig.every_effect(), guard=refuse, guards=("quiet",))
    assert (log.state, log.reason, log.kept) == ("rolled_back", "quiet no longer holds", [])
    assert rig.files() == BEFORE
    assert rig.stat("b") is None
    assert {rig.stat(name).mtime_ns for name in BEFORE} == {LONG_AGO_NS}


@pytest.mark.parametrize("phase", ["staged", "published", "committed"])
def test_recovery_goes_back_before_the_commit(rig, phase):
    rig.killed_before(phase, rig.every_effect())
    assert (rig.recover().state, rig.files()) == ("rolled_back", BEFORE)


@pytest.mark.parametrize("phase", ["retiring", "stamped", "completed"])
def test_recovery_goes_forward_after_the_commit(rig, phase):
    rig.killed_before(phase, rig.every_effect())
    assert (rig.recover().state, rig.files()) == ("completed", AFTER)


def test_a_move_keeps_the_file_itself_and_removes_the_emptied_folder(rig):
    rig.write("a/text", b"one\n", 0o640)
    old = rig.stat("a/text")
    rig.run(Group("move", (rig.move("a/text", "b/c/text"),), vacate=(rig.path("a"),)))
    new = rig.stat("b/c/text")
    assert new.same_file(old)
    assert (new.mode, new.mtime_ns, new.links) == (old.mode, old.mtime_ns, 1)
    assert rig.stat("a") is None


def test_a_source_replaced_after_the_commit_is_kept(rig):
    rig.write("a", b"one\n")
    log = rig.run([rig.move("a", "b")], before={"completed": lambda: rig.write("a", b"two\n")})
    assert rig.files() == {"a": b"two\n", "b": b"one\n"}
    assert [kept.path for kept in log.kept] == [rig.path("a")]


@pytest.mark.parametrize("kind", ["move", "copy", "edit"])
def test_a_name_taken_meanwhile_is_never_overwritten(rig, kind):
    rig.write("a", b"ours")
    effect = {
        "move": rig.move("a", "b"),
        "copy": rig.copy("a", "b", b"ours"),
        "edit": rig.edit("b", None, b"ours"),
    }[kind]
    log = rig.run([effect], before={"published": lambda: rig.write("b", b"theirs")})
    assert (log.state, rig.files()) == ("rolled_back", {"a": b"ours", "b": b"theirs"})


def test_a_copy_takes_only_the_planned_bytes_and_may_supersede_a_file(rig):
    rig.write("a", b"one\ntwo\nunfini")
    rig.write("b", b"one\n")
    rig.run([rig.copy("a", "b", b"one\ntwo\n", replaces=b"one\n")])
    assert rig.files() == {"a": b"one\ntwo\nunfini", "b": b"one\ntwo\n"}
    assert rig.stat("b").mtime_ns == LONG_AGO_NS


def test_a_copy_of_other_bytes_than_planned_rolls_back(rig):
    rig.write("a", b"two\n")
    log = rig.run([rig.copy("a", "b", b"one\n")])
    assert (log.state, rig.files()) == ("rolled_back", {"a": b"two\n"})


@pytest.mark.parametrize("after", [b"new", None])
@pytest.mark.parametrize("phase", ["staged", "published"])
def test_an_edit_gives_way_to_another_writer(rig, phase, after):
    rig.write("row", b"old")
    effects = [rig.edit("row", b"old", after)]
    log = rig.run(effects, before={phase: lambda: rig.write("row", b"theirs")})
    assert (log.state, rig.files()) == ("rolled_back", {"row": b"theirs"})
    assert "changed by another program" in log.reason


def test_a_file_stays_if_the_row_that_names_it_cannot_go_back(rig):
    rig.write("a", b"one\n")
    rig.write("row", b"at a")
    rig.killed_before("committed", [rig.move("a", "b"), rig.edit("row", b"at a", b"at b")])
    rig.write("row", b"at b, renamed")
    log = rig.recover()
    assert log.state == "rolled_back"
    assert rig.files() == {"a": b"one\n", "b": b"one\n", "row": b"at b, renamed"}
    assert {kept.path for kept in log.kept} == {rig.path("row"), rig.path("b")}


def test_the_journal_keeps_real_private_copies_of_rows_and_of_nothing_else(rig):
    effects = rig.every_effect()
    log = rig.killed_before("published", effects)  # a link would still have its twin now
    copies = {data: log.copy_path(digest(data)) for data in (b"old", b"new", b"gone", b"made")}
    for path in copies.values():
        assert rig.disk.stat(path).links == 1
        if sys.platform != "win32":
            assert rig.disk.stat(path).permissions == 0o600
    rig.add("rows/changed", b" and more")
    assert {rig.disk.read(path): path for path in copies.values()} == copies
    assert set(os.listdir(log.folder)) == set(map(os.path.basename, [log.path, *copies.values()]))


@pytest.mark.parametrize("written", range(len(LINES) + 1))
def test_an_append_repeated_after_a_partial_write_adds_only_the_rest(rig, written):
    rig.write("text", b"one\n")
    rig.killed_before("stamped", [rig.append("text", 4, LINES)])
    rig.add("text", LINES[:written])
    assert rig.recover().kept == []
    assert rig.files() == {"text": b"one\n" + LINES}
    assert rig.stat("text").mtime_ns == LONG_AGO_NS


def test_an_append_does_not_join_an_unfinished_line(rig):
    rig.write("text", b"one\nfir")
    rig.run([rig.append("text", 7, LINES)])
    assert rig.files() == {"text": b"one\nfir\n" + LINES}


def test_a_drop_whose_keeper_falls_short_rolls_back(rig):
    rig.write("a", b"one\ntwo\n")
    rig.write("keeper", b"one\n")
    assert rig.run([rig.drop("a", "keeper")]).state == "rolled_back"
    assert rig.files() == {"a": b"one\ntwo\n", "keeper": b"one\n"}


def test_groups_are_held_one_by_one_and_recovery_leaves_them_out(rig):
    groups = []
    for name in "xyz":
        rig.write(f"old/{name}", name.encode())
        rig.write(f"rows/{name}", b"old")
        move = rig.move(f"old/{name}", f"new-{name}/{name}")
        groups.append([move, rig.edit(f"rows/{name}", b"old", b"new")])
    meddling = {
        "staged": lambda: rig.write("rows/x", b"theirs"),
        "published": lambda: rig.write("rows/z", b"theirs"),
        "retiring": sys.exit,
    }
    with pytest.raises(SystemExit):
        rig.run(*groups, before=meddling)
    log = rig.recover()
    assert (log.state, [held.group for held in log.held]) == ("completed", [0, 2])
    assert rig.files() == {
        **{"old/x": b"x", "new-y/y": b"y", "old/z": b"z"},
        **{"rows/x": b"theirs", "rows/y": b"new", "rows/z": b"theirs"},
    }
    assert rig.disk.names(rig.root) == ["new-y", "old", "rows"]
