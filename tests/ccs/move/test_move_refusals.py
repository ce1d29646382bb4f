"""`ccs.refused` also checks the exit code, and that no file changed and no operation was left."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pytest

from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import made_up_id
from tests.support.cli import CHECKOUT, edit_row, snapshot
from tests.support.namespaces import run_isolated


def test_an_unknown_session(ccs, login):
    [line] = ccs.refused("move", "nonesuch", login.new).splitlines()
    assert "No session matches" in line and "ccs list" in line


@pytest.mark.parametrize("name", ["logi", "", "  "])
def test_an_ambiguous_or_blank_session_lists_the_candidates(ccs, machine, login, name):
    machine.transcript("logic", login.old)
    message = ccs.refused("move", name, login.new)
    assert login.id[:8] in message and made_up_id("logic")[:8] in message


@pytest.mark.parametrize(
    ("target", "cause"),
    [("~/absent", "does not exist"), (f"~/{DEMO_MARK}", "is not a folder"), ("", "blank")],
)
def test_a_target_that_is_no_folder(ccs, login, target, cause):
    [line] = ccs.refused("move", "login", target).splitlines()
    assert cause in line


def test_a_shorter_transcript_at_the_target_is_not_overwritten(ccs, machine, login):
    machine.write(str(login.target), login.original.splitlines(keepends=True)[0])
    assert "never overwrites" in ccs.refused(*login.move, "--force")
    assert "never overwrites" in ccs(*login.move).err


def test_a_different_side_file_at_the_target(ccs, machine, login):
    for transcript, data in ((login.source, b"one"), (login.target, b"two")):
        machine.write(str(transcript.with_suffix("") / "result.txt"), data)
    assert "result.txt" in ccs.refused(*login.move)


def test_one_id_in_two_other_folders(ccs, machine, login):
    machine.transcript("login", machine.project("third"))
    assert "is in 2 folders" in ccs.refused(*login.move)


def test_a_transcript_that_is_gone(ccs, login):
    login.source.unlink()
    assert "no transcript" in ccs.refused(*login.move)


@pytest.mark.parametrize("field", ["sshConfig", "wslConfig"])
def test_a_remote_session(ccs, login, field):
    edit_row(login.rows[0], **{field: {}})
    assert "another machine" in ccs.refused(*login.move)


def run_cli_on(machine, session_id, started_at):
    """This process stands in for the CLI."""
    record = {"pid": os.getpid(), "sessionId": session_id, "startedAt": started_at * 1000}
    Path(machine.config, "sessions", f"{os.getpid()}.json").write_text(json.dumps(record))


def test_a_live_session_has_no_override(ccs, machine, login):
    run_cli_on(machine, login.id, time.time())
    assert f"process {os.getpid()}" in ccs.refused(*login.move, "--force")


def test_a_running_cli_blocks_only_its_own_session(ccs, machine, login):
    run_cli_on(machine, made_up_id("other"), time.time())
    ccs.applied(*login.move)


def test_a_record_left_by_an_earlier_holder_of_the_pid_does_not_block(ccs, machine, login):
    run_cli_on(machine, login.id, time.time() - 30 * 86_400)
    ccs.applied(*login.move)


@pytest.mark.parametrize(
    ("tracked", "minutes", "blocks"), [(False, 9, True), (False, 11, False), (True, 0, False)]
)
def test_a_recent_write_blocks_only_where_sessions_are_not_tracked(
    ccs, machine, login, tracked, minutes, blocks
):
    if not tracked:
        Path(machine.config, "sessions").rmdir()
    machine.write(str(login.source), login.original, hours_ago=minutes / 60)
    if blocks:
        assert "--force" in ccs.refused(*login.move)
    ccs.applied(*login.move, *(["--force"] if blocks else []))


@pytest.mark.parametrize(("strays", "blocks"), [(9, False), (10, True)])
def test_a_changed_naming_rule(ccs, machine, login, strays, blocks):
    for number in range(strays):
        path = os.path.join(machine.config, "projects", "v2", made_up_id(str(number)) + ".jsonl")
        machine.write(path, machine.turns(str(number), login.old, ["Hello"]), hours_ago=0.5)
    if blocks:
        assert "how it names them" in ccs.refused(*login.move, "--force")
    else:
        ccs.applied(*login.move)


def test_an_unknown_sidebar_layout(ccs, login):
    for row in login.rows:
        row.rename(row.parent.parent / row.name)
    assert "layout may have changed" in ccs.refused(*login.move)


def test_a_hard_linked_row(ccs, machine, login):
    os.link(login.rows[0], os.path.join(machine.home, "second-name"))
    assert "hard-linked" in ccs.refused(*login.move)


if os.name == "posix":

    def test_a_linked_sidebar(ccs, machine, login):
        real = shutil.move(login.sidebars[0], os.path.join(machine.home, "elsewhere"))
        os.symlink(real, login.sidebars[0])
        assert "through a link" in ccs.refused(*login.move)

    def test_a_linked_row_is_held_and_not_written_through(ccs, machine, login):
        login.rows[0].symlink_to(login.rows[0].rename(Path(machine.home, "elsewhere")))
        result = ccs(*login.move, "--apply")
        assert result.code == 3 and "a link" in result.out
        assert login.rows[0].is_symlink() and login.row_directories == [login.old, login.new]


if sys.platform == "linux":

    def test_rows_whose_names_differ_only_in_case_are_both_named(ccs, login):
        twin = login.rows[0].with_name(f"local_{login.rows[0].stem[6:].upper()}.json")
        shutil.copy(login.rows[0], twin)
        message = ccs.refused(*login.move, "--verbose")
        assert twin.name in message and login.rows[0].name in message

    def beside_the_app(ccs, *arguments):
        return run_isolated(ccs.command(*arguments), beside="claude-desktop", cwd=CHECKOUT)

    def test_the_running_app_is_named_in_the_plan_and_refuses_the_move(ccs, machine, login):
        Path(machine.home, DEMO_MARK).unlink()
        before = snapshot(machine.home)
        plan = beside_the_app(ccs, *login.move)
        assert plan.returncode == 0 and "would be refused: The Claude desktop app" in plan.stdout
        move = beside_the_app(ccs, *login.move, "--apply")
        assert move.returncode == 1 and "claude-desktop, process" in move.stderr
        assert snapshot(machine.home) == before

    def test_a_demo_home_ignores_the_app_and_any_other_refuses_undo(ccs, machine, login):
        assert beside_the_app(ccs, *login.move, "--apply").returncode == 0
        Path(machine.home, DEMO_MARK).unlink()
        undo = beside_the_app(ccs, "undo", "--apply")
        assert undo.returncode == 1 and "claude-desktop" in undo.stderr
        assert login.row_directories == [login.new] * 2
