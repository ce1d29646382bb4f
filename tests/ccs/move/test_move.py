"""What a move does to the files."""

import json
import os
import shutil
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.cli import edit_row, fields_of, file_at, snapshot


def test_a_dry_run_shows_the_changes_and_makes_none(ccs, machine, login):
    before = snapshot(machine.home)
    assert "Add --apply to change 3 files" in ccs(*login.move).out
    plan = ccs(*login.move, "--json").json
    assert (plan["op_type"], plan["result"], plan["op_id"]) == ("move", "planned", None)
    assert (plan["held"], plan["skipped"]) == ([], {})
    assert snapshot(machine.home) == before
    assert ccs("journal", "list", "--json").json == []
    assert ccs.applied(*login.move)["changes"] == plan["changes"]


def test_the_transcript_is_stamped_and_every_row_follows(ccs, login):
    for path in (login.source, *login.rows):
        path.chmod(0o640)
    transcript, rows = file_at(login.source), list(map(file_at, login.rows))
    ccs.applied(*login.move)
    assert file_at(login.target) == transcript._replace(
        data=login.original + login.stamp(login.new)
    )
    assert os.listdir(login.target.parent.parent) == [login.target.parent.name]
    for path, before in zip(login.rows, rows, strict=True):
        moved = {**json.loads(before.data), "cwd": login.new, "originCwd": login.new}
        assert fields_of(path) == moved
        assert file_at(path)._replace(data=None) == before._replace(data=None)
        assert os.listdir(path.parent) == [path.name]
    assert ccs("list", "--json").json[0]["cwd"] == login.new


def test_moving_it_again_is_nothing_to_do(ccs, login):
    ccs.applied(*login.move)
    again = ccs(*login.move, "--apply", "--json")
    assert (again.code, again.json["result"]) == (0, "nothing_to_do")
    assert len(ccs("journal", "list", "--json").json) == 1


def test_side_files_travel_and_the_neighbours_stay(ccs, machine, login):
    old, new = login.source.parent, login.target.parent
    side = [f"{login.id}/subagents/agent-1.jsonl", f"{login.id}.desktop-released.json"]
    files = {name: file_at(machine.write(str(old / name), name.encode())) for name in side}
    (old / login.id / "empty").mkdir()
    machine.transcript("neighbour", login.old)
    machine.write(str(old / "memory" / "MEMORY.md"), b"stays")
    ccs.applied(*login.move)
    assert {name: file_at(new / name) for name in side} == files
    assert (new / login.id / "empty").is_dir()
    assert set(os.listdir(old)) == {"memory", made_up_id("neighbour") + ".jsonl"}


def test_earlier_transcripts_follow_unless_another_row_opens_them(ccs, machine, login):
    for name in ("prior", "cleared", "claimed"):
        machine.transcript(name, login.old, hours_ago=5)
    machine.row(login.sidebars[0], "claimed", login.old)
    edit_row(login.rows[0], priorCliSessionIds=list(map(made_up_id, ("prior", "claimed", "gone"))))
    edit_row(login.rows[1], preClearCliSessionId=made_up_id("cleared"))
    ccs.applied(*login.move)
    moved = {made_up_id(name) for name in ("login", "prior", "cleared")}
    assert {path.stem for path in login.target.parent.iterdir()} == moved
    assert [path.stem for path in login.source.parent.iterdir()] == [made_up_id("claimed")]


def test_a_row_of_another_name_that_opens_it_follows(ccs, machine, login):
    other = machine.row(machine.sidebar("third"), "alias", login.old, opens="login")
    ccs.applied(*login.move)
    assert fields_of(other)["cwd"] == login.new


@pytest.mark.parametrize("flags", [[], ["--transcript-only"]])
def test_a_session_without_a_row_needs_no_flag(ccs, machine, login, flags):
    shutil.rmtree(machine.data_dir)
    ccs.applied(*login.move, *flags)
    assert login.target.read_bytes() == login.original + login.stamp(login.new)


def test_every_way_to_name_a_session(ccs, machine, login):
    machine.transcript("other", login.old)
    row = login.rows[0].stem
    for name in ("LOGI", login.id, login.id[:8].upper(), row, row.removeprefix("local_")[:8]):
        plan = ccs("move", name, "~/code/shop", "--json").json
        assert plan["changes"][0]["path"] == str(login.target)


def test_a_relative_directory(ccs, login, monkeypatch):
    monkeypatch.chdir(login.old)
    ccs.applied("move", "login", os.path.join("..", "shop", ""))
    assert login.row_directories == [login.new] * 2


def test_a_worktree_session_leaves_its_worktree_and_undo_returns_it(ccs, machine):
    repo, tree, new = map(machine.project, ("repo", "repo/.claude/worktrees/x", "shop"))
    source = Path(machine.transcript("a", tree))
    entered = {
        "type": "worktree-state",
        "worktreeSession": {"worktreePath": tree, "originalCwd": repo},
        "sessionId": made_up_id("a"),
    }
    source.write_bytes(source.read_bytes() + json.dumps(entered).encode() + b"\n")
    row = machine.row(machine.sidebar("work"), "a", tree, originCwd=repo, worktreePath=tree)
    before = file_at(row)
    ccs.applied("move", made_up_id("a"), new)
    lines = Path(machine.transcript_path("a", new)).read_bytes().splitlines()
    assert json.loads(lines[-2]) == {**entered, "worktreeSession": None}
    assert fields_of(row)["originCwd"] == new and "worktreePath" not in fields_of(row)
    ccs.applied("undo")
    assert json.loads(source.read_bytes().splitlines()[-2]) == entered
    assert file_at(row) == before


def test_moving_to_its_own_directory_refiles_a_legacy_folder(ccs, machine):
    directory = machine.project("my_app")
    right = Path(machine.transcript("a", directory))
    before = file_at(right)
    legacy = right.parent.rename(str(right.parent).removesuffix("my-app") + "my_app")
    ccs.applied("move", made_up_id("a"), directory)
    assert file_at(right) == before and not legacy.exists()


def test_directories_that_share_a_folder_need_only_the_stamp(ccs, machine, login):
    twin = login.old + "_x"
    other = login.old + ".x"
    for directory in (twin, other):
        os.mkdir(directory)
        ccs.applied("move", "login", directory)
    path = Path(machine.transcript_path("login", twin))
    assert path.read_bytes() == login.original + login.stamp(twin) + login.stamp(other)
    assert login.row_directories == [other] * 2


@pytest.mark.parametrize("ending", [b'{"type":"user","mess', b"\0" * 512], ids=["torn", "NUL"])
def test_the_stamp_gets_its_own_line_after_a_damaged_ending(ccs, login, ending):
    login.source.write_bytes(login.original + ending)
    assert ccs("list", "--json").json[0]["cwd"] == login.old
    ccs.applied(*login.move)
    assert login.target.read_bytes() == login.original + ending + b"\n" + login.stamp(login.new)


def test_half_an_emoji_works_like_any_other_text(ccs, login):
    data = login.original.replace(b"Tell me", rb"Tell \ud83d me")
    login.source.write_bytes(data)
    for row in login.rows:
        edit_row(row, title="login \ud83d")
    assert ccs("list", "--json").json[0]["title"] == "login \ud83d"
    assert ccs(*login.move, "--apply").code == 0
    assert login.target.read_bytes() == data + login.stamp(login.new)
    assert fields_of(login.rows[0])["title"] == "login \ud83d"
    assert ccs("journal", "show").code == 0


def test_an_identical_copy_at_the_target_becomes_the_only_one(ccs, machine, login):
    machine.write(str(login.target), login.original)
    ccs.applied(*login.move)
    assert not login.source.exists()
    assert login.target.read_bytes() == login.original + login.stamp(login.new)


def test_a_damaged_row_of_another_session_does_not_block(ccs, machine, login):
    damaged = machine.write(machine.row_path(login.sidebars[0], "other"), b"\0" * 99)
    before = file_at(damaged)
    ccs.applied(*login.move)
    assert login.row_directories == [login.new] * 2 and file_at(damaged) == before


def test_its_own_damaged_row_is_held(ccs, login):
    login.rows[0].write_bytes(b"")
    result = ccs(*login.move, "--apply", "--json")
    assert (result.code, result.json["result"]) == (3, "completed")
    assert [held["subject"] for held in result.json["held"]] == [str(login.rows[0])]
    assert login.rows[0].read_bytes() == b"" and fields_of(login.rows[1])["cwd"] == login.new


if os.name == "posix":  # On Windows, making a link needs a privilege.

    def test_a_linked_directory_is_filed_under_its_real_path(ccs, machine, login):
        link = Path(machine.home, "link")
        link.symlink_to(login.new)
        ccs.applied("move", "login", link)
        assert login.target.read_bytes() == login.original + login.stamp(login.new)
        assert login.row_directories == [login.new] * 2

    def test_one_file_under_two_folder_names_is_not_two_copies(ccs, login):
        login.target.parent.symlink_to(login.source.parent)
        assert len(ccs("list", "--json").json) == 1
        ccs.applied(*login.move)
        assert login.target.read_bytes() == login.original + login.stamp(login.new)
        assert login.source.samefile(login.target)
