"""A home that was copied to another computer, with its machine's name and id."""

from ccs.library.importing.importer import fork_id
from tests.ccs.library.share_support import FIRST, LOGIN, published_pair, said

SHARED = "This machine's id is shared"


def going_on(computer, text):
    computer.say(text)
    return computer.share("--publish-only")


def stories(computer):
    return sorted(computer.stored_said(version=n) for n in range(len(computer.copies())))


def test_the_turns_of_both_reach_the_library_and_both_are_told(tmp_path):
    desk, _ = published_pair(tmp_path)
    twin = desk.clone()
    assert going_on(desk, "Desk 1")["warnings"] == []
    for computer, text in (twin, "Twin 1"), (desk, "Desk 2"), (twin, "Twin 2"):
        [warning] = going_on(computer, text)["warnings"]
        assert SHARED in warning and "ccs library name" in warning
    assert stories(desk) == [[*FIRST, "Desk 1", "Desk 2"], [*FIRST, "Twin 1", "Twin 2"]]
    assert len(desk.packs()) == 5 and len({pack.parent for pack in desk.packs()}) == 1
    assert [each.share()["result"] for each in (desk, twin)] == ["nothing_to_do"] * 2


def test_a_version_begun_before_the_clone_was_known_does_not_hide_its_turns(tmp_path):
    desk, laptop = published_pair(tmp_path)
    twin = desk.clone()
    going_on(desk, "Desk 1")
    going_on(twin, "Twin 1")
    whole = (pack := twin.packs()[-1]).read_bytes()
    pack.write_bytes(whole[:20])
    going_on(desk, "Desk 2")
    pack.write_bytes(whole)
    twin.share()
    laptop.ccs("share", "--apply")
    assert "went on separately" in laptop.held()


def test_a_third_machine_follows_one_and_forks_the_other(tmp_path):
    desk, laptop = published_pair(tmp_path)
    twin = desk.clone()
    going_on(desk, "Desk 1")
    laptop.share()
    going_on(twin, "Twin 1")
    assert f"--fork {LOGIN[:8]}" in laptop.held()
    laptop.share("--fork", LOGIN)
    going_on(desk, "Desk 2")
    going_on(twin, "Twin 2")
    laptop.share()
    assert said(laptop.login) == [*FIRST, "Desk 1", "Desk 2"]
    [fork] = laptop.login.parents[1].glob(f"*/{fork_id('desk', LOGIN)}.jsonl")
    assert said(fork) == [*FIRST, "Twin 1", "Twin 2"]


def test_with_a_name_of_its_own_a_clone_exchanges_sessions_and_is_told_no_more(tmp_path):
    desk, _ = published_pair(tmp_path)
    twin = desk.clone()
    going_on(desk, "Desk 1")
    assert twin.ccs("library", "name", "twin").code == 0
    assert twin.share()["warnings"] == [] and said(twin.login) == [*FIRST, "Desk 1"]
    going_on(twin, "Twin 1")
    assert desk.share()["warnings"] == [] and said(desk.login) == said(twin.login)


def test_nothing_is_pruned_that_a_clone_may_build_on(tmp_path):
    desk, laptop = published_pair(tmp_path)
    laptop.share()
    going_on(desk.clone(), "Twin 1")
    laptop.share()
    going_on(laptop, "Laptop 1")
    prune = desk.ccs("library", "prune", "--days", 0, "--apply", "--json").json
    assert prune["skipped"] == {"shared_id": 1} and len(desk.packs()) == 2
