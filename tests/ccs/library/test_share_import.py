"""What arrives from another machine."""

import os
import time
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from ccs.library.importing.importer import fork_id
from tests.ccs.library.share_support import (
    DAY,
    FIRST,
    LOGIN,
    Computer,
    files_in,
    hours_old,
    lines_of,
    pair,
    published_pair,
    said,
    shared_pair,
)
from tests.support.cli import edit_row, fields_of


@pytest.mark.parametrize("format", [1, 2])
def test_a_session_arrives_stamped_with_its_mtime_and_a_row_where_signed_in(tmp_path, format):
    desk, laptop = published_pair(tmp_path, format)
    other = laptop.sidebar("other")
    laptop.share()
    stamp = {"type": "relocated", "sessionId": LOGIN, "relocatedCwd": laptop.shop}
    assert lines_of(laptop.login) == [*lines_of(desk.login), stamp]
    assert laptop.login.stat().st_mtime_ns == desk.login.stat().st_mtime_ns
    here = {"cwd": laptop.shop, "originCwd": laptop.shop}
    assert fields_of(laptop.login_row).items() >= (fields_of(desk.login_row) | here).items()
    assert os.listdir(other) == []


@pytest.mark.parametrize(("days", "expected"), [(22, 22), (24, 0)])
def test_a_cli_session_gets_no_row_and_an_mtime_that_lasts_a_week(tmp_path, days, expected):
    desk, laptop = pair(tmp_path)
    desk.transcript("login", desk.shop, hours_ago=days * DAY, entrypoint="cli")
    desk.share("--days", 30)
    assert laptop.share()["result"] == "nothing_to_do"
    laptop.share("--days", 30)
    assert round(hours_old(laptop.login) / DAY) == expected
    assert os.listdir(laptop.work) == []


def test_an_existing_row_takes_the_title_and_keeps_its_grants(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    laptop.share()
    edit_row(laptop.login_row, permissionMode="plan")
    edit_row(desk.login_row, title="Renamed", titleSource="user")
    desk.share()
    laptop.share()
    row = fields_of(laptop.login_row)
    assert (row["title"], row["permissionMode"], row["cwd"]) == ("Renamed", "plan", laptop.shop)


def test_a_row_follows_to_the_conversation_after_a_clear(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    desk.transcript("next", desk.shop, hours_ago=0.1)
    desk.row(desk.work, "login", desk.shop, "next", 0.1, priorCliSessionIds=[LOGIN])
    desk.share()
    laptop.share()
    assert os.listdir(laptop.work) == [laptop.login_row.name]
    assert fields_of(laptop.login_row)["cliSessionId"] == made_up_id("next")


def test_41_lines_are_fast_forwarded_to_251_and_the_longer_side_is_left(tmp_path):
    desk, laptop = pair(tmp_path)
    turns = [f"Turn {number}" for number in range(251)]
    desk.transcript("login", desk.shop, turns)
    laptop.transcript("login", laptop.shop, turns[:41])
    longer, shorter = desk.login.read_bytes(), laptop.login.read_bytes()
    for computer in (laptop, desk, laptop):
        computer.share()
    assert said(laptop.login) == turns and laptop.login.read_bytes().startswith(shorter)
    assert lines_of(laptop.login)[-1]["relocatedCwd"] == laptop.shop
    assert desk.login.read_bytes() == longer


def test_a_conversation_goes_round_three_machines(tmp_path):
    computers = [*shared_pair(tmp_path), Computer(tmp_path, "third")]
    for number, computer in enumerate([*computers, computers[0]]):
        computer.share()
        computer.say(f"Turn {number}")
        computer.share()
    assert said(computers[0].login) == [*FIRST, "Turn 0", "Turn 1", "Turn 2", "Turn 3"]


def test_a_diverged_session_is_held_until_forked_and_the_fork_is_remembered(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    desk.say("On the desk")
    laptop.say("On the laptop")
    desk.share()
    assert f"--fork {LOGIN[:8]}" in laptop.held()
    laptop.share("--fork", LOGIN[:8])
    desk.say("Again")
    desk.share("--publish-only")
    laptop.share()
    fork = laptop.login.with_stem(fork_id("desk", LOGIN))
    assert said(fork) == [*FIRST, "On the desk", "Again"]
    assert said(laptop.login) == [*FIRST, "On the laptop"]
    rows = {
        row["title"]: row["cliSessionId"] for row in map(fields_of, Path(laptop.work).iterdir())
    }
    assert rows == {"login": LOGIN, "login (from desk)": fork.stem}
    laptop.share()
    assert "went on separately" in desk.held()
    assert os.listdir(desk.login.parent) == [desk.login.name]  # its own turns do not come back


def test_a_session_that_is_open_here_is_held(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    desk.say("More")
    desk.share()
    live = laptop.open_login()
    assert "open here, on laptop" in laptop.held()
    live.unlink()
    laptop.share()
    assert said(laptop.login) == [*FIRST, "More"]


@pytest.mark.parametrize("ending", ["exit", "ten minutes", "a clock that is 30 days ahead"])
def test_a_session_that_is_open_there_is_held(tmp_path, ending):
    desk, laptop = pair(tmp_path)
    desk.begin()
    live = desk.open_login()
    desk.share()
    assert "open on desk" in laptop.held()
    if ending == "exit":
        live.unlink()
        desk.share()
    else:
        seconds = -601 if ending == "ten minutes" else 30 * DAY * 3600
        desk.misstate(live_at=int(time.time() + seconds) * 1000)
    laptop.share()
    assert said(laptop.login) == FIRST


@pytest.mark.parametrize("name", ["login", "row login"])
def test_a_session_deleted_here_stays_deleted(tmp_path, name):
    _, laptop = published_pair(tmp_path)
    laptop.write(os.path.join(laptop.work, f"deleted_{made_up_id(name)}"), b"1")
    assert laptop.share()["skipped"] == {"deleted": 1}
    assert not laptop.login.exists() and not laptop.login_row.exists()


def test_undo_takes_an_import_out(tmp_path):
    _, laptop = published_pair(tmp_path)
    before = files_in(laptop.home)
    laptop.share()
    laptop.ccs.applied("undo")
    assert files_in(laptop.home) == before


@pytest.mark.parametrize("cause", ["library lost it", "went on here"])
def test_undo_keeps_an_import_that_has_become_the_only_copy(tmp_path, cause):
    desk, laptop = shared_pair(tmp_path)
    laptop.say("More") if cause == "went on here" else desk.packs()[0].unlink()
    assert "no other file holds all of" in laptop.held("undo")


def test_undo_leaves_imported_turns(tmp_path):
    desk, laptop = shared_pair(tmp_path)
    desk.say("More")
    desk.share()
    laptop.share()
    assert "Turns that were added to a transcript stay" in laptop.ccs("undo", "--apply").out
    assert said(laptop.login) == [*FIRST, "More"]
