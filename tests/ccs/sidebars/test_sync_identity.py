"""Which sidebars `sync` copies between."""

import os
import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.running.processes import ProcessListError
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import made_up_id
from ccs.messages.problems import Refusal
from tests.support.accounts import name_of, titles_in
from tests.support.cli import CHECKOUT
from tests.support.namespaces import run_isolated

WORK, HOME = name_of("work"), name_of("home")


@pytest.fixture(autouse=True)
def row(two):
    return two.session("login")


def test_without_from_the_signed_in_account_is_never_the_destination(ccs, machine):
    machine.sidebar("work", "team")
    for own in (WORK, name_of("work", "team")):
        assert "--from" in ccs.refused("sync", "--to", own)


def test_from_may_fill_the_signed_in_account(ccs, two):
    two.session("cart", two.home)
    assert titles_in(ccs.applied("sync", "--from", HOME)) == ["cart"]


def test_after_a_switch_the_empty_run_says_how_to_fill_the_sidebar(ccs, machine):
    machine.sign_in("home")
    assert f"ccs sync --from {WORK} --to {HOME}" in ccs("sync").out


def test_to_is_needed_only_when_several_could_be_meant(ccs, machine, two, row):
    third = machine.sidebar("club")
    for unclear in ([], ["--to", " "], ["--to", "claude-code-sessions"]):
        message = ccs.refused("sync", *unclear)
        assert HOME in message and name_of("club") in message
    ccs.applied("sync", "--to", name_of("club"))
    assert (os.listdir(third), os.listdir(two.home)) == ([row.name], [])


def test_empty_scaffolding_is_no_rival_destination(ccs, machine, two, row):
    two.session("cart", two.home)
    machine.sidebar("home", "work")
    ccs.applied("sync")
    assert (two.home / row.name).exists()


@pytest.mark.parametrize(
    "text", ["WORK@example", WORK, made_up_id("work"), made_up_id("work org")[:8].upper()]
)
def test_a_sidebar_goes_by_email_or_id(ccs, two, text):
    assert titles_in(ccs.applied("sync", "--from", text, "--to", two.home)) == ["login"]


def test_one_sidebar_cannot_be_both_ends(ccs):
    assert "same sidebar" in ccs.refused("sync", "--from", WORK, "--to", WORK)


def test_each_org_of_an_account_is_a_sidebar(ccs, machine, two):
    for org in ("team", "client"):
        two.session(org, machine.sidebar("work", org))
    assert sorted(each["rows"] for each in ccs("accounts", "--json").json) == [0, 1, 1, 1]
    assert titles_in(ccs.applied("sync")) == ["login"]
    assert "3 sidebars" in ccs.refused("sync", "--from", "work@example.com", "--to", HOME)
    team = name_of("work", "team")
    assert titles_in(ccs.applied("sync", "--from", team, "--to", WORK)) == ["team"]


@pytest.mark.parametrize("state", ["none", "disagree", "unreadable"])
def test_an_unsure_identity_is_refused_and_from_needs_none(ccs, two, row, state):
    if state == "none":
        two.config_json.unlink(), two.claude_json.unlink()
    elif state == "disagree":
        two.disagree()
    else:
        two.config_json.write_text("{")
    for options in ([], ["--to", HOME]):
        assert "--from SIDEBAR --to SIDEBAR" in ccs.refused("sync", *options)
    ccs.applied("sync", "--from", WORK, "--to", HOME)
    assert os.listdir(two.home) == [row.name]


def test_live_is_only_for_a_disagreement_and_for_one_of_the_two(ccs, machine, two):
    machine.sidebar("club")
    assert "there is none" in ccs.refused("sync", "--live", WORK, "--to", HOME)
    two.disagree()
    for wrong in (name_of("club"), " ", "claude-code-sessions"):
        assert "in dispute" in ccs.refused("sync", "--live", wrong, "--to", HOME)
    assert "--from" in ccs.refused("sync", "--live", HOME, "--to", HOME)
    assert "Leave out --live" in ccs.refused("sync", "--live", WORK, "--from", WORK)


def test_live_is_announced_in_every_output_and_journaled(ccs, two):
    two.disagree()
    said, command = f"Taking {WORK} as signed in", ("sync", "--live", WORK)
    assert said in ccs(*command).out
    assert said in ccs(*command, "--anonymize").out
    assert said in ccs(*command, "--json").err
    assert said in ccs(*command, "--apply").out
    assert said in ccs("journal", "show").out
    nothing_left = ccs(*command, "--apply", "--json")
    assert nothing_left.json["result"] == "nothing_to_do" and said in nothing_left.err


@pytest.mark.parametrize("live", [None, WORK])
def test_the_identity_is_checked_again_before_writing(machine, two, live):
    if live:
        two.disagree()
    workspace = api.Workspace(machine.home)
    plan = api.plan_sync(workspace, api.SyncOptions(live=live))
    machine.sign_in("home")
    with pytest.raises(Refusal, match="signed in has changed"):
        api.apply(workspace, plan)
    assert os.listdir(two.home) == []


def test_a_process_list_that_cannot_be_read_blocks(machine, two):
    def unreadable(system):
        raise ProcessListError("denied")

    Path(machine.home, DEMO_MARK).unlink()
    workspace = api.Workspace(machine.home, processes=unreadable)
    with pytest.raises(Refusal, match="running programs cannot be read"):
        api.apply(workspace, api.plan_sync(workspace))
    assert os.listdir(two.home) == []


if sys.platform == "linux":

    @pytest.mark.parametrize(("process", "blocks"), [("claude-desktop", True), ("claude", False)])
    def test_the_app_blocks_and_the_cli_does_not(ccs, machine, two, row, process, blocks):
        Path(machine.home, DEMO_MARK).unlink()
        done = run_isolated(ccs.command("sync", "--apply"), beside=process, cwd=CHECKOUT)
        assert (done.returncode, "claude-desktop" in done.stderr) == (blocks, blocks)
        assert os.listdir(two.home) == ([] if blocks else [row.name])
