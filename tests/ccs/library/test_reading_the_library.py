"""What each command makes of a session that is only in the library, in every kind of copy."""

import os

import pytest

from ccs.demo.made_up import made_up_id
from tests.ccs.library.share_support import FIRST, LOGIN, encrypt, files_in, pair, said, shared_pair

SAID = [*FIRST, "Where is the zebra?"]
PRUNE = ("library", "prune", "--days", 0)


def test_search_and_show_reach_a_deleted_session_and_name_its_machine(machine, ccs):
    path = machine.transcript("login", machine.project("app"), ["Where is the zebra?", "Here."])
    ccs("library", "name", "desk")
    ccs.applied("share")
    os.unlink(path)

    (found,) = ccs("search", "ZEBRA", "--json").json
    assert (found["session_id"], found["machine"]) == (made_up_id("login"), "desk")
    assert "(library: desk)" in ccs("search", "zebra").out
    shown = ccs("show", made_up_id("login")).out
    assert "Where is the zebra?" in shown and "(library: desk)" in shown
    assert f"ccs library restore {made_up_id('login')[:8]} --apply" in shown


@pytest.fixture(params=["format 1", "packs", "encrypted"])
def kind(request):
    return request.param


@pytest.fixture
def computers(tmp_path, kind):
    """The desk has published "login", and then a further turn."""
    desk, laptop = pair(tmp_path)
    if kind == "encrypted":
        encrypt(desk, laptop)
    publish = desk.share_in_format_1 if kind == "format 1" else desk.share
    desk.begin()
    publish()
    desk.say(SAID[-1])
    publish()
    return desk, laptop


def test_list_search_and_show_read_it(computers, kind):
    desk, laptop = computers
    [listed] = laptop.ccs("list", "--json").json
    assert (listed["title"], listed["machine"]) == ("login", "desk")
    assert listed["size"] == desk.login.stat().st_size
    assert listed["path"] == (str(desk.copy) if kind == "format 1" else None)
    for text in ("here is login", "zebra"):
        assert [hit["session_id"] for hit in laptop.ccs("search", text, "--json").json] == [LOGIN]
    shown = laptop.ccs("show", "login", "--all").out
    assert all(text in shown for text in SAID) and "ccs-packed" not in shown


def test_repair_and_the_agent_bring_it(computers):
    desk, laptop = computers
    desk.login.unlink()
    desk.ccs.applied("repair")
    assert laptop.ccs("agent", "run", "--once", "--share").code == 0
    assert said(desk.login) == said(laptop.login) == SAID


def test_it_can_be_read_and_added_to_after_a_move(computers, kind):
    desk, _ = computers
    old, new = files_in(desk.library), desk.library.with_name("new")
    desk.ccs.applied("library", "move", new)
    assert sorted(f.data for f in files_in(new).values()) == sorted(f.data for f in old.values())
    desk.say("More")
    desk.share()
    assert desk.stored_said() == [*SAID, "More"] and files_in(desk.library) == old
    assert desk.ccs("library", "--json").json["encrypted"] == (kind == "encrypted")
    assert bool(list(new.rglob("*.zst"))) == (kind != "encrypted")


@pytest.mark.parametrize("command", [PRUNE, ("library", "exclude", "login")], ids=lambda c: c[1])
def test_it_can_be_withdrawn_and_put_back(computers, command):
    desk, laptop = computers
    laptop.share()
    laptop.say("More")
    laptop.share()
    before = files_in(desk.entry).keys(), desk.stored()
    desk.ccs.applied(*command)
    assert not desk.entry.exists()
    desk.ccs.applied("undo")
    assert (files_in(desk.entry).keys(), desk.stored()) == before


@pytest.mark.parametrize("command", [("list",), ("search", "zebra"), ("show", "login")])
def test_without_the_key_it_says_that_the_library_is_closed(tmp_path, command):
    desk, laptop = pair(tmp_path)
    encrypt(desk)
    desk.begin()
    desk.share()
    result = laptop.ccs(*command)
    assert "does not have its key" in result.out + result.err


@pytest.mark.parametrize("command", [("search", "login"), ("show", "login")])
def test_a_pack_that_is_cut_short_is_named(tmp_path, command):
    desk, laptop = pair(tmp_path)
    desk.begin()
    desk.share()
    [pack] = desk.packs()
    pack.write_bytes(pack.read_bytes()[:-20])
    result = laptop.ccs(*command)
    assert "cut short" in result.err and "ccs-packed" not in result.out + result.err


def test_what_was_said_later_on_another_machine_is_found(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    assert not desk.ccs("show", "login").err
    laptop.say("A platypus on the train")
    laptop.share()

    [result] = desk.ccs("search", "platypus", "login", "--json").json

    assert (result["session_id"], result["machine"]) == (LOGIN, "laptop")
    assert "from laptop" in desk.ccs("resume", "platypus", "--print").err
    assert "later on laptop" in desk.ccs("show", "login").err


def test_a_search_says_that_the_library_is_not_there(tmp_path):
    desk, _ = shared_pair(tmp_path)
    desk.library.rename(tmp_path / "unplugged")

    assert "is not there" in desk.ccs("search", "platypus").err
