"""A tool has replaced text in a transcript and kept its ids, so equal ids hide a difference."""

import shutil

import pytest

from tests.ccs.library.share_support import (
    FIRST,
    LOGIN,
    pair,
    published_pair,
    said,
    shared_pair,
    unpacked,
)

REPLY, TRIMMED = b"Here is login.", b"[trimmed]"


def trim(path, text=REPLY, replacement=TRIMMED):
    data = path.read_bytes()
    assert text in data
    path.write_bytes(data.replace(text, replacement))


@pytest.mark.parametrize("replacement", [TRIMMED, REPLY.upper()], ids=["shorter", "same size"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_sharing_it_again_keeps_both_versions(tmp_path, replacement, goes_on):
    desk, _ = published_pair(tmp_path)
    original = desk.login.read_bytes()
    trim(desk.login, replacement=replacement)
    if goes_on:
        desk.say("And then?", "That is all.")
    [note] = desk.share()["notes"]
    assert "rewritten" in note and desk.copies()[1].folder in note
    assert desk.stored_transcript(version=1) == original
    assert desk.stored_transcript() == desk.login.read_bytes()


def test_the_earlier_version_can_be_deleted_by_hand(tmp_path):
    desk, laptop = pair(tmp_path)
    desk.begin()
    ours, theirs = (c.login.parent / LOGIN / "tool-results/1.txt" for c in (desk, laptop))
    desk.write(str(ours), b"a long output")
    desk.share()
    trim(desk.login)
    desk.share()
    desk.say("And then?")
    desk.share()
    shutil.rmtree(desk.copies()[1].folder)
    assert [REPLY in unpacked(pack) for pack in desk.packs()] == [False, False]
    assert desk.ccs("backup", "--verify").code == 0
    assert desk.share()["result"] == "nothing_to_do"
    laptop.share()
    assert said(laptop.login) == [FIRST[0], "[trimmed]", "And then?"]
    assert theirs.read_bytes() == b"a long output"


def test_an_earlier_version_is_no_reason_to_prune(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    laptop.share()
    trim(desk.login)
    desk.share("--publish-only")
    laptop.ccs("library", "prune", "--days", "0", "--apply")
    assert laptop.stored_said() == FIRST


@pytest.mark.parametrize("format", [1, 2])
def test_a_machine_that_is_new_to_it_gets_the_current_version_alone(tmp_path, format):
    desk, laptop = published_pair(tmp_path, format)
    desk.transcript("login", desk.shop, FIRST[:1])
    desk.share()
    laptop.ccs.applied("library", "move", tmp_path / "new")
    laptop.share()
    assert conversations(laptop) == [FIRST[:1]]


def test_the_original_can_still_be_restored(tmp_path):
    desk, _ = published_pair(tmp_path)
    original = desk.login.read_bytes()
    trim(desk.login)
    desk.share()
    desk.login.unlink()
    desk.ccs.applied("library", "restore", "login")
    [other] = set(desk.login.parent.glob("*.jsonl")) - {desk.login}
    assert other.read_bytes().startswith(original) and TRIMMED in desk.login.read_bytes()


def conversations(computer):
    """What each local transcript says, the one with the original id first."""
    others = sorted(set(computer.login.parent.glob("*.jsonl")) - {computer.login})
    return [said(path) for path in (computer.login, *others)]


def test_restore_brings_the_original_back_beside_the_trimmed_one_once(tmp_path):
    desk, _ = published_pair(tmp_path)
    trim(desk.login)
    assert f"ccs restore {LOGIN[:8]}" in desk.ccs("share", "--apply").out
    desk.ccs.applied("library", "restore", LOGIN)
    assert conversations(desk) == [[FIRST[0], "[trimmed]"], FIRST]
    assert len(desk.ccs("search", "Here is login", "--json").json) == 1
    assert "nothing to add" in desk.ccs("library", "restore", LOGIN, "--apply").out


def test_restore_prefers_this_machines_copy_and_brings_the_other_too(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    laptop.share()
    trim(desk.login)
    shutil.rmtree(desk.entry)
    desk.share()
    laptop.login.unlink()
    laptop.ccs.applied("repair")
    assert conversations(laptop) == [FIRST, [FIRST[0], "[trimmed]"]]


def test_turns_added_to_a_trimmed_transcript_do_not_hide_the_original(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    trim(laptop.login)
    desk.say("And then?")
    desk.share()
    laptop.ccs.applied("library", "restore", LOGIN)
    assert conversations(laptop) == [[FIRST[0], "[trimmed]", "And then?"], [*FIRST, "And then?"]]


def test_restore_reaches_both_sides_of_a_session_that_diverged(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    for computer, texts in (desk, ["Desk", "Yes."]), (laptop, ["Laptop"]):
        computer.say(*texts)
        computer.share("--publish-only")
    laptop.login.unlink()
    laptop.ccs.applied("library", "restore", LOGIN)
    assert conversations(laptop) == [[*FIRST, "Desk", "Yes."], [*FIRST, "Laptop"]]


def test_restore_makes_no_second_session_of_what_is_only_behind_or_already_forked(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    laptop.share()
    desk.say("Desk")
    desk.share()
    assert "nothing to add" in desk.ccs("library", "restore", LOGIN).out
    laptop.say("Laptop")
    laptop.share("--fork", LOGIN)
    assert "nothing to add" in laptop.ccs("library", "restore", LOGIN).out


def test_restore_brings_back_a_side_file_that_alone_is_missing(tmp_path):
    desk, _ = pair(tmp_path)
    desk.begin()
    result = desk.login.parent / LOGIN / "tool-results" / "1.txt"
    desk.write(str(result), b"a long output")
    desk.share()
    result.unlink()
    desk.ccs.applied("library", "restore", LOGIN)
    assert result.read_bytes() == b"a long output"


def test_importing_a_trimmed_subagent_transcript_keeps_the_local_one(tmp_path):
    desk, laptop = pair(tmp_path)
    desk.begin()
    ours, theirs = (c.login.parent / LOGIN / "subagents/agent-1.jsonl" for c in (desk, laptop))
    original = desk.turns("login", desk.shop, ["Look around", "A long report"], isSidechain=True)
    desk.write(str(ours), original)
    desk.share()
    laptop.share()
    trim(theirs, b"A long report")
    laptop.say("And then?", "That is all.")
    laptop.share()
    assert any(f"{ours} has content that" in note for note in desk.share()["notes"])
    assert ours.read_bytes() == original
    assert b"That is all." in desk.login.read_bytes()


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("trimmed", [True, False])
def test_pruning_keeps_a_copy_that_the_other_machine_has_only_trimmed(tmp_path, trimmed, format):
    desk, laptop = shared_pair(tmp_path, format)
    if trimmed:
        trim(laptop.login)
    laptop.say("And then?", "That is all.")
    laptop.share()
    assert desk.ccs("library", "prune", "--days", "0", "--apply").code == 0
    assert desk.entry.exists() == trimmed


def test_an_exclusion_that_changes_no_file_says_what_it_did(tmp_path):
    desk, _ = pair(tmp_path)
    desk.begin()
    assert "excluded now" not in desk.ccs("library", "exclude", "login").out
    assert "It is excluded now" in desk.ccs("library", "exclude", "login", "--apply").out


@pytest.mark.parametrize("whose", ["desk", "laptop"])
def test_excluding_what_only_the_library_has_says_what_it_did(tmp_path, whose):
    desk, laptop = published_pair(tmp_path)
    desk.login.unlink()
    computer = desk if whose == "desk" else laptop
    result = computer.ccs("library", "exclude", "login", "--apply")
    assert "It is excluded now" in result.out and "Nothing was changed" not in result.out
    assert "its copy stays" in result.out + result.err and desk.stored_said() == FIRST
    assert computer.ccs("library", "--json").json["excluded"] == [LOGIN]


@pytest.mark.parametrize("format", [1, 2])
def test_excluding_keeps_the_original_of_a_trimmed_transcript(tmp_path, format):
    desk, _ = published_pair(tmp_path, format)
    trim(desk.login)
    assert "To be rid of it" in desk.held("library", "exclude", "login")
    assert REPLY in desk.stored_transcript()
