import errno
import itertools
import os
from contextlib import suppress

import pytest

from journal.engine import Stopped
from journal.log import LOG_NAME
from tests.journal.rig import AFTER, BEFORE, Rig
from tests.support.simulated_disk import SimulatedDisk

HOME = os.path.join(os.sep, "home")


def failure(code, path):
    return OSError(code, os.strerror(code), path)


class FillingDisk(SimulatedDisk):
    """After `room` steps that need space, all such steps fail. Overwriting needs none."""

    def fill_after(self, room):
        self.room, self.refused = room, False
        self.before_step = self._take_space

    def _take_space(self, step, path):
        if step in ("create", "write", "link", "make_folder"):
            if not self.room:
                self.refused = True
                raise failure(errno.ENOSPC, path)
            self.room -= 1

    def write_end(self, path, offset, data):
        hook = self.before_step
        if offset + len(data) <= self.stat(path).size:
            self.before_step = None
        try:
            super().write_end(path, offset, data)
        finally:
            self.before_step = hook


def fail_one_sync(disk, matches):
    """Returns the steps from the failed one on."""
    steps = []

    def hook(step, path):
        if steps:
            steps.append((step, path))
        elif step == "sync" and matches(path):
            steps.append((step, path))
            raise failure(errno.EIO, path)

    disk.before_step = hook
    return steps


@pytest.mark.parametrize("able", [True, False], ids=["links and swaps", "neither"])
def test_a_disk_that_fills_at_any_step_rolls_back_while_still_full(able):
    ends = set()
    for room in itertools.count():
        rig = Rig(FillingDisk(can_link=able, can_swap=able), HOME)
        effects = rig.every_effect()
        rig.disk.fill_after(room)
        with suppress(Stopped, OSError):  # the latter if there is no room to begin
            rig.run(effects)
        if not rig.disk.refused:
            break
        logs = rig.journal.operations()
        if not logs:
            assert rig.files() == BEFORE
            continue
        if logs[0].finished:  # only the catalog found no room
            assert rig.files() == AFTER
            continue
        committed = logs[0].replayed.committed
        with pytest.raises(Stopped, match="space"):  # the end cannot be logged yet
            rig.recover()
        if not committed:
            assert rig.files() == BEFORE, room
        rig.disk.before_step = None
        end = rig.recover().state
        assert (end, rig.files()) == (
            ("completed", AFTER) if committed else ("rolled_back", BEFORE)
        )
        ends.add(end)
    assert ends == {"completed", "rolled_back"}
    assert rig.files() == AFTER


@pytest.mark.parametrize("suffix", [".new", ".add", ".copy"])
def test_a_failed_sync_of_a_staged_file_aborts(suffix):
    rig = Rig(SimulatedDisk(), HOME)
    effects = rig.every_effect()
    steps = fail_one_sync(rig.disk, lambda path: path.endswith(suffix) and "log.new" not in path)
    log = rig.run(effects)
    assert [entry.phase for entry in log.entries] == ["planned", "aborting", "rolled_back"]
    assert os.strerror(errno.EIO) in log.reason
    assert steps[0] not in steps[1:]
    assert rig.files() == BEFORE


@pytest.mark.parametrize("survives", [True, False], ids=["record kept", "record lost"])
@pytest.mark.parametrize("phase", ["staged", "published", "committed", "retiring", "stamped"])
def test_a_failed_sync_of_the_log_stops_without_rolling_back(phase, survives):
    rig = Rig(SimulatedDisk(), HOME)
    effects = rig.every_effect()
    steps = fail_one_sync(
        rig.disk,
        lambda path: path.endswith(LOG_NAME) and rig.journal.operations()[0].state == phase,
    )
    with pytest.raises(Stopped, match=LOG_NAME):
        rig.run(effects)
    assert steps[1:] == []

    names, files = rig.disk.unsynced
    rig = Rig(rig.disk.after_power_loss([survives] * names, [float(survives)] * files), HOME)
    forward = phase in ("retiring", "stamped") or (phase == "committed" and survives)
    expected = ("completed", AFTER) if forward else ("rolled_back", BEFORE)
    assert (rig.recover().state, rig.files()) == expected
