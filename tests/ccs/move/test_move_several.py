"""Several sessions move as one operation."""

import os
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.support.cli import fields_of, snapshot


@pytest.fixture
def workspace(machine):
    machine.sidebar("work")  # a workspace looks for the app's folder once
    return api.Workspace(machine.home)


@pytest.fixture
def old(machine):
    return machine.project("notes")


@pytest.fixture
def new(machine):
    return machine.project("shop")


def move(workspace, names, *to, **more):
    plan = api.plan_moves(workspace, [made_up_id(name) for name in names], *to, **more)
    return api.apply(workspace, plan)


def places(workspace):
    return {each.id: (each.cwd, each.profile) for each in api.list_sessions(workspace).sessions}


def test_it_is_one_operation_with_one_undo(machine, workspace, old, new):
    for name in ("a", "b", "stays"):
        machine.transcript(name, old)
    row, before = machine.row(machine.sidebar("work"), "a", old), places(workspace)
    outcome = move(workspace, ["a", "b", "a"], new)
    assert (outcome.summary, outcome.held) == (f"Move 2 sessions to {new}", [])
    assert places(workspace) == before | {made_up_id(n): (new, "default") for n in "ab"}
    assert fields_of(row)["cwd"] == new and len(api.operations(workspace)) == 1
    api.apply(workspace, api.plan_undo(workspace))
    assert places(workspace) == before and fields_of(row)["cwd"] == old


def test_one_that_cannot_move_is_held_and_the_rest_go(machine, workspace, old, new):
    machine.transcript("goes", old)
    machine.transcript("there", new)
    recent = Path(machine.transcript("recent", old, hours_ago=0))
    machine.row(machine.sidebar("work"), "bare", old)
    os.rmdir(os.path.join(machine.config, "sessions"))  # so that only its age can tell
    before = recent.read_bytes()
    outcome = move(workspace, ["recent", "bare", "unknown", "there", "goes"], new)
    assert {change.session_id for change in outcome.changes} == {made_up_id("goes")}
    assert outcome.result == "completed" and outcome.skipped == {"already_there": 1}
    held = {each.subject[:8] for each in outcome.held}
    assert held == {made_up_id(name)[:8] for name in ("recent", "bare", "unknown")}
    assert recent.read_bytes() == before
    assert move(workspace, ["recent"], new, force=True).result == "completed"


def test_a_transcript_that_two_would_carry_moves_once(machine, workspace, old, new):
    sidebar = machine.sidebar("work")
    for name in ("earlier", "a", "b"):
        machine.transcript(name, old)
    for name in "ab":
        machine.row(sidebar, name, old, priorCliSessionIds=[made_up_id("earlier")])
    outcome = move(workspace, ["earlier", "a", "b"], new)
    [held] = outcome.held
    assert outcome.result == "completed" and "Move it afterwards." in held.why
    assert sorted(cwd for cwd, _ in places(workspace).values()) == [old, new, new]
    assert Path(machine.transcript_path("earlier", new)).read_bytes().count(b'"relocated"') == 1
    api.apply(workspace, api.plan_undo(workspace))
    assert set(places(workspace).values()) == {(old, "default")}


def test_they_go_to_another_profile_with_a_file_that_they_share(machine, workspace, old):
    work = Path(machine.home, ".claude-work")
    (work / "projects").mkdir(parents=True)
    api.add_profile(workspace, str(work))
    for name in "ab":
        machine.transcript(name, old, slug="brisk-otter")
    machine.write(os.path.join(machine.config, "plans", "brisk-otter.md"), b"the plan")
    outcome = move(workspace, "ab", profile="work")
    assert (outcome.result, outcome.held) == ("completed", [])
    assert set(places(workspace).values()) == {(old, "work")}
    assert (work / "plans" / "brisk-otter.md").read_bytes() == b"the plan"
    assert api.apply(workspace, api.plan_undo(workspace)).held == []
    assert set(places(workspace).values()) == {(old, "default")}


@pytest.mark.parametrize("to", [{}, {"directory": "~/nowhere"}, {"profile": "nobody"}])
def test_a_bad_destination_refuses_them_all(machine, workspace, old, to):
    machine.transcript("a", old)
    before = snapshot(machine.home)
    with pytest.raises(api.Refusal):
        move(workspace, "a", **to)
    assert snapshot(machine.home) == before
