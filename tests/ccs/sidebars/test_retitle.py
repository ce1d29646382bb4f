"""`retitle` names a session in its transcript, which is where Claude Code's picker looks."""

import json
import os
import time
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.transcript.facts import WINDOW
from ccs.demo.made_up import made_up_id
from tests.ccs.library.share_support import said, shared_pair
from tests.ccs.move.test_move_refusals import run_cli_on
from tests.ccs.only_copy.test_days_later import private_files, recover
from tests.support.cli import fields_of
from tests.support.killing import kill_after

FIRST = "Tell me about login"


@pytest.fixture
def transcript(machine):
    return Path(machine.transcript("login", machine.project("notes"), entrypoint="cli"))


def title(ccs):
    (session,) = ccs("list", "--json").json
    return session["title"]


def add(transcript, **record):
    with transcript.open("ab") as file:
        file.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")


def test_a_session_with_no_row_is_renamed_by_one_line_and_keeps_its_place(ccs, transcript):
    before, mtime = transcript.read_bytes(), transcript.stat().st_mtime_ns
    ccs.applied("retitle", "login", 'Café "☕"\n')

    record = json.loads(transcript.read_bytes().removeprefix(before))
    assert (record["type"], record["customTitle"]) == ("custom-title", 'Café "☕"')
    assert (title(ccs), transcript.stat().st_mtime_ns) == ('Café "☕"', mtime)
    assert ccs("retitle", "café", 'Café "☕"', "--json").json["result"] == "nothing_to_do"


def test_undo_and_redo_follow_a_session_that_has_gone_on_and_moved(ccs, machine, transcript):
    renamed = ccs.applied("retitle", "login", "Mine")["op_id"]
    with transcript.open("ab") as file:
        file.write(machine.turns("login", machine.project("notes"), ["More"], first=2))
    ccs.applied("move", "Mine", machine.project("shop"))

    undone = ccs.applied("undo", renamed)["op_id"]
    assert title(ccs) == FIRST
    ccs.applied("undo", undone)
    assert title(ccs) == "Mine" and "More" in ccs("show", "Mine", "--all").out


def test_undo_leaves_a_title_that_was_given_since(ccs, transcript):
    ccs.applied("retitle", "login", "Mine")
    add(transcript, type="custom-title", customTitle="Later")
    result = ccs("undo", "--apply")
    assert (result.code, title(ccs)) == (3, "Later") and "changed again" in result.out


def test_an_open_session_is_renamed_only_in_its_rows(ccs, machine, transcript):
    before = transcript.read_bytes()
    run_cli_on(machine, made_up_id("login"), time.time())
    assert "/rename" in ccs.refused("retitle", "login", "Mine")

    row = machine.row(machine.sidebar("work"), "login", machine.project("notes"))
    (note,) = ccs.applied("retitle", "login", "Mine")["notes"]
    assert "/rename" in note
    assert (fields_of(row)["title"], transcript.read_bytes()) == ("Mine", before)


def test_the_title_does_not_push_the_directory_out_of_sight(ccs, machine, transcript):
    shop = machine.project("shop")
    ccs.applied("move", "login", shop)
    moved = Path(machine.transcript_path("login", shop))
    add(moved, type="progress", data="x" * (WINDOW - 80 - len(shop) - 100))
    ccs.applied("retitle", "login", "A long title. " * 20)
    assert b'"relocatedCwd"' in moved.read_bytes()[-WINDOW:].partition(b"\n")[2]
    assert ccs("list", "--json").json[0]["cwd"] == shop


@pytest.mark.parametrize("goes_on", [False, True])
@pytest.mark.parametrize("phase", ["staged", "published", "committed", "retiring"])
def test_a_crash_leaves_one_title_or_the_other_and_no_litter(
    ccs, machine, transcript, phase, goes_on
):
    kill_after(phase, ccs.home, api.plan_retitle, "login", "Mine")
    more = machine.turns("login", machine.project("notes"), ["More"], first=2) * goes_on
    with transcript.open("ab") as file:
        file.write(more)

    assert recover(ccs) == {}
    assert title(ccs) == (FIRST if phase in ("staged", "published") else "Mine")
    assert transcript.read_bytes().count(b'"More"') == goes_on
    assert private_files(ccs.home) == []


def test_the_title_is_content_that_a_backup_keeps(ccs, transcript):
    ccs.applied("backup")
    ccs.applied("retitle", "login", "Mine")
    ccs.applied("backup")
    os.unlink(transcript)
    ccs.applied("restore", "Mine")
    assert title(ccs) == "Mine" and transcript.exists()


def test_a_copy_without_the_title_is_no_keeper(ccs, machine, transcript):
    plain = transcript.read_bytes()
    ccs.applied("retitle", "login", "Mine")
    machine.write(machine.transcript_path("login", machine.project("shop")), plain)
    ccs("repair", "--apply")
    assert any(b"Mine" in path.read_bytes() for path in Path(machine.config).rglob("*.jsonl"))


def test_a_title_given_on_one_machine_does_not_part_it_from_the_other(tmp_path):
    desk, lap = shared_pair(tmp_path)
    desk.ccs.applied("retitle", "login", "Mine")
    lap.say("More", "Done")
    desk.share()
    assert "newer turns here" in lap.share()["notes"][0]
    assert lap.share()["notes"] == desk.share()["notes"] == []
    assert said(desk.login) == said(lap.login) and "More" in said(desk.login)
    assert api.list_sessions(api.Workspace(desk.home)).sessions[0].title == "Mine"
