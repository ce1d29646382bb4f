"""A session's many small packs become a few, and nothing that could be restored is lost."""

import os
import shutil

import pytest

from tests.ccs.library.share_support import (
    FIRST,
    Computer,
    encrypt,
    files_in,
    merge,
    pair,
    published_pair,
    said,
    talk,
)


@pytest.mark.parametrize("encrypted", [False, True])
def test_the_packs_that_were_merged_go_a_week_later(tmp_path, encrypted):
    desk, laptop = pair(tmp_path)
    if encrypted:
        encrypt(desk, laptop)
    desk.begin()
    talk(desk, 8)
    assert not merge(desk).changes
    talk(desk, 1, hours_ago=0.9)
    assert not merge(desk).changes
    talk(desk, 1)
    before = files_in(desk.library)
    merge(desk)
    assert len(desk.packs()) == 11 and files_in(desk.library).items() > before.items()
    assert not merge(desk, after_days=6.9).changes
    merge(desk, after_days=0.2)
    assert len(desk.packs()) == 1 and desk.stored_transcript() == desk.login.read_bytes()
    assert desk.share()["result"] == "nothing_to_do"
    talk(desk, 1)
    laptop.share()
    assert len(desk.packs()) == 2 and said(laptop.login) == said(desk.login)


@pytest.mark.slow
def test_a_session_of_many_turns_settles_to_ten_files_at_most(tmp_path):
    desk = Computer(tmp_path, "desk")
    desk.begin()
    for day, turns in enumerate([9, 8, 7, 6, 5, 4, 12, 3]):
        # Each day's turns are smaller, so that earlier merged packs outweigh the later.
        talk(desk, turns, os.urandom(max(30_000 >> day * 2, 1)).hex())
        merge(desk, after_days=day % 3)
    merge(desk, after_days=8)
    assert len(files_in(desk.entry)) <= 10
    assert desk.stored_transcript() == desk.login.read_bytes()
    assert not merge(desk, after_days=8).changes and desk.ccs("backup", "--verify").code == 0


def test_a_late_pack_that_builds_on_a_state_inside_a_merged_one_restores(tmp_path):
    desk, laptop = published_pair(tmp_path)
    talk(desk, 3)
    twin = desk.clone()
    talk(twin, 1, "Twin")
    late = desk.packs()[-1]
    on_its_way = late.rename(tmp_path / "on its way")
    talk(desk, 6)
    merge(desk)
    merge(desk, after_days=8)
    assert len(desk.packs()) == 1
    on_its_way.rename(late)
    assert desk.ccs("backup", "--verify").code == 0
    laptop.ccs.applied("library", "restore", "login")
    restored = sorted(map(said, laptop.login.parents[1].glob("*/*.jsonl")))
    assert restored == [said(desk.login), said(twin.login)]


def test_merging_what_was_built_inside_a_merged_pack_leaves_that_packs_own_end(tmp_path):
    desk, _ = published_pair(tmp_path)
    twin = desk.clone()
    talk(desk, 8)
    merge(desk)
    talk(twin, 1, "Twin")
    merge(desk, after_days=8)
    talk(twin, 8, "Twin")
    merge(twin)
    merge(twin, after_days=8)
    assert len(desk.packs()) == 2
    stories = [desk.stored_said(version=number) for number in range(len(desk.copies()))]
    assert stories == [said(twin.login), said(desk.login)]


def test_two_clones_never_remove_each_others_equal_merged_packs(tmp_path):
    desk, _ = published_pair(tmp_path)
    talk(desk, 8)
    twin, small = desk.clone(), set(desk.packs())
    merge(desk)
    [ours] = set(desk.packs()) - small
    on_its_way = ours.rename(tmp_path / "on its way")
    merge(twin)
    on_its_way.rename(ours)
    desk.let_days_pass(8)
    both = shutil.copytree(desk.entry, tmp_path / "before either has heard of a removal")
    left = []
    for computer in (desk, twin):
        shutil.copytree(both, desk.entry, dirs_exist_ok=True)
        merge(computer)
        left.append(desk.packs())
    assert left[0] == left[1] and len(left[0]) == 1
    assert desk.stored_transcript() == desk.login.read_bytes()


def test_nothing_goes_for_a_merged_pack_that_has_rotted(tmp_path):
    desk, _ = published_pair(tmp_path)
    talk(desk, 8)
    merge(desk)
    *small, merged = desk.packs()
    merged.write_bytes(merged.read_bytes()[:-10])
    desk.let_days_pass(8)
    merge(desk)
    assert set(small) <= set(desk.packs())
    conversation = said(desk.login)
    desk.login.unlink()
    desk.ccs("library", "restore", "login", "--apply")
    assert said(desk.login) == conversation != FIRST


def test_a_small_pack_that_has_rotted_stays_and_stops_no_other_from_going(tmp_path):
    desk, _ = published_pair(tmp_path)
    talk(desk, 8)
    merge(desk)
    rotten, merged = desk.packs()[3], desk.packs()[-1]
    rotten.write_bytes(rotten.read_bytes()[:-12] + bytes(12))
    assert "cannot be read" in desk.held("library", "exclude", "login")
    merge(desk, after_days=8)
    assert desk.packs() == [rotten, merged] and not merge(desk).changes
    assert desk.stored_transcript() == desk.login.read_bytes()


def test_the_agent_merges_and_undo_removes_nothing(tmp_path):
    desk = Computer(tmp_path, "desk")
    desk.begin()
    talk(desk, 9)
    assert desk.ccs("agent", "run", "--once", "--share").code == 0
    before = files_in(desk.library)
    desk.ccs("undo", "--apply")
    assert len(desk.packs()) == 10 and files_in(desk.library) == before
