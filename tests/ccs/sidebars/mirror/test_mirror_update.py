"""Whose value wins in `mirror --update`."""

import os
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.accounts import GRANTS
from tests.support.cli import OWN_FOLDER, edit_row, fields_of, file_at

UPDATE = ("mirror", "--update")


@pytest.fixture
def pair(ccs, two):
    """One session that a mirror has put in both sidebars."""
    row = two.session("login", hours_ago=9)
    ccs.applied("mirror")
    return row, two.home / row.name


def save(row, second, **fields):
    edit_row(row, **fields)
    os.utime(row, (1_700_000_000 + second,) * 2)


def values(rows, name):
    return [fields_of(row).get(name) for row in rows]


@pytest.mark.parametrize("change", [{"isArchived": True}, {"isStarred": True}, {"title": "New"}])
def test_a_change_is_carried_though_the_activity_is_the_same(ccs, pair, change):
    save(pair[1], 1, **GRANTS), save(pair[0], 2, **change)
    before = fields_of(pair[1])
    assert ccs("mirror", "--json").json["changes"] == []
    ccs.applied(*UPDATE)
    assert fields_of(pair[1]) == before | change
    assert file_at(pair[1]).mtime_ns == file_at(pair[0]).mtime_ns


def test_each_field_comes_from_the_side_that_changed_it(ccs, pair):
    save(pair[0], 1, title="New"), save(pair[1], 2, isArchived=True)
    ccs.applied(*UPDATE)
    assert (values(pair, "title"), values(pair, "isArchived")) == (["New"] * 2, [True] * 2)
    save(pair[0], 3, isArchived=False), save(pair[1], 4)
    ccs.applied(*UPDATE)
    assert values(pair, "isArchived") == [False] * 2


def test_if_both_changed_the_newest_file_wins(ccs, pair):
    save(pair[0], 2, title="Newer"), save(pair[1], 1, title="Older", lastActivityAt=2e12)
    ccs.applied(*UPDATE)
    assert values(pair, "title") == ["Newer"] * 2


@pytest.mark.parametrize(("saved", "winner"), [(2, "Saved last"), (1, "Used last")])
def test_a_first_run_goes_by_mtime_and_then_by_activity(ccs, two, saved, winner):
    rows = two.session("login"), two.row("login", two.home)
    save(rows[0], saved, title="Saved last", lastActivityAt=5)
    save(rows[1], 1, title="Used last", lastActivityAt=6)
    ccs.applied(*UPDATE)
    assert (values(rows, "title"), values(rows, "lastActivityAt")) == ([winner] * 2, [6, 6])


def test_activity_only_moves_forward(ccs, pair):
    latest = fields_of(pair[0])["lastActivityAt"]
    edit_row(pair[1], lastActivityAt=latest - 1)
    ccs.applied(*UPDATE)
    assert values(pair, "lastActivityAt") == [latest] * 2


def test_after_undo_the_side_that_changed_still_wins(ccs, pair):
    save(pair[0], 1, title="New"), save(pair[1], 2)
    ccs.applied(*UPDATE), ccs.applied("undo")
    assert values(pair, "title") == ["New", "login"]
    ccs.applied(*UPDATE)
    assert values(pair, "title") == ["New"] * 2


def test_a_pass_with_nothing_to_do_keeps_the_baseline_current(ccs, pair):
    save(pair[0], 1, title="Both"), save(pair[1], 1, title="Both")
    ccs(*UPDATE, "--apply")
    save(pair[0], 2, title="login"), save(pair[1], 3)
    ccs.applied(*UPDATE)
    assert values(pair, "title") == ["login"] * 2


def test_a_title_that_ccs_made_up_ranks_last(ccs, two):
    named = two.session("login", two.home, hours_ago=9)
    ccs.applied("new-row", "--to", made_up_id("login"))
    (built,) = two.work.glob("local_*")
    assert fields_of(built)["title"] != "login"
    ccs.applied(*UPDATE)
    assert values([named, built], "title") == ["login"] * 2


def test_an_unreadable_copy_blocks_overwriting_that_session_only(ccs, machine, two):
    for name in ("login", "cart"):
        two.session(name, title="New")
    old = [two.row(name, two.home, hours_ago=5) for name in ("login", "cart")]
    damaged = two.row("login", machine.sidebar("team"))
    damaged.write_bytes(b"")
    outcome = ccs(*UPDATE, "--apply", "--json").json
    assert values(old, "title") == ["login", "New"]
    assert any(str(damaged) in held["why"] for held in outcome["held"])


@pytest.mark.parametrize(("said", "follows"), [(["a", "b", "c"], True), (["x", "y"], False)])
def test_a_pointer_follows_the_newer_row_unless_that_hides_turns(ccs, two, said, follows):
    two.transcript("first", ["a", "b"]), two.transcript("second", said)
    old = two.row("login", two.home, opens="first", hours_ago=5)
    new = two.row("login", opens="second")
    outcome = ccs(*UPDATE, "--apply", "--json").json
    expected = [made_up_id("second" if follows else "first"), made_up_id("second")]
    assert values([old, new], "cliSessionId") == expected
    assert ["--allow-orphan" in held["why"] for held in outcome["held"]] == [True] * (not follows)


@pytest.mark.parametrize(("data", "cause"), [("{", "delete it"), ('{"format":2}', "Update ccs")])
def test_a_baseline_that_cannot_be_read_is_refused(ccs, machine, pair, data, cause):
    Path(machine.home, OWN_FOLDER, "baseline.json").write_text(data)
    assert cause in ccs.refused(*UPDATE)
