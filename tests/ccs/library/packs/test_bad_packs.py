"""A bad pack gets one line from each command, harms no other, and the next backup replaces it."""

import os
import tarfile
from pathlib import Path

import pytest

from ccs import api
from ccs.core.workspace import Workspace
from ccs.demo.made_up import made_up_id
from ccs.library import keys
from journal.packs.format import LARGEST_RECORD
from tests.ccs.library.packs.capped import run_capped
from tests.ccs.library.packs.forging import OpenPack, entry, flipped, header, zeros
from tests.ccs.library.packs.pack_support import ALL, CART, backed_up, said_in, the_line
from tests.ccs.library.share_support import LOGIN, Computer, library_of, said
from tests.support.cli import snapshot

FIRST_PACK, MIDDLE, LAST = range(3)


def rewrite(change):
    return lambda pack: pack.path.write_bytes(change(pack.data))


def with_entry(*arguments):
    return lambda pack: pack.save([header(*arguments)])


def with_file(path):
    return lambda pack: pack.add_file(path.format(root=pack.path.parents[4]))


def with_a_longer_piece(pack):
    name, _ = pack.entries.popitem()
    pack.save([header(name, 256 << 20)], zeros(256))


def with_a_link_for_its_piece(pack):
    name, _ = pack.entries.popitem()
    pack.save([header(name, 0, tarfile.SYMTYPE, "../../outside")])


def with_other_bytes(pack):
    name, data = pack.entries.popitem()
    pack.save([entry(name, flipped(data, 200))])


def with_a_huge_record(pack):
    pack.save(record=b" " * (LARGEST_RECORD + 1))


def with_a_crowded_record(pack):
    pack.save(record=b'{"format":2,"state":"a","pieces":[],"about":{"a":[%b0]}}' % (b"[]," * 9**7))


def in_a_long_directory(pack):
    pack.record["about"]["directory"] += "/" + "a" * 256
    pack.save()


def under_another_key(pack):
    pack.secret = keys.new_secret()
    pack.save()


def as_a_link(pack):
    pack.path.symlink_to(pack.path.rename(pack.path.parents[4] / "elsewhere"))


def as_a_pipe(pack):
    pack.path.unlink()
    os.mkfifo(pack.path)


def remove(pack):
    pack.path.unlink()


ENDLESS_HEADER = b"age-encryption.org/v1\n" + b"-> a b\n\n" * 100_000
OUTSIDE = "it names a file outside"
# By name: the pack, its damage, the words for that, and how many messages are still sound.
BOTH = {
    "a bit of the record": (MIDDLE, rewrite(lambda data: flipped(data, 300)), "damaged", 2),
    "a bit of the data": (LAST, rewrite(lambda data: flipped(data, -400)), "damaged", 3),
    "a bit of the first data": (FIRST_PACK, rewrite(lambda d: flipped(d, -9)), "damaged", 0),
    "first cut": (FIRST_PACK, rewrite(lambda data: data[:250]), "cut short", 0),
    "middle cut": (MIDDLE, rewrite(lambda data: data[:-400]), "cut short", 2),
    "last cut": (LAST, rewrite(lambda data: data[:-1]), "cut short", 3),
    "empty": (LAST, rewrite(lambda data: b""), "cut short", 3),
    "first missing": (FIRST_PACK, remove, "is missing", 0),
    "middle missing": (MIDDLE, remove, "is missing", 2),
    "256 MB after its end": (LAST, lambda p: p.save(zeros(256)), "expands past", 3),
    "256 MB in a piece": (LAST, with_a_longer_piece, "does not expand to the size", 3),
    "a huge record": (LAST, with_a_huge_record, "of a possible size", 3),
    "an entry with ..": (LAST, with_entry("../../outside"), "expands past", 3),
    "an absolute entry": (LAST, with_entry("/outside"), "expands past", 3),
    "a link for a piece": (LAST, with_a_link_for_its_piece, "is a link", 3),
    "a path with ..": (LAST, with_file(f"{LOGIN}/../../../outside"), OUTSIDE, 3),
    "an absolute path": (LAST, with_file("{root}/outside"), OUTSIDE, 3),
}
PLAIN = {
    "a bit of the magic": (LAST, rewrite(lambda data: flipped(data, 0)), "damaged", 3),
    "other bytes": (LAST, with_other_bytes, "do not match their digests", 3),
    "a crowded record": (LAST, with_a_crowded_record, "more than any can", 3),
    "a deep path": (LAST, with_file(LOGIN + "/a" * 100_000), OUTSIDE, 3),
    "a name that no disk takes": (LAST, with_file(f"{LOGIN}/{'é' * 120}"), OUTSIDE, 3),
    "a directory that no disk takes": (LAST, in_a_long_directory, "cannot be", 3),
    "a path with backslashes": (LAST, with_file(rf"{LOGIN}\..\..\outside"), OUTSIDE, 3),
    "a path into settings": (LAST, with_file("config/settings.json"), OUTSIDE, 3),
    "a path into packs": (LAST, with_file(f"{LOGIN}/ccs-packed-1-{'0' * 64}-a"), OUTSIDE, 3),
    "a link": (LAST, as_a_link, "a link", 3),
    "a pipe": (LAST, as_a_pipe, "not a file", 3),
}
ENCRYPTED = {
    "a bit of the age header": (MIDDLE, rewrite(lambda data: flipped(data, 40)), "damaged", 2),
    "an endless age header": (LAST, rewrite(lambda data: ENDLESS_HEADER), "damaged", 3),
    "another key": (LAST, under_another_key, "a key that this machine lacks", 3),
}
QUICK = {"a bit of the data", "another key"}
CASES = [
    pytest.param(
        encrypted,
        *case,
        id=f"{name}, {'encrypted' if encrypted else 'plain'}",
        marks=[] if name in QUICK else pytest.mark.slow,
    )
    for encrypted, cases in ((False, BOTH | PLAIN), (True, BOTH | ENCRYPTED))
    for name, case in cases.items()
]


@pytest.mark.parametrize(("encrypted", "which", "damage", "words", "sound"), CASES)
def test_a_bad_pack(tmp_path, encrypted, which, damage, words, sound):
    desk, laptop, tablet = backed_up(tmp_path, encrypted)
    damage(OpenPack(desk.packs()[which], library_of(Workspace(desk.home)).secret))

    listed, found, shown, _, _, *named = run_capped(
        (laptop, "list", "--json"),
        (laptop, "search", "Here is", "--json"),
        (laptop, "show", "cart"),
        (laptop, "show", LOGIN),
        (laptop, "doctor"),
        (desk, "backup", "--verify"),
        (laptop, "restore", "--all", "--apply"),
        (tablet, "share", "--apply"),
    )

    assert made_up_id("cart") in listed.out and made_up_id("cart") in found.out
    assert CART[1] in shown.out
    for result in named:
        assert words in the_line(result, desk.entry)
    assert said_in(laptop, "cart") == said_in(tablet, "cart") == CART
    assert said_in(laptop, "login") == ALL[:sound]
    assert said_in(tablet, "login") in ([], ALL[:sound])
    assert not list(tmp_path.rglob("outside"))

    desk.ccs.applied("backup")
    assert desk.ccs("backup", "--verify").code == 0
    laptop.ccs.applied("restore", "--all")
    assert said(laptop.login) == ALL


@pytest.mark.parametrize("lost", [1, 3])
def test_missing_last_packs_are_noticed_by_the_machine_that_wrote_them(tmp_path, lost):
    desk, laptop, _ = backed_up(tmp_path, encrypted=False)
    for path in desk.packs()[-lost:]:
        path.unlink()
    assert "is missing" in the_line(desk.ccs("backup", "--verify"), desk.entry)
    laptop.ccs.applied("restore", "--all")
    assert said_in(laptop, "login") == (ALL[:3] if lost == 1 else [])

    desk.ccs.applied("backup")
    assert desk.ccs("backup", "--verify", "--json").json["damaged"] == []
    assert desk.stored_said() == ALL


@pytest.mark.parametrize("small_ones", [9, 4])
def test_a_damaged_merged_pack_does_not_hide_the_small_ones(tmp_path, small_ones):
    desk, laptop, _ = backed_up(tmp_path, encrypted=False)
    for turn in range(6):
        desk.say(f"Turn {turn}")
        desk.write(str(desk.login), desk.login.read_bytes(), hours_ago=2)
        desk.share()
    api.merge_packs(Workspace(desk.home))
    *small, merged = desk.packs()
    merged.write_bytes(flipped(merged.read_bytes(), -9))
    assert len(small) == 9
    for path in small[small_ones:]:
        path.unlink()
    laptop.ccs("restore", "--all", "--apply")
    assert said(laptop.login) == said(desk.login)[: small_ones + 1]


def test_a_turn_since_the_last_backup_is_no_damage(tmp_path):
    desk, _, _ = backed_up(tmp_path, encrypted=False)
    assert desk.ccs("backup", "--verify", "--json").json["warnings"] == []
    desk.say("Later")
    result = desk.ccs("backup", "--verify", "--json")
    assert result.code == 0 and "1 session changed here" in result.json["warnings"][0]


def test_a_version_whose_packs_are_all_bad_gets_one_line(tmp_path):
    desk, _, _ = backed_up(tmp_path, encrypted=False)
    for path in desk.packs():
        path.write_bytes(b"rot")
    assert "2 more packs" in the_line(desk.ccs("backup", "--verify"), desk.entry)


def test_a_pack_that_passes_through_its_own_state_is_named(tmp_path):
    desk, _, _ = backed_up(tmp_path, encrypted=False)
    pack = OpenPack(desk.packs("cart")[0])
    pack.record["passes"] = [pack.record["state"]]
    pack.save()
    assert pack.path.parent.name in desk.ccs("library").err


@pytest.mark.parametrize("at", [20, -9], ids=["record", "data"])
def test_a_damaged_memory_is_not_hidden_by_another_extra(tmp_path, at):
    desk, laptop = Computer(tmp_path, "desk"), Computer(tmp_path, "laptop")
    desk.begin()
    desk.write(str(desk.login.parent / "memory" / "MEMORY.md"), b"Remember")
    desk.write(f"{desk.config}/CLAUDE.md", b"Be brief")
    desk.ccs.applied("backup")
    [memory] = desk.entry.parent.glob("0000*/v1-*/*")
    memory.write_bytes(flipped(memory.read_bytes(), at))

    assert "damaged" in the_line(desk.ccs("backup", "--verify"), memory)
    assert "damaged" in the_line(laptop.ccs("restore", "--all", "--apply"), memory)
    assert Path(laptop.config, "CLAUDE.md").read_bytes() == b"Be brief"

    desk.ccs.applied("backup")
    assert desk.ccs("backup", "--verify").code == 0
    laptop.ccs.applied("restore", "--all")
    assert (laptop.login.parent / "memory" / "MEMORY.md").read_bytes() == b"Remember"


@pytest.mark.parametrize("path", ["memory/../../../settings.json", "settings.json", "/outside"])
def test_an_extra_cannot_name_a_file_outside_its_place(tmp_path, path):
    desk, laptop = Computer(tmp_path, "desk"), Computer(tmp_path, "laptop")
    desk.write(str(desk.login.parent / "memory" / "MEMORY.md"), b"Remember")
    desk.ccs.applied("backup")
    [memory] = desk.entry.parent.glob("0000*/v1-*/*")
    OpenPack(memory).add_file(path)
    before = snapshot(tmp_path)
    assert OUTSIDE in the_line(laptop.ccs("restore", "--all", "--apply"), memory)
    assert snapshot(tmp_path) == before
