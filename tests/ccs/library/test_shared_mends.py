"""A mend reaches the other machines, and is no divergence."""

import json
import shutil

import pytest

from ccs import api
from tests.ccs.library.share_support import FIRST, pair, shared_pair
from tests.crash.threads import resume
from tests.support.killing import kill_after
from tests.support.records import findings, sent

WHOLE = [*FIRST, "And then?", "Then logout."]


@pytest.fixture(params=["missing parent", "zeros"])
def computers(request, tmp_path):
    """Both have the same broken session."""
    desk, laptop = pair(tmp_path)
    desk.begin()
    desk.say(*WHOLE[2:])
    lines = desk.login.read_bytes().splitlines(keepends=True)
    lost = json.dumps(json.loads(lines[2]) | {"parentUuid": "lost"}).encode() + b"\n"
    lines[2] = bytes(9) + lines[2] if request.param == "zeros" else lost
    desk.write(str(desk.login), b"".join(lines), hours_ago=0.5)
    desk.share()
    laptop.share()
    assert findings(desk.ccs) and findings(laptop.ccs)
    return desk, laptop


def go_on(computer, text):
    """As the CLI does, from the leaf."""
    leaf = resume(computer.login.read_bytes()).leaf
    with computer.login.open("ab") as file:
        file.write(computer.turns("login", computer.shop, [text], 0.2, 4, parentUuid=leaf))


def assert_they_settle(computers, whole):
    for computer in computers * 4:  # a run that imports into a session leaves its publishing
        computer.share()
    for computer in computers:
        assert sent(computer.login) == whole and findings(computer.ccs) == []
        assert computer.share()["result"] == "nothing_to_do"
        assert len(computer.ccs("list", "--json").json) == 1


def test_one_machine_mends(computers):
    computers[0].ccs.applied("repair")

    assert_they_settle(computers, WHOLE)


def test_both_mend(computers):
    for computer in computers:
        computer.ccs.applied("repair")

    assert_they_settle(computers, WHOLE)


def test_one_mends_and_goes_on(computers):
    computers[0].ccs.applied("repair")
    go_on(computers[0], "More")

    assert_they_settle(computers, [*WHOLE, "More"])


def test_one_mends_while_the_other_goes_on(computers):
    computers[0].ccs.applied("repair")
    go_on(computers[1], "More")

    assert_they_settle(computers, [*WHOLE, "More"])


def test_a_swept_session_comes_back_mended(computers):
    desk = computers[0]
    desk.ccs.applied("repair")
    desk.share()
    desk.login.unlink()

    desk.ccs.applied("restore", "login")

    assert sent(desk.login) == WHOLE


def test_a_staged_turn_that_only_quotes_the_mark_is_kept_as_the_last_copy(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    leaf, data = resume(desk.login.read_bytes()).leaf, {"ccsMend": True}
    turn = desk.turns("login", desk.shop, ["Walrus"], 0.2, 2, parentUuid=leaf, toolUseResult=data)
    desk.login.write_bytes(desk.login.read_bytes() + turn)
    desk.share()
    kill_after("staged", laptop.home, api.plan_share)
    shutil.rmtree(desk.entry)

    laptop.ccs("recover", "--apply")

    assert any(b"Walrus" in path.read_bytes() for path in laptop.login.parent.iterdir())
