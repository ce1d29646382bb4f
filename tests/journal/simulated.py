"""A rig on the simulated disk, and ways to watch and disturb its steps."""

import errno
import os

import pytest

from journal.effects.steps import Conflict
from tests.journal.rig import Killed, Rig
from tests.support.simulated_disk import SimulatedDisk

HOME = os.path.join(os.sep, "home")
on_both_disks = pytest.mark.parametrize("able", [True, False], ids=["links and swaps", "neither"])


def simulated_rig(able=True):
    return Rig(SimulatedDisk(can_link=able, can_swap=able), HOME)


def refuse(guards):
    raise Conflict("the guard refused")


def failing(code):
    def fail(*_):
        raise OSError(code, os.strerror(code))

    return fail


full = failing(errno.ENOSPC)


def once_before(rig, step, place, action):
    """Act just before the first such step on a path that starts like this name."""

    def hook(name, path):
        if pending and name == step and path.startswith(rig.path(place)):
            pending.pop()()

    pending = [action]
    rig.disk.before_step = hook


def moments_of(rig, work):
    """Each step, with the disk as a kill just before it would leave it."""
    moments = []
    rig.disk.before_step = lambda step, path: moments.append((step, path, rig.disk.after_kill()))
    work()
    rig.disk.before_step = None
    return moments


def always_before(rig, step, name, action):
    """Act just before each such step on exactly this name."""
    rig.disk.before_step = lambda *now: action() if now == (step, rig.path(name)) else None


def killed(rig, *groups, **options):
    with pytest.raises(Killed):
        rig.run(*groups, **options)


def after_power_loss(disk):
    """A rig on what is left if nothing unsynced survives."""
    names, files = disk.unsynced
    return Rig(disk.after_power_loss([False] * names, [0] * files), HOME)


def kept_names(rig, log):
    return [os.path.relpath(kept.path, rig.root).replace(os.sep, "/") for kept in log.kept]
