"""A bad copy in format 1 is named and passed over, and writes nothing. Packs are in packs/."""

import os
import shutil
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.ccs.library.share_support import FIRST, LOGIN, pair, published_pair, said
from tests.support.cli import edit_row, fields_of, snapshot


def passed_over(root, laptop):
    before = snapshot(root)
    message = laptop.held()
    assert snapshot(root) == before
    return message


@pytest.mark.parametrize(
    "path",
    [
        "../outside",
        f"{LOGIN}/../../outside",
        "{root}/outside",
        rf"{LOGIN}\..\outside",
        "C:/outside",
        "config/settings.json",
        f"config/hooks/{LOGIN}/run",
        "memory/MEMORY.md",
        f"{made_up_id('other')}/note",
        f"{LOGIN}.desktop-released.json",
    ],
)
def test_a_name_outside_the_sessions_place(tmp_path, path):
    desk, laptop = published_pair(tmp_path, format=1)
    [file] = fields_of(desk.record)["files"]
    edit_row(desk.record, files=[file, file | {"path": path.format(root=tmp_path)}])
    assert f"{desk.entry}: its record is passed over: it names" in passed_over(tmp_path, laptop)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"id": "../outside"}, "its id is not valid"),
        ({"id": made_up_id("other")}, "its id is not valid"),
        ({"format": 2, "files": "new"}, "needs a newer ccs"),
        ({"last_used": 10**30}, "passed over"),
        ({"files": []}, "passed over"),
    ],
)
def test_a_bad_record(tmp_path, fields, cause):
    desk, laptop = published_pair(tmp_path, format=1)
    edit_row(desk.record, **fields)
    message = passed_over(tmp_path, laptop)
    assert str(desk.entry) in message and cause in message
    assert laptop.ccs("list", "--json").json == []


@pytest.mark.parametrize("part", ["machine", "entry", "record", "copy"])
def test_a_link_is_not_followed(tmp_path, part):
    desk, laptop = published_pair(tmp_path, format=1)
    path = desk.entry.parent if part == "machine" else getattr(desk, part)
    path.symlink_to(path.rename(tmp_path / "outside"))
    assert "a link" in passed_over(tmp_path, laptop)
    assert laptop.ccs("list", "--json").json == []


DAMAGE = {
    "cut": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "changed": lambda path: path.write_bytes(path.read_bytes().replace(b'":', b'";')),
    "placeholder": lambda path: path.rename(path.with_name(f".{path.name}.icloud")),
}


@pytest.mark.parametrize(
    ("part", "damage"),
    [*(("copy", each) for each in DAMAGE), ("record", "cut"), ("record", "placeholder")],
)
def test_a_half_synced_file_is_tried_again(tmp_path, part, damage):
    desk, laptop = published_pair(tmp_path, format=1)
    path = getattr(desk, part)
    whole = path.read_bytes()
    DAMAGE[damage](path)
    assert str(desk.entry) in passed_over(tmp_path, laptop)
    path.write_bytes(whole)
    laptop.share()
    assert said(laptop.login) == FIRST


def test_a_late_side_file_holds_its_session_and_no_other(tmp_path):
    desk, laptop = pair(tmp_path)
    desk.begin()
    desk.begin("cart")
    desk.write(str(desk.login.parent / LOGIN / "note"), b"note")
    desk.share_in_format_1()
    (desk.entry / LOGIN / "note").unlink()
    assert "has not arrived" in laptop.ccs("share", "--apply").out
    assert os.listdir(laptop.login.parent) == [f"{made_up_id('cart')}.jsonl"]


def test_conflict_copies_are_named_and_left(tmp_path):
    desk, laptop = published_pair(tmp_path, format=1)
    marks = (".sync-conflict-20260101-120000-A", " (a conflicted copy)", " (1)", " 2", "-DESK")
    copies = [
        shutil.copy(path, path.with_stem(path.stem + mark))
        for path in (desk.copy, desk.record)
        for mark in marks
    ]
    notes = "\n".join(laptop.share()["notes"])
    assert [path for path in copies if str(path) not in notes] == []
    assert os.listdir(laptop.login.parent) == [laptop.login.name]


def test_a_row_brings_no_grants_and_no_directory_of_its_own(tmp_path):
    desk, laptop = published_pair(tmp_path, format=1)
    extra = {"permissionMode": "bypassPermissions", "cwd": "/", "worktreePath": "/", "pid": 1}
    edit_row(desk.record, row=fields_of(desk.record)["row"] | extra)
    laptop.share()
    row = fields_of(laptop.login_row)
    assert [row.get(name) for name in extra] == ["default", laptop.shop, None, None]


def test_a_row_with_a_bad_id_is_not_written(tmp_path):
    desk, laptop = published_pair(tmp_path, format=1)
    edit_row(desk.record, row={"sessionId": "local_/../../outside"})
    before = snapshot(laptop.data_dir)
    assert "has a bad id" in laptop.ccs("share", "--apply").out
    assert snapshot(laptop.data_dir) == before


def test_nothing_is_published_through_a_link_or_over_a_newer_format(tmp_path):
    desk, _ = published_pair(tmp_path, format=1)
    desk.say("More")
    edit_row(desk.record, format=2)
    assert "a newer ccs wrote" in passed_over(tmp_path, desk)
    shutil.rmtree(desk.entry)
    desk.entry.symlink_to(Path(desk.shop))
    assert "leads through a link" in passed_over(tmp_path, desk)
