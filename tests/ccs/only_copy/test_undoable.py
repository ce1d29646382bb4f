"""Undo walks back past what it cannot reverse, and never hides a change that it has made."""

import os
import subprocess

import pytest

from tests.ccs.library.share_support import published_pair
from tests.support.cli import CHECKOUT, fields_of, snapshot


def test_an_undo_that_can_change_nothing_says_so_and_the_next_goes_on(tmp_path):
    desk, _ = published_pair(tmp_path)
    desk.ccs.applied("retitle", "--only", "login", "--title", "renamed")
    update = desk.share()
    listed = {op["op_id"]: op for op in desk.ccs("journal", "list", "--json").json}
    assert update["undoable"] is listed[update["op_id"]]["undoable"] is False
    waiting = desk.ccs("undo", "--list", "--json").json
    assert [op["op_type"] for op in waiting] == ["retitle"]

    before = snapshot(tmp_path)
    first = desk.ccs("undo", "--apply")
    assert first.code == 0 and "Nothing" in first.out and "retitle" not in first.out
    assert snapshot(tmp_path) == before
    desk.ccs.applied("undo")
    assert fields_of(desk.login_row)["title"] == "login"


def to_a_full_disk(ccs, *arguments):
    with open("/dev/full", "w") as full:
        command = ccs.command(*arguments)
        done = subprocess.run(command, cwd=CHECKOUT, stdout=full, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


if os.path.exists("/dev/full"):

    @pytest.mark.parametrize("form", [[], ["--json"]])
    def test_an_undo_whose_report_fails_says_that_it_was_made(ccs, login, form):
        ccs.applied(*login.move)
        code, message = to_a_full_disk(ccs, "undo", "--apply", *form)
        assert (code, login.row_directories) == (0, [login.old] * 2)
        [line] = message.splitlines()
        assert "The change was made" in line and "try again" not in line

    @pytest.mark.parametrize(
        "command",
        [
            ["library", "exclude", "login", "--apply"],
            ["library", "name", "desk"],
            ["agent", "install"],
        ],
        ids=lambda command: command[1],
    )
    def test_so_does_a_change_that_is_no_operation(ccs, login, command):
        code, message = to_a_full_disk(ccs, *command)
        assert code == 0 and "The change was made" in message

    def test_a_plan_whose_report_fails_claims_no_change(ccs, login):
        code, message = to_a_full_disk(ccs, *login.move)
        assert code == 1 and "try again" in message
