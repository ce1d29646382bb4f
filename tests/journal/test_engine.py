"""The engine's bookkeeping, and where it stops."""

import errno
import os
import time

import pytest

from journal.engine import Journal, Stopped
from journal.log import LOG_NAME, UNBORN_NAME, Damaged
from journal.records import Drop, Group, Intent, Reached
from journal.replay import Replayed
from protocols import PROTOCOLS
from tests.journal.rig import AFTER, BEFORE, LONG_AGO_NS, STAMP, kill, no_guard
from tests.journal.simulated import HOME, failing, full, killed, refuse, simulated_rig


@pytest.fixture
def sim():
    return simulated_rig()


def create(rig, name="row"):
    return rig.run([rig.edit(name, None, b"new")])


def test_operations_keep_their_order_when_the_clock_goes_back(sim, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: LONG_AGO_NS)
    assert {entry.at for entry in create(sim).entries} == {LONG_AGO_NS // 10**6}
    monkeypatch.setattr(time, "time_ns", lambda: 0)
    create(sim, "second")
    create(sim, "third")
    times = [op.started_at - LONG_AGO_NS // 10**6 for op in sim.journal.operations()]
    assert (times, sim.journal.unfinished()) == ([2, 1, 0], [])


def test_progress_counts_the_groups(sim):
    groups = tuple(Group(name, (sim.edit(name, None, b"new"),)) for name in "ab")
    told = []
    sim.journal.run(Intent("sync", "", groups), sim.contents, no_guard, lambda *a: told.append(a))
    assert told[:4] == [("staged", 0, 2), ("staged", 1, 2), ("staged", 2, 2), ("published", 0, 2)]


def test_the_first_lock_makes_the_journals_folder(sim):
    journal = Journal(sim.disk, os.path.join(HOME, "new", "journal"), PROTOCOLS, [])
    with journal.locked():
        assert sim.disk.is_folder(journal.ops_folder)


@pytest.mark.parametrize("names", [[], [UNBORN_NAME]])
def test_an_operation_without_a_plan_blocks_nothing_and_is_swept(sim, names):
    folder = os.path.join(sim.journal.ops_folder, "0123abcd")
    sim.disk.make_folder(folder)
    for name in names:
        sim.disk.create(os.path.join(folder, name), [b"half"], 0o600)
    assert sim.journal.operations() == []
    with sim.journal.locked():
        assert sim.disk.stat(folder) is None


@pytest.mark.parametrize("name", ["abc", "my notes"])
def test_a_folder_of_another_name_is_no_operation(sim, name):
    folder = os.path.join(sim.journal.ops_folder, name)
    sim.disk.make_folder(folder)
    create(sim)
    assert sim.disk.is_folder(folder)


@pytest.mark.parametrize("dated", [LOG_NAME, "folder"])
def test_a_damaged_operation_is_dated_by_what_is_left_of_it(sim, dated):
    sim.write("row", b"old")
    log = sim.run([sim.edit("row", b"old", None)])
    sim.disk.append(log.path, [b"junk\n"])
    if dated == "folder":
        sim.disk.unlink(log.path)
    sim.disk.set_mtime(log.folder if dated == "folder" else log.path, LONG_AGO_NS)
    assert [op.started_at for op in sim.journal.unfinished()] == [LONG_AGO_NS // 10**6]


def test_an_operation_that_cannot_be_listed_blocks(sim):
    log, names = create(sim), sim.disk.names
    sim.disk.names = lambda path: (failing(errno.EIO) if path == log.folder else names)(path)
    assert [op.state for op in sim.journal.unfinished()] == ["damaged"]


def test_a_changed_letter_in_a_log_is_damage(sim):
    log = create(sim)
    sim.disk.write_end(log.path, 0, sim.disk.read(log.path).replace(b"a test", b"a rest"))
    assert "checksum" in sim.journal.unfinished()[0].why


def test_a_new_folder_may_lie_above_a_root_but_not_beside_it(sim):
    sim.journal.roots = [sim.path("above/root")]
    log = sim.killed_before("published", [sim.edit("above/root/row", None, b"new")])
    planned = log.planned
    log.planned = type(planned)(planned.format, log.op_id, log.intent, (sim.path("beside"),))
    with pytest.raises(Damaged, match="beside is outside"):
        sim.journal.recover(log, no_guard)
    assert (sim.recover().state, sim.disk.names(sim.root)) == ("rolled_back", [])


def test_an_append_makes_no_folder(sim):
    log = sim.run([sim.append("gone/text", 0, STAMP)])
    assert (log.state, log.planned.new_folders) == ("rolled_back", ())


def test_the_reason_is_logged_before_the_rollback_begins(sim):
    killed(sim, sim.every_effect(), guard=refuse, before={"rolled_back": kill})
    assert sim.journal.unfinished()[0].reason == "the guard refused"


@pytest.mark.parametrize(("guard", "end"), [(no_guard, AFTER), (refuse, BEFORE)])
def test_a_failure_with_no_way_back_stops_at_once(sim, guard, end):
    def fail_once(path):
        del sim.disk.unlink
        failing(errno.EIO)()

    effects = sim.every_effect()
    with pytest.raises(Stopped):
        sim.run(
            effects, guard=guard, before={"staged": lambda: setattr(sim.disk, "unlink", fail_once)}
        )
    sim.recover()
    assert sim.files() == end


def test_a_rollback_makes_room_for_its_own_record(sim):
    def write_end(*arguments):
        (type(sim.disk).write_end if sim.files() == BEFORE else full)(sim.disk, *arguments)

    def fill(guards):
        sim.disk.write_end = write_end
        refuse(guards)

    assert sim.run(sim.every_effect(), guard=fill).state == "rolled_back"


@pytest.mark.parametrize(
    ("next_up", "code"), [("retiring", errno.ENOSPC), ("committed", errno.EIO)]
)
def test_only_a_full_disk_before_the_commit_rolls_back_without_a_record(sim, next_up, code):
    sim.killed_before(next_up, sim.every_effect())
    files = sim.files()
    sim.disk.write_end = failing(code)
    with pytest.raises(Stopped):
        sim.recover()
    assert sim.files() == files


def test_a_commit_whose_sync_met_a_full_disk_is_not_rolled_back(sim):
    def fill(guards):
        sim.disk.sync = lambda paths: [full() for path in paths if path.endswith(LOG_NAME)]

    with pytest.raises(Stopped):
        sim.run(sim.every_effect(), guard=fill)
    del sim.disk.sync
    assert (sim.recover().state, sim.files()) == ("completed", AFTER)


def test_a_rollback_removes_nested_new_folders(sim):
    sim.run([sim.edit("new/deep/row", None, b"new")], guard=refuse)
    assert sim.disk.names(sim.root) == []


def test_a_rollback_once_begun_has_one_way_on():
    move = PROTOCOLS["move"]
    aborting = Replayed(move.phases.index("aborting"), committed=False)
    assert move.next_phase(aborting, interrupted=False) == "rolled_back"
    assert move.replay([Reached(phase) for phase in ("aborting", "unknown")]) is None


def test_a_damaged_operation_that_vanishes_while_it_is_read_sorts_last(sim):
    sim.disk.append(create(sim).path, [b"junk\n"])
    sim.disk.stat = lambda path: None
    assert [op.started_at for op in sim.journal.operations()] == [0]


def test_a_logs_word_does_not_remove_an_only_copy(sim):
    sim.write("text", b"only")
    log = sim.killed_before("staged", [Drop(sim.path("text"), None)])
    for phase in "staged", "published", "committed":
        log.append(Reached(phase))
    assert (sim.recover().state, sim.files()) == ("completed", {"text": b"only"})


def test_a_failing_disk_stops_the_removal_of_a_folder_until_recovery(sim, monkeypatch):
    sim.write("a/text", b"one\n")
    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(sim.disk, "remove_folder", failing(errno.EIO))
        sim.run(Group("move", (sim.move("a/text", "b/text"),), vacate=(sim.path("a"),)))
    assert (sim.recover().state, sim.stat("a")) == ("completed", None)


def test_abandoning_again_clears_what_a_killed_attempt_left(sim):
    log = sim.killed_before("committed", sim.every_effect())
    draft = os.path.join(log.folder, "abandoned.json.1.draft")
    sim.disk.create(draft, [b"{"], 0o600)
    sim.journal.abandon(log.op_id)
    assert sim.disk.stat(draft) is None
