"""What `status` says of the distance between the sidebars."""

import os

import pytest

from ccs import api
from tests.support.accounts import name_of, row_id
from tests.support.cli import snapshot


@pytest.mark.parametrize("command", ["status", "alignment"])
def test_it_counts_what_mirror_would_do_and_changes_nothing(ccs, machine, two, command):
    two.session("login"), two.session("docs"), two.session("cart", title="New")
    two.row("cart", two.home, hours_ago=5), two.session("old", lastActivityAt=5)
    (two.home / f"deleted_{row_id('old')}").write_text("6")
    before, status = snapshot(machine.home), ccs(command, "--json").json
    columns = ("rows", "missing", "outdated", "deleted_elsewhere")
    counts = {each["name"]: [each[column] for column in columns] for each in status["sidebars"]}
    assert counts == {name_of("work"): [4, 0, 0, 1], name_of("home"): [1, 2, 1, 0]}
    text = ccs(command).out
    for expected in ("add 2 rows", "refresh 1 row", "remove 1 row", "work@example.com"):
        assert expected in text
    assert (status["aligned"], snapshot(machine.home)) == (False, before)
    ccs.applied("mirror", "--update", "--deletions")
    assert ccs(command, "--json").json["aligned"] and "In step: 3 sessions" in ccs(command).out


def test_a_blocked_path_is_named(ccs, two):
    row = two.session("login")
    row.write_bytes(b"")
    status = ccs("status", "--json").json
    assert (status["aligned"], [held["subject"] for held in status["blocked"]]) == (
        False,
        [str(row)],
    )
    assert "it is empty" in ccs("status").out


def test_it_says_whether_the_agent_is_installed(ccs, machine, two):
    assert "Agent: not installed" in ccs("status").out
    machine.write(api.agent_status(api.Workspace(machine.home)).definition, b"a definition")
    assert "Agent: defined" in ccs("status").out


def test_with_no_sidebar_it_names_the_next_step(ccs, machine):
    os.makedirs(os.path.join(machine.data_dir, "claude-code-sessions"))
    result = ccs("status")
    assert result.code == 0 and "--data-dir" in result.out
