import os
import sys
from codecs import BOM_UTF8

import pytest

from journal.disk.private_names import LINES, NEW, OLD, private_name
from journal.effects.evidence import holds, is_blank_staging
from journal.effects.removal import Removal, remove_guarded
from journal.records import Vouch
from tests.journal.rig import STAMP, digest
from tests.journal.simulated import always_before, full

WORKTREE = b'{"type":"worktree-state","worktreeSession":null}\n'


def remove(rig, keeper, name="file", **grounds):
    """Removes a file, and returns the names that were kept."""
    removal = Removal(rig.path(name), rig.path("aside"), (rig.path(keeper),), **grounds)
    return [os.path.basename(kept.path) for kept in remove_guarded(rig.disk, [removal])]


@pytest.mark.parametrize(
    ("data", "keeper", "grounds", "goes"),
    [
        (b"one\n", b"one\n", {}, True),
        (b"one\n", b"one\ntwo\n", {}, True),
        (b"one\n", b"one", {}, False),
        (b"one\n", b"One\n", {}, False),
        (b"one\n", b"two\none\n", {}, False),
        (b"one\n", None, {}, False),
        (b"", None, {}, False),
        (b"ours", b"ours", {"exactly": True}, True),
        (b"our", b"ours", {"exactly": True}, False),
        (b"ours, edited", b"ours", {"exactly": True}, False),
        (b"half", None, {"draft": True}, True),
    ],
)
@pytest.mark.parametrize("name", ["file", "aside"], ids=["first try", "repeated"])
def test_a_file_goes_only_if_its_grounds_hold(rig, name, data, keeper, grounds, goes):
    rig.write(name, data)
    if keeper is not None:
        rig.write("keeper", keeper)
    assert remove(rig, "keeper", **grounds) == ([] if goes else ["file"])
    expected = {"file": None if goes else data, "keeper": keeper}
    assert rig.files() == {name: data for name, data in expected.items() if data is not None}


@pytest.mark.parametrize(
    ("data", "keeper", "goes"),
    [
        (b"a\nb\n", b"x\na\ny\nb\nz\n", True),
        (b"a\n" + STAMP + WORKTREE + b"\nb\n", b"a\nb\n", True),
        (b"a\nb\n", b"x\na\nb", True),
        (b"a\nhal\0\0", b"x\na\nhalf\n", True),
        (BOM_UTF8 + b"a\n", b"x\na\n", True),
        (b"a\n", BOM_UTF8 + b"a\n", True),
        (b'a\n{"type":"relocated","after":"worktree-state"}\n', b"a\n", True),
        (b"a\nb\n", b"b\na\n", False),
        (b"a\na\n", b"x\na\n", False),
        (b"a\nhal\n", b"x\na\nhalf\n", False),
        (b"a\nhalf", b"x\na\n", False),
        (b"a\n", b"a\r\n", False),
        (b'{"uuid":"1","text":"all of it"}\n', b'{"uuid":"1","text":"trimmed"}\n', False),
        (b'a\n{"type":"custom-title"}\n', b"a\nb\n", False),
        (b'a\n{"type":"last-prompt"}\n', b"a\nb\n", False),
        (b'a\n{"type":"file-history-snapshot"}\n', b"a\nb\n", False),
        (b'a\n{"type":"relocated","ses{"type":"user"}\n', b"a\nb\n", False),
        (b'a\n{"type":"user","said":{"type":"relocated"}}\n', b"a\nb\n", False),
    ],
)
def test_a_transcript_goes_if_each_line_is_kept_in_order(rig, data, keeper, goes):
    rig.write("t.jsonl", data)
    rig.write("keeper", keeper)
    assert remove(rig, "keeper", "t.jsonl") == ([] if goes else ["t.jsonl"])
    assert rig.files().get("t.jsonl") == (None if goes else data)


@pytest.mark.parametrize(
    ("role", "data", "goes"),
    [
        (NEW, b"", True),
        (LINES, STAMP + STAMP[:9], True),
        (NEW, b"half", False),
        (LINES, b"turn\n" + STAMP, False),
        (OLD, STAMP, False),
    ],
)
def test_a_staged_file_with_no_keeper_goes_only_if_it_says_nothing(rig, role, data, goes):
    name = private_name("t.jsonl", "0123abcd", role)
    rig.write(name, data)
    assert remove(rig, "gone", name) == ([] if goes else [name])


def test_a_plans_word_that_the_keeper_says_the_same_counts_for_nothing(rig):
    files = {"t.jsonl": b"all of it\n", "keeper": b"trimmed\n"}
    for name, data in files.items():
        rig.write(name, data)
    vouch = Vouch(digest(files["t.jsonl"]), 8, digest(files["keeper"]))
    replace = rig.copy("keeper", "t.jsonl", files["keeper"], files["t.jsonl"])
    for effect in (rig.drop("t.jsonl", "keeper", vouch), replace):
        assert (rig.run([effect]).state, rig.files()) == ("rolled_back", files)


def test_a_difference_far_into_a_big_file_counts(rig):
    rig.write("file", bytes(3_000_000) + b"a")
    rig.write("keeper", bytes(3_000_000) + b"b")
    assert remove(rig, "keeper") == ["file"]


def test_a_file_is_not_its_own_keeper(rig):
    rig.write("file", b"only")
    assert (remove(rig, "file"), rig.files()) == (["file"], {"file": b"only"})


def test_putting_back_never_overwrites(rig):
    rig.write("aside", b"first")
    rig.write("file", b"second")
    assert remove(rig, "keeper") == ["aside"]
    assert rig.files() == {"aside": b"first", "file": b"second"}


def test_nothing_is_left_aside_if_the_new_file_holds_it(rig):
    rig.write("aside", b"one\n")
    rig.write("file", b"one\ntwo\n")
    assert (remove(rig, "keeper"), rig.files()) == (["file"], {"file": b"one\ntwo\n"})


def test_a_transcript_under_a_private_name_is_still_compared_by_lines(sim):
    name = private_name("t.jsonl", "0123abcd", OLD)
    sim.write(name, b"a\n")
    sim.write("keeper", b"x\na\n")
    assert (remove(sim, "keeper", name), list(sim.files())) == ([], ["keeper"])


def test_a_file_that_cannot_be_removed_gets_its_name_back(sim):
    sim.write("file", b"same")
    sim.write("keeper", b"same")
    always_before(sim, "unlink", "aside", full)
    with pytest.raises(OSError):
        remove(sim, "keeper")
    assert sim.files() == {"file": b"same", "keeper": b"same"}


@pytest.mark.parametrize("is_folder", [True, False], ids=["a folder", "a missing file"])
def test_what_is_no_file_neither_holds_nor_is_held_nor_is_blank(sim, is_folder):
    odd, file = sim.path(private_name("odd.jsonl", "0123abcd", NEW)), sim.path("t.jsonl")
    sim.write("t.jsonl", STAMP)
    if is_folder:
        sim.disk.make_folder(odd)
    assert not holds(sim.disk, odd, file)
    assert not holds(sim.disk, file, odd)
    assert not is_blank_staging(sim.disk, odd)


if sys.platform != "win32":  # there, making a symlink takes a privilege

    def test_the_same_name_through_a_linked_folder_is_no_keeper(rig):
        rig.write("real/file", b"only")
        os.symlink(rig.path("real"), rig.path("alias"))
        log = rig.run([rig.drop("real/file", "alias/file")])
        assert rig.files() == {"real/file": b"only"}
        assert [kept.path for kept in log.kept] == [rig.path("real/file")]

    def test_a_link_to_the_file_is_no_keeper(rig):
        rig.write("file", b"only")
        os.symlink(rig.path("file"), rig.path("keeper"))
        assert (remove(rig, "keeper"), rig.files()) == (["file"], {"file": b"only"})
