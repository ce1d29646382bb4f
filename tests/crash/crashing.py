"""The states in which a kill or a power cut can leave the disk."""

import itertools

EXHAUSTIVE_UP_TO = 3


def power_losses(disk, chance, samples):
    """Every subset of a few unsynced changes. Of many: none, all, and a sample."""
    names, files = disk.unsynced
    if names <= EXHAUSTIVE_UP_TO:
        subsets = list(itertools.product([False, True], repeat=names))
    else:
        subsets = [[False] * names, [True] * names]
        subsets += [[chance.random() < 0.5 for _ in range(names)] for _ in range(samples)]
    for subset in subsets:
        yield disk.after_power_loss(subset, [0] * files)
        if files:
            yield disk.after_power_loss(subset, [chance.choice([0.5, 1]) for _ in range(files)])


def record_steps(disk, work, owed, act=None, due=(), destroys=False):
    """Do the work. Returns its result, and each step's disk after a kill, with what it owes.

    `act` happens at each step that is `due`, or as soon after it as a real program could act.
    """
    moments, waiting, halfway = [], False, False

    def before_step(name, path):
        nonlocal owed, waiting, halfway
        waiting = waiting or len(moments) in due
        # One write, and the removal of an empty folder, are each atomic on a real disk. And no
        # program can see a keeper vanish between its last look and the unlink that follows.
        too_late = name == "unlink" and (destroys or disk.is_folder(path))
        if waiting and not (halfway or too_late):
            owed, waiting = owed.after(act, disk), False
        halfway = name == "write" and not halfway
        owed = owed.after_syncs(disk)
        moments.append((disk.after_kill(), owed))

    disk.before_step = before_step
    try:
        result = work()
    finally:
        disk.before_step = None
    return result, [*moments, (disk.after_kill(), owed.after_syncs(disk))]
