"""A tool has replaced text in a transcript and kept its ids, so equal ids hide a difference."""

import pytest

from tests.ccs.library.share_support import LOGIN, pair, published_pair, shared_pair

REPLY, TRIMMED = b"Here is login.", b"[trimmed]"


def trim(path, text=REPLY, replacement=TRIMMED):
    data = path.read_bytes()
    assert text in data
    path.write_bytes(data.replace(text, replacement))


@pytest.mark.parametrize("replacement", [TRIMMED, REPLY.upper()], ids=["shorter", "same size"])
@pytest.mark.parametrize("goes_on", [False, True])
def test_sharing_it_again_keeps_both_versions(tmp_path, replacement, goes_on):
    desk, _ = published_pair(tmp_path)
    original = desk.copy.read_bytes()
    trim(desk.login, replacement=replacement)
    if goes_on:
        desk.say("And then?", "That is all.")
    why = desk.held()
    assert str(desk.copy) in why and "both stay" in why and "somewhere safe" in why
    assert desk.copy.read_bytes() == original
    desk.copy.rename(tmp_path / "safe.jsonl")
    desk.share()
    assert desk.copy.read_bytes() == desk.login.read_bytes()


def test_the_original_can_still_be_restored(tmp_path):
    desk, _ = published_pair(tmp_path)
    original = desk.login.read_bytes()
    trim(desk.login)
    desk.held()
    desk.login.unlink()
    desk.ccs.applied("library", "restore", "login")
    assert desk.login.read_bytes().startswith(original)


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


@pytest.mark.parametrize("trimmed", [True, False])
def test_pruning_keeps_a_copy_that_the_other_machine_has_only_trimmed(tmp_path, trimmed):
    desk, laptop = shared_pair(tmp_path)
    if trimmed:
        trim(laptop.login)
    laptop.say("And then?", "That is all.")
    laptop.share()
    assert desk.ccs("library", "prune", "--days", "0", "--apply").code == 0
    assert desk.copy.exists() == trimmed


def test_excluding_keeps_the_original_of_a_trimmed_transcript(tmp_path):
    desk, _ = published_pair(tmp_path)
    trim(desk.login)
    assert "To be rid of it" in desk.held("library", "exclude", "login")
    assert REPLY in desk.copy.read_bytes()
