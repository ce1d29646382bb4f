"""Which rows `tidy` archives, and why it leaves the others."""

import json
import os

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.accounts import GRANTS, name_of, titles_in
from tests.support.cli import fields_of, snapshot

CURRENT, SEGMENT, OLDER = (
    "ledgers/v3/active.ndjson",
    "ledgers/v3/segments/1.ndjson",
    "events.ndjson",
)


def event(file, name, state, hour=1):
    at, session = f"2026-01-01T{hour:02}:00:00Z", made_up_id(name)
    if file.startswith("events"):
        kind = {"event_type": "state.task_state"}
        return kind | {"ts": at, "session_id": session, "data": {"state": state}}
    payload = {"subject_instance_id": f"inst_{session}", "new_state": state}
    return {
        "event_type": "coord.lifecycle_changed",
        "time": {"observed_at": at},
        "payload": payload,
    }


def ledger(two, file, *events, start=b"", newline=b"\n"):
    """In the folder above the project."""
    lines = [e if isinstance(e, bytes) else json.dumps(event(file, *e)).encode() for e in events]
    path = os.path.join(os.path.dirname(two.shop), ".harnery", *file.split("/"))
    two.machine.write(path, start + newline.join(lines) + newline)


@pytest.mark.parametrize("file", [CURRENT, SEGMENT, OLDER, "events-2026.ndjson"])
@pytest.mark.parametrize("saved", [{}, {"start": b"\xef\xbb\xbf", "newline": b"\r\n"}])
def test_a_task_that_is_done_is_archived_and_nothing_else_changes(ccs, two, file, saved):
    row, _ = two.session("login", **GRANTS), two.session("cart")
    ledger(two, file, ("login", "done"), b'{"new_state":"torn', b'["task_state"]', **saved)
    before = fields_of(row)
    assert titles_in(ccs.applied("tidy")) == ["login"]
    assert fields_of(row) == before | {"isArchived": True}
    ccs.applied("tidy", "--unarchive")
    assert fields_of(row) == before


def test_the_latest_event_wins_wherever_it_is_written(ccs, two):
    two.session("login"), two.session("cart")
    ledger(two, CURRENT, ("login", "done", 3), ("login", "active", 2), ("cart", "done", 1))
    ledger(two, OLDER, ("cart", "active", 2), ("login", "unheard of", 4))
    assert titles_in(ccs.applied("tidy")) == ["login"]


def test_skips_are_counted_by_reason(ccs, two):
    two.session("starred", isStarred=True), two.session("archived", isArchived=True)
    for name in ("active", "blocked", "[BLOCKED] waits", "[DONE] by title", "unknown"):
        two.session(name)
    done = [(name, "done") for name in ("starred", "archived", "[BLOCKED] waits")]
    ledger(two, CURRENT, *done, ("active", "active"), ("blocked", "blocked"))
    always = {"starred": 1, "already_archived": 1, "active": 1, "blocked": 2}
    plan = ccs("tidy", "--json").json
    assert plan["changes"] == []
    assert plan["skipped"] == always | {"done_only_by_title": 1, "not_done": 1}
    assert titles_in(ccs("tidy", "--include-legacy-prefix", "--json").json) == ["[DONE] by title"]
    for selector in (["--older-than", "0"], ["--project", two.shop]):
        assert ccs("tidy", *selector, "--json").json["skipped"] == always


def test_age_is_by_last_activity_and_not_by_the_file(ccs, two):
    two.session("old", lastActivityAt=5), two.session("ageless", lastActivityAt=None)
    os.utime(two.session("recent", hours_ago=47), (5, 5))
    outcome = ccs.applied("tidy", "--older-than", "2")
    assert titles_in(outcome) == ["old"]
    assert outcome["skipped"] == {"too_recent": 1, "of_unknown_age": 1}


def test_a_project_takes_in_its_subfolders_and_an_account_only_its_rows(ccs, machine, two):
    two.session("login"), two.session("cart", two.home)
    machine.row(str(two.work), "below", machine.project("shop/api"))
    machine.row(str(two.work), "beside", machine.project("shopping"))
    outcome = ccs.applied("tidy", "--project", two.shop, "--account", name_of("work"))
    assert titles_in(outcome) == ["below", "login"]
    assert outcome["skipped"] == {"in_other_projects": 1}


def test_a_damaged_row_is_held(ccs, two):
    two.session("login")
    (damaged := two.session("cart")).write_bytes(b"\0")
    outcome = ccs("tidy", "--older-than", "0", "--apply", "--json").json
    assert titles_in(outcome) == ["login"]
    assert [held["subject"] for held in outcome["held"]] == [str(damaged)]


@pytest.mark.parametrize("days", ["-1", "soon", "nan"])
def test_an_age_that_is_no_number_of_days(ccs, days):
    result = ccs("tidy", "--older-than", days)
    assert result.code == 2 and "--older-than" in result.err


@pytest.mark.slow
def test_650_idle_rows_take_one_command_and_one_undo(ccs, machine, two):
    rows = [two.row(f"idle {n}", hours_ago=1000, isStarred=n == 0) for n in range(650)]
    before = snapshot(machine.home)
    ccs.applied("tidy", "--older-than", "30")
    assert [row for row in rows if not fields_of(row)["isArchived"]] == rows[:1]
    ccs.applied("undo")
    assert snapshot(machine.home) == before
