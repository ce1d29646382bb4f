"""What goes of finished operations, at the end of a later one."""

import time
from itertools import product

import pytest

from journal import expiry
from tests.journal.rig import Rig, digest
from tests.journal.simulated import HOME, simulated_rig

DAY_MS = 86_400_000


@pytest.fixture
def sim():
    return simulated_rig()


@pytest.fixture
def later(sim, monkeypatch):
    def run_another(log, ms):
        monkeypatch.setattr(time, "time_ns", lambda: (log.started_at + ms) * 10**6)
        return sim.run([])

    return run_another


def remove_row(rig, **options):
    rig.write("row", b"old")
    return rig.run([rig.edit("row", b"old", None)], **options)


def has_copy(rig, log):
    return rig.disk.stat(log.copy_path(digest(b"old"))) is not None


@pytest.mark.parametrize(("late_ms", "stays"), [(0, True), (1, False)])
def test_copies_expire_after_90_days_and_the_log_stays(sim, later, late_ms, stays):
    log = remove_row(sim)
    later(log, 90 * DAY_MS + late_ms)
    assert has_copy(sim, log) == stays
    assert sim.journal.operations()[-1].entries == log.entries


@pytest.mark.parametrize(("over", "left"), [(0, [True] * 3), (1, [False, True, True])])
def test_the_oldest_copies_go_beyond_the_size_limit(sim, monkeypatch, over, left):
    assert expiry.MAX_BYTES == 500_000_000
    logs = [remove_row(sim) for _ in range(3)]
    monkeypatch.setattr(expiry, "MAX_BYTES", 3 * len(b"old") - over)
    for _ in range(2):  # what has gone no longer counts
        sim.run([])
        assert [has_copy(sim, log) for log in logs] == left


def test_a_background_operation_expires_whole(sim, later):
    log = remove_row(sim, background=True)
    later(log, 90 * DAY_MS)
    assert has_copy(sim, log)
    later(log, 91 * DAY_MS)
    assert sim.disk.stat(log.folder) is None


def test_only_background_operations_are_limited_in_number(sim, monkeypatch):
    logs = [remove_row(sim, background=background) for background in (False, True, True, False)]
    monkeypatch.setattr(expiry, "MAX_BACKGROUND", 1)
    sim.run([])
    assert [len(sim.disk.names(log.folder)) for log in logs] == [2, 0, 2, 2]


@pytest.mark.parametrize(("over", "left"), [(0, 2), (1, 0)])
def test_a_background_log_counts_toward_the_size_limit(sim, monkeypatch, over, left):
    log = remove_row(sim, background=True)
    size = sum(map(len, sim.disk.files(log.folder).values()))
    monkeypatch.setattr(expiry, "MAX_BYTES", size - over)
    sim.run([])
    assert len(sim.disk.names(log.folder)) == left


def test_power_loss_during_expiry_leaves_no_copy_without_its_log(sim, later):
    later(remove_row(sim, background=True), expiry.MAX_AGE_MS + 1)
    names, files = sim.disk.unsynced
    for survivors in product([False, True], repeat=names):
        again = Rig(sim.disk.after_power_loss(survivors, [0] * files), HOME)
        assert all(operation.finished for operation in again.journal.operations())
    assert names


def test_an_abandoned_operation_never_expires(sim, later):
    log = remove_row(sim, background=True)
    sim.run([])
    sim.disk.append(log.path, [b"junk\n"])
    sim.journal.abandon(log.op_id)
    later(log, 1000 * DAY_MS)
    assert has_copy(sim, log) and sim.journal.operations()[-1].state == "abandoned"
