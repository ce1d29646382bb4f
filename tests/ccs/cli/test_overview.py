"""A bare `ccs` says what it found, and its next command deals with that."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from ccs import api
from ccs.cli.parsing import parse
from tests.support.cli import Ccs
from tests.support.killing import kill_after

APP_WORDS = re.compile(r"\b(rows?|sidebars?|desktop|app|agent|mirror|Harnery)\b", re.I)


@pytest.fixture
def terminal(machine):
    """Three sessions and no desktop app. Claude Code deletes one of them in three days."""
    for name, project, days in ("login", "shop", 1), ("search", "shop", 2), ("old", "notes", 27):
        machine.transcript(name, machine.project(project), hours_ago=24 * days, entrypoint="cli")
    machine.sign_in("work", app=False)


def follow(ccs):
    """Run the next command, and return the kinds of what needed attention before."""
    before = ccs("--json").json
    command = [word for word in shlex.split(before["next"])[1:] if word != "--apply"]
    assert ccs(*command, "--apply").code == 0
    return [concern["kind"] for concern in before["found"]["concerns"]]


def test_it_counts_what_is_at_risk_until_that_is_backed_up(ccs, terminal):
    assert ccs().out.splitlines()[:2] == [
        "3 Claude Code sessions in 2 projects.",
        "3 have no backup. Claude Code will delete 1 within a week.",
    ]
    assert follow(ccs) == ["expiring_transcript", "no_backup"]
    assert "All are backed up" in ccs().out and ccs("--json").json["next"] == "ccs resume"


def test_what_a_backup_leaves_out_is_not_counted_for_ever(ccs, machine, terminal):
    machine.write(machine.transcript_path("empty", machine.project("shop")), b"", 24 * 29)
    ccs("library", "exclude", "old", "--apply")
    follow(ccs)
    assert ccs("--json").json["found"]["concerns"] == []
    assert "old" not in ccs("doctor").out


def test_each_next_command_deals_with_the_most_pressing_thing(ccs, machine):
    shop, old, new = machine.project("shop"), machine.sidebar("work"), machine.sidebar("personal")
    for name in "login", "search", "lost":
        machine.transcript(name, shop)
    machine.row(old, "login", shop), machine.row(old, "search", shop)
    machine.sign_in("personal")
    os.rename(shop, f"{shop}-2")
    kill_after("staged", ccs.home, api.plan_retitle, "login", "Mine")

    first = [follow(ccs)[0] for _ in range(5)]
    later = ["directory_gone", "in_other_accounts", "to_repair", "no_backup"]
    assert first == ["unfinished_operation", *later]
    assert len(os.listdir(new)) == 3 and ccs("--json").json["found"]["concerns"] == []
    assert "2 accounts" in ccs().out


def test_on_a_new_machine_it_offers_the_backup(ccs, machine, terminal):
    ccs.applied("backup")
    shutil.rmtree(Path(machine.config, "projects"))
    assert "3 are only in the backup" in ccs().out
    assert follow(ccs) == ["only_in_backup"]
    assert ccs("--json").json["found"]["only_in_backup"] == 0


def test_an_unplugged_backup_is_not_taken_for_none(ccs, terminal, tmp_path):
    ccs.applied("backup", tmp_path / "drive")
    os.rename(tmp_path / "drive", tmp_path / "away")
    assert "is not there" in ccs().out and "no backup" not in ccs().out
    assert ccs("--json").json["found"]["not_backed_up"] is None


def test_it_lists_the_commands_even_if_it_cannot_look(tmp_path):
    absent = Ccs(str(tmp_path / "absent"))
    result = absent()
    assert result.code == 0 and "does not exist" in result.err and "ccs doctor" in result.out
    assert absent("--json").json["found"] is None


def test_it_fits_a_small_terminal_and_each_command_parses(ccs, two):
    two.session("login", two.work)
    lines = ccs().out.splitlines()
    table = lines[lines.index("") + 1 : -2]
    assert len(lines) < 24 and max(map(len, table)) < 80
    assert all(parse(re.split("  +", line)[1].split()[1:]).command for line in table)


def test_anonymize_hides_the_folders(ccs, machine):
    machine.transcript("login", machine.project("secret plans"))
    os.rename(machine.project("secret plans"), f"{machine.home}/code/secret plans 2")
    assert "secret" in ccs().out and "plans" not in ccs("--anonymize").out


def test_a_terminal_user_reads_no_word_of_the_other_program(ccs, machine, terminal, tmp_path):
    shop, notes = machine.project("shop"), machine.project("notes")
    reading = [[], ["list"], ["show", "login"], ["search", "login"], ["doctor"], ["status"]]
    reading += [["profiles"], ["library"], ["journal"], ["show", "login", "--files"]]
    changing = [["retitle", "login", "Login"], ["move", "login", notes], ["undo"], ["repair"]]
    changing += [["backup", "--auto"], ["move", "--project", shop, notes], ["restore", "--all"]]
    changing += [["share", "--dir", tmp_path / "sync"], ["backup", "--file", tmp_path / "f"]]
    for command in [*reading, *([*each, "--apply"] for each in changing), *reading]:
        result = ccs(*command)
        said = (result.out + result.err).replace(str(tmp_path.resolve()), "")
        assert (command, result.code, APP_WORDS.findall(said)) == (command, 0, [])


@pytest.mark.parametrize("command", ["sync", "mirror", "tidy", "accounts"])
def test_a_command_for_the_app_says_so_and_names_what_a_terminal_has(ccs, terminal, command):
    result = ccs(command)
    said = result.out + result.err
    assert "for the desktop app" in said and "`ccs profiles" in said and "Harnery" not in said


def test_a_folder_that_is_gone_without_a_trace_comes_after_the_backup(ccs, machine, terminal):
    os.rename(machine.project("shop"), f"{machine.home}/elsewhere")
    machine.transcript("scratch", os.path.abspath("/no/such/throwaway"), entrypoint="cli")
    assert "shop is gone, which strands 2" in ccs().out and "throwaway" not in ccs().out
    assert follow(ccs) == ["expiring_transcript", "no_backup", "directory_gone"]
    assert "ccs move --project" in ccs("repair").out


def test_in_a_new_config_folder_it_offers_to_cover_both(ccs, machine, terminal, monkeypatch):
    ccs.applied("backup")
    work = os.path.join(machine.home, ".claude-work")
    machine.write(os.path.join(work, ".claude.json"), b"{}")
    assert ccs("profiles", "--json").json["candidates"] == [work]

    environ = {"HOME": machine.home, "USERPROFILE": machine.home, "CLAUDE_CONFIG_DIR": work}
    for name, value in environ.items():
        monkeypatch.setenv(name, value)
    found = api.glance(api.Workspace())
    assert (found.only_in_backup, [each.kind for each in found.concerns]) == (0, ["other_profile"])
