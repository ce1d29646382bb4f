"""Messages that must name the real cause, since a wrong one leads to a harmful next step."""

import os
import subprocess
import sys

import pytest

from ccs import api
from tests.support.cli import CHECKOUT, python_module, run_child


def crash(machine, login, phase):
    run_child(python_module("ccs.demo.crash", machine.home, "login", login.new, phase))


def test_a_sound_log_under_other_locations_is_not_called_damaged(machine, login):
    crash(machine, login, "stamped")
    environ = {"HOME": machine.home, "CLAUDE_CONFIG_DIR": machine.project("other config")}
    environ["USERPROFILE"] = machine.home
    with pytest.raises(api.Refusal, match="again with the CLAUDE_CONFIG_DIR") as refusal:
        api.recover(api.Workspace(environ=environ), apply=True)
    assert "--abandon" not in str(refusal.value)


def test_a_cut_row_of_this_session_is_held(ccs, login):
    login.rows[1].unlink()
    login.rows[0].write_bytes(login.rows[0].read_bytes()[:-9])
    result = ccs("move", login.id, login.new, "--apply", "--json")
    assert result.code == 3
    assert [held["subject"] for held in result.json["held"]] == [str(login.rows[0])]


def test_an_unfinished_operation_shows_in_list_and_in_an_empty_plan(machine, ccs, login):
    crash(machine, login, "stamped")
    assert "ccs recover" in ccs("list").err
    assert "ccs recover --apply" in ccs("undo").out


def test_an_undo_that_cannot_happen_points_past_itself(ccs, login):
    ccs.applied(*login.move)
    login.target.unlink()
    result = ccs("undo", "--apply")
    assert result.code == 3
    assert "ccs undo --list" in result.out


if sys.platform == "linux":

    def test_a_full_stdout_is_one_line(ccs, login):
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                ccs.command("list"), cwd=CHECKOUT, stdout=full, stderr=subprocess.PIPE
            )
        assert done.returncode == 1
        assert done.stderr.count(b"\n") == 1 and b"No space left" in done.stderr

    def test_a_closed_stdout_is_no_error(ccs, login):
        done = subprocess.run(ccs.command("list"), cwd=CHECKOUT, preexec_fn=lambda: os.close(1))
        assert done.returncode == 0


def test_doctor_advises_only_recovery_for_a_half_moved_session(machine, ccs, login):
    crash(machine, login, "stamped")
    assert [each["fix"] for each in ccs("doctor", "--json").json["findings"]] == [
        "ccs recover --apply"
    ]
