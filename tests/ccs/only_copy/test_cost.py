"""What a change reads does not grow with the history. `tests.bench` gives the times."""

from collections import Counter

import pytest

from ccs import api
from journal.disk.real import real_disk
from tests.ccs.library.share_support import published_pair


class CountingDisk(type(real_disk())):
    def __init__(self):
        super().__init__()
        self.looks = Counter()

    def _count(self, kind, path, amount=1):
        if ".ccs-journal" in path and "ops" in path.rpartition(".ccs-journal")[2]:
            self.looks[kind] += amount

    def open(self, path):
        self._count("open", path)
        return super().open(path)

    def stat(self, path):
        self._count("stat", path)
        return super().stat(path)

    def names(self, folder):
        names = super().names(folder)
        self._count("names", folder, len(names))
        return names


PLANNERS = {
    "retitle": lambda workspace: api.plan_retitle(workspace, "login", "another"),
    "move": lambda workspace: api.plan_move(workspace, "login", "~"),
    "share": api.plan_share,
    "mirror": api.plan_mirror,
    "repair": api.plan_repair,
    "undo": api.plan_undo,
}


@pytest.mark.parametrize("kind", PLANNERS)
def test_a_change_looks_at_no_more_after_more_operations(tmp_path, kind):
    def looks_after(operations):
        (root := tmp_path / str(operations)).mkdir()
        desk, _ = published_pair(root)
        desk.sidebar("other")
        desk.transcript("unlisted", desk.shop)
        for number in range(operations):
            desk.ccs.applied("retitle", "login", f"login {number}")
        workspace = api.Workspace(desk.home, disk=(disk := CountingDisk()))
        assert api.apply(workspace, PLANNERS[kind](workspace)).result == "completed"
        return disk.looks

    assert looks_after(2) == looks_after(6) != {}
