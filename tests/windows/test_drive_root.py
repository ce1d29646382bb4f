"""A library at the root of a drive. `.ci/wine` makes an empty one, and names it in a variable."""

import os

from tests.ccs.library.share_support import FIRST, LOGIN, pair, said

if DRIVE := os.environ.get("CCS_EMPTY_DRIVE"):

    def test_a_session_is_shared_through_it(tmp_path):
        desk, laptop = pair(tmp_path)
        desk.begin()
        os.mkdir(os.path.join(DRIVE, "System Volume Information"))
        for computer in (desk, laptop):
            assert computer.ccs("library", "use", DRIVE).code == 0
            assert not computer.share()["notes"]
        assert os.listdir(os.path.join(DRIVE, "desk", LOGIN))
        assert said(laptop.login) == FIRST
