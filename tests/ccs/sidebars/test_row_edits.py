"""`repoint`, `new-row` and `retitle`."""

import json
import os
import re
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.accounts import GRANTS, NO_GRANTS, STAYS_BEHIND, name_of, row_id
from tests.support.cli import fields_of, snapshot

RIGHT = made_up_id("right")
REPOINT = ("repoint", "--only", "login", "--to", RIGHT[:8])
NEW_ROW = ("new-row", "--to", RIGHT[:8])
RETITLE = ("retitle", "--only", "login", "--title", "Café ☕")


@pytest.fixture(autouse=True)
def rows(two):
    two.transcript("right", ["one", "two", "three"], hours_ago=3)
    return [two.session("login", where, **GRANTS, **STAYS_BEHIND) for where in (two.work, two.home)]


def changed_by(ccs, *command):
    before = snapshot(ccs.home)
    ccs.applied(*command)
    return [Path(path) for path, file in snapshot(ccs.home).items() if before.get(path) != file]


@pytest.mark.parametrize("command", [REPOINT, NEW_ROW, RETITLE])
def test_each_plans_first_repeats_harmlessly_and_is_undone(ccs, command):
    before = snapshot(ccs.home)
    assert ccs(*command, "--json").json["result"] == "planned"
    assert snapshot(ccs.home) == before
    assert ccs.applied(*command)["op_type"] == command[0]
    again = ("retitle", "--only", "café", *command[3:]) if command is RETITLE else command
    assert ccs(*again, "--apply", "--json").json["result"] == "nothing_to_do"
    ccs.applied("undo")
    after = snapshot(ccs.home)
    # A transcript only ever grows, so it gets its title back by another line.
    grown = [Path(path).stem for path in after | before if after.get(path) != before.get(path)]
    assert grown == [made_up_id("login")] * (command is RETITLE)


@pytest.mark.parametrize("command", [REPOINT, NEW_ROW])
def test_the_sidebar_is_the_signed_in_one_or_the_one_named(ccs, two, command):
    assert [path.parent for path in changed_by(ccs, *command)] == [two.work]
    ccs.applied("undo")
    two.disagree()
    assert "--account SIDEBAR" in ccs.refused(*command)
    assert "--live" in ccs(*command, "--live", name_of("home"), "--json").err
    for option in ("--store", "--live"):
        assert [path.parent for path in changed_by(ccs, *command, option, two.home)] == [two.home]
        ccs.applied("undo")


def test_repoint_changes_the_pointer_and_nothing_else(ccs, rows):
    old, before = made_up_id("login"), rows[0].read_bytes()
    assert "2 turns to 3; 2 exist only in the one being replaced" in ccs(*REPOINT).out
    ccs.applied(*REPOINT)
    assert rows[0].read_bytes() == before.replace(old.encode(), RIGHT.encode())
    [change] = ccs("journal", "show", "--json").json["changes"]
    assert change["fields"] == {"cliSessionId": {"before": old, "after": RIGHT}}


def test_repoint_refuses_what_would_break_the_sidebar(ccs, two):
    two.row("expired")
    assert "no transcript" in ccs.refused(*REPOINT[:-1], made_up_id("expired"))
    assert "No session matches" in ccs.refused(*REPOINT[:-1], "ffffffff")
    two.row("remote", sshConfig={})
    assert "another machine" in ccs.refused("repoint", "--only", "remote", "--to", RIGHT)
    two.row("right")
    assert "already opens" in ccs.refused(*REPOINT)


def test_a_new_row_is_built_from_the_transcript_alone(ccs, two):
    [path] = changed_by(ccs, *NEW_ROW)
    fields = fields_of(path)
    three_hours_ago = pytest.approx(two.claude_json.stat().st_mtime * 1000 - 7.2e6, abs=60_000)
    assert path.name == f"local_{RIGHT}.json"
    assert fields == {
        **{"sessionId": path.stem, "cliSessionId": RIGHT, "cwd": two.shop, "originCwd": two.shop},
        **{"createdAt": three_hours_ago, "lastActivityAt": three_hours_ago, "isArchived": False},
        **{"title": "one", "titleSource": "auto", "model": "claude-sonnet-4-5", **NO_GRANTS},
    }


def test_a_new_row_takes_the_title_given(ccs):
    [path] = changed_by(ccs, *NEW_ROW, "--title", "Mine")
    assert (fields_of(path)["title"], fields_of(path)["titleSource"]) == ("Mine", "user")


@pytest.mark.parametrize("blank", ["", " "])
@pytest.mark.parametrize("command", [NEW_ROW, RETITLE[:3]])
def test_a_blank_title_is_refused(ccs, command, blank):
    assert "blank" in ccs.refused(*command, "--title", blank)


@pytest.fixture
def registry(machine, two):
    """The session "tree" ran in a worktree that is leased to the row "holder"."""
    tree = machine.project("shop/.claude/worktrees/fix")
    machine.transcript("tree", tree)
    lease = {"path": tree, "baseRepo": two.shop, "leasedBy": f"local_{row_id('holder')}"}
    path = Path(machine.data_dir, "git-worktrees.json")
    path.write_text(json.dumps({"worktrees": {"fix": lease}}))
    return path


def test_a_new_row_in_a_worktree_takes_the_id_of_its_lease(ccs, two, registry):
    [path] = changed_by(ccs, "new-row", "--to", made_up_id("tree"))
    fields = fields_of(path)
    assert path.stem == fields["sessionId"] == f"local_{row_id('holder')}"
    assert fields["cwd"] == os.path.join(two.shop, ".claude", "worktrees", "fix")
    assert fields["originCwd"] == two.shop


def test_a_lease_that_another_row_holds_is_left_with_a_warning(ccs, two, registry):
    two.session("holder")
    assert "read, not continued" in ccs("new-row", "--to", made_up_id("tree")).out
    [path] = changed_by(ccs, "new-row", "--to", made_up_id("tree"))
    assert path.stem == f"local_{made_up_id('tree')}"


def test_an_unreadable_lease_is_not_guessed(ccs, registry):
    registry.write_text("{")
    assert "git-worktrees.json" in ccs.refused("new-row", "--to", made_up_id("tree"))


def test_retitle_renames_in_every_sidebar_under_any_row_name(ccs, machine, two, rows):
    rows = [*rows, two.row("other", machine.sidebar("club"), opens="login")]
    renamed = [fields_of(row) | {"title": "Café ☕", "titleSource": "user"} for row in rows]
    ccs.applied(*RETITLE)
    assert list(map(fields_of, rows)) == renamed


def test_retitle_can_keep_to_one_sidebar(ccs, rows):
    assert changed_by(ccs, *RETITLE, "--store", name_of("home")) == [rows[1]]


def test_retitle_holds_a_hard_linked_row(ccs, machine, rows):
    os.link(rows[1], Path(machine.home, "second name"))
    result = ccs(*RETITLE, "--apply")
    assert result.code == 3 and "hard-linked" in result.out
    assert [fields_of(row)["title"] for row in rows] == ["Café ☕", "login"]


def test_retitle_in_a_sidebar_without_its_row_points_to_new_row(ccs):
    assert "ccs new-row" in ccs.refused("retitle", RIGHT, "T", "--account", name_of("home"))


def test_new_row_prints_one_title(ccs):
    printed = ccs("new-row", RIGHT, "--title", "Mine").out
    assert set(re.findall("“(.*?)”", printed)) == {"Mine"}
