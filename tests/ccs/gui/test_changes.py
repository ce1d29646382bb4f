"""Presses the real buttons, and checks the files."""

import os
import threading
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.locations import System
from ccs.core.proposals import STALE
from ccs.demo.made_up import made_up_id
from ccs.stored import Settings
from tests.support.cli import edit_row, fields_of, python_module, run_child, snapshot

MIRROR = "Show all my sessions in every account"


class Sidebars:
    """`work` is signed in and lists alpha and beta. `personal` lists nothing."""

    def __init__(self, machine):
        self.machine, self.shop = machine, machine.project("shop")
        self.work, self.personal = machine.sidebar("work"), machine.sidebar("personal")
        machine.sign_in("work")
        self.alpha, self.beta = self.add("alpha"), self.add("beta")

    def add(self, name):
        self.machine.transcript(name, self.shop)
        return self.machine.row(self.work, name, self.shop)

    def titles(self, sidebar):
        return sorted(fields_of(row)["title"] for row in Path(sidebar).glob("local_*.json"))


@pytest.fixture
def sides(machine):
    return Sidebars(machine)


def ask_to_move(person, folder):
    person.select("login")
    person.press("Move to folder")
    person.type("The project's folder", folder)
    person.press("Continue")


def test_mirror_writes_nothing_until_apply_and_undo_takes_it_back(open_window, machine, sides):
    before, person = snapshot(machine.home), open_window()
    person.go("Accounts")
    person.press(MIRROR)
    assert "“alpha”" in person.sees
    person.press("Cancel", MIRROR)
    assert snapshot(machine.home) == before
    person.apply()
    assert sides.titles(sides.personal) == ["alpha", "beta"]

    person.go("History")
    assert "“alpha”" in person.sees and not person.window.pages[4].timeline.isVisible()
    person.press("Show details")
    assert person.window.pages[4].timeline.isVisible()
    phases = [name for name, _ in person.window.pages[4].timeline.phases]
    assert (phases[0], phases[-1]) == ("planned", "completed")
    assert f"create {machine.row_path(sides.personal, 'alpha')}" in person.sees
    person.press("Undo")
    person.apply()
    assert snapshot(machine.home) == before
    assert [row[-1] for row in person.rows] == ["Completed", "Undone"]


def test_move(open_window, login):
    person = open_window()
    ask_to_move(person, login.new)
    assert login.source.exists() and ".jsonl" not in person.sees
    person.press("Show every file")
    assert str(login.target) in person.sees
    person.apply()
    assert login.target.read_bytes() == login.original + login.stamp(login.new)
    assert not login.source.exists()
    assert login.row_directories == [login.new] * 2
    assert person.rows[0][1] == "shop"


def test_a_refusal_is_shown_word_for_word(open_window, machine, login):
    nowhere = os.path.join(machine.home, "<b>nowhere")
    with pytest.raises(api.Refusal) as refusal:
        api.plan_move(api.Workspace(machine.home), login.id, nowhere)
    before, person = snapshot(machine.home), open_window()
    ask_to_move(person, nowhere)
    assert str(refusal.value) in person.sees
    assert not person.button("Apply").isEnabled()
    assert snapshot(machine.home) == before


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda sides: sides.add("gamma"),
        lambda sides: os.unlink(sides.beta),
        lambda sides: sides.machine.row(sides.personal, "beta", sides.shop),
    ],
    ids=["more to do", "less to do", "a target is taken"],
)
def test_a_stale_plan_is_refused_whole(open_window, machine, sides, meanwhile):
    person = open_window()
    person.go("Accounts")
    person.press(MIRROR)
    meanwhile(sides)
    before = snapshot(machine.home)
    person.press("Apply")
    assert STALE in person.sees
    assert snapshot(machine.home) == before
    person.press("Plan again")
    person.apply()
    assert sides.titles(sides.personal) == sides.titles(sides.work)


def test_a_plan_is_stale_once_a_file_that_it_replaces_has_changed(open_window, machine, sides):
    person = open_window()
    person.select("alpha", "beta")
    person.press("Archive")
    edit_row(sides.beta, model="another")
    before = snapshot(machine.home)
    person.press("Apply")
    assert STALE in person.sees
    assert snapshot(machine.home) == before


def test_repair_asks_which_account_the_app_shows(open_window, machine, sides):
    machine.transcript("lost", sides.shop)
    machine.sign_in("personal", app=False)
    person = open_window()
    person.go("Health")
    assert "disagree" in person.sees
    person.press("List again")
    assert "Which account does the app show?" in person.sees
    assert not person.button("Continue").isEnabled()
    person.choose(sides.work)
    person.press("Continue")
    person.apply()
    assert sides.titles(sides.work) == ["Tell me about lost", "alpha", "beta"]
    assert sides.titles(sides.personal) == []


def test_copy_is_one_operation_and_lists_a_session_that_had_no_row(open_window, machine, sides):
    machine.transcript("lost", sides.shop)
    edit_row(sides.alpha, permissionMode="bypassPermissions")
    person = open_window()
    person.select("alpha", "Tell me about lost")
    person.press("Copy to account")
    person.choose(sides.personal)
    person.press("Continue")
    person.apply()
    assert sides.titles(sides.personal) == ["Tell me about lost", "alpha"]
    assert b"bypass" not in Path(machine.row_path(sides.personal, "alpha")).read_bytes()
    assert len(api.operations(api.Workspace(machine.home))) == 1


def test_archive_and_unarchive_change_one_field(open_window, sides):
    rows, spared = (sides.alpha, sides.beta), sides.add("gamma")
    before, person = [fields_of(row) for row in rows], open_window()
    person.select("alpha", "beta")
    person.press("Archive")
    person.apply()
    assert [fields_of(row) for row in rows] == [old | {"isArchived": True} for old in before]
    assert not fields_of(spared)["isArchived"]
    person.press("Unarchive")
    person.apply()
    assert [fields_of(row) for row in rows] == before


def test_rename_and_repoint(open_window, machine, sides):
    machine.transcript("other", sides.shop)
    person = open_window()
    person.select("alpha")
    person.press("Rename")
    person.type("The new title", "first")
    person.press("Continue")
    person.apply()
    assert fields_of(sides.alpha)["title"] == "first"
    person.press("Repoint")
    person.type("Filter", "other")
    person.select("Tell me about other")
    person.press("Continue")
    person.apply()
    assert fields_of(sides.alpha)["cliSessionId"] == made_up_id("other")


def test_sync_refreshes_only_when_asked_and_only_where_newer(open_window, machine, sides):
    newer = machine.row(sides.personal, "alpha", sides.shop, hours_ago=0, title="alpha, later")
    person = open_window()
    person.go("Accounts")
    person.type("Any title", "alpha")
    person.press("Sync")
    assert "There is nothing to do." in person.sees
    person.press("Cancel", "Also refresh sessions that are already there", "Sync")
    assert "Held back (1)" in person.sees
    person.press("Cancel", "Only where mine is newer", "Sync")
    assert fields_of(newer)["title"] == "alpha, later"
    person.apply()
    assert sides.titles(sides.personal) == ["alpha"]


def test_sync_starts_from_the_fullest_account_and_its_plan_names_the_email(
    open_window, machine, sides
):
    machine.sign_in("personal")
    sides.add(title := "/".join(part[:8] for part in Path(sides.personal).parts[-2:]))
    person = open_window()
    person.go("Accounts")
    assert sorted(len(set(row)) == len(row) for row in person.rows) == [True, True]
    person.press(MIRROR)
    assert f"“{title}”: new in personal@example.com" in person.sees
    assert person.sees.count(title) == 1 and sides.personal not in person.sees
    person.press("Cancel", "Sync")
    person.apply()
    assert sides.titles(sides.personal) == sorted(["alpha", "beta", title])


def test_choosing_the_other_account_turns_a_sync_around(open_window, sides):
    person = open_window()
    person.go("Accounts")
    page = person.window.pages[1]
    person.keys("Alt+F", "Down")
    assert (page.source.currentData(), page.target.currentData()) == (sides.personal, sides.work)


def test_sync_hides_a_conversation_only_when_allowed(open_window, machine, sides):
    machine.transcript("aside", sides.shop, hours_ago=5)
    there = machine.row(sides.personal, "alpha", sides.shop, opens="aside", hours_ago=5)
    person = open_window()
    person.go("Accounts")
    person.type("Any title", "alpha")
    person.press("Also refresh sessions that are already there", "Sync")
    assert "Held back (1)" in person.sees and not person.button("Apply").isEnabled()
    person.press("Cancel", "Allow hiding a conversation", "Sync")
    person.apply()
    assert fields_of(there)["cliSessionId"] == made_up_id("alpha")


def test_the_banner_offers_recovery_after_a_crash(open_window, machine, login):
    run_child(python_module("ccs.demo.crash", machine.home, "login", login.new, "stamped"))
    person = open_window()
    assert "is unfinished" in person.sees
    person.go("History")
    assert person.rows[0][-1] == "Unfinished" and not person.button("Undo").isEnabled()
    assert "Use “Recover” first" in person.sees
    person.press("Recover")
    assert "will be completed" in person.sees
    person.apply()
    assert login.target.read_bytes() == login.original + login.stamp(login.new)
    assert "is unfinished" not in person.sees


def test_closing_in_mid_operation_lets_it_finish(open_window, login, monkeypatch):
    halfway, go_on = threading.Event(), threading.Event()

    def pausing_apply(workspace, plan, progress):
        def pause(phase, done, total):
            progress(phase, done, total)
            if phase == "committed":
                halfway.set()
                assert go_on.wait(30)

        return api.apply(workspace, plan, progress=pause)

    monkeypatch.setattr("ccs.core.proposals.apply", pausing_apply)
    person = open_window()
    ask_to_move(person, login.new)
    person.press("Apply", wait=False)
    person.qtbot.waitUntil(lambda: halfway.is_set() and "committed" in person.sees, timeout=30_000)
    review = person.window.desk.review
    person.qtbot.keySequence(review, "Esc")
    assert "when the change is finished" in person.sees
    review.activateWindow()
    person.qtbot.waitUntil(review.isActiveWindow)
    person.qtbot.keySequence(review, "Ctrl+Q")
    assert person.window.isVisible() and "closes once this is finished" in person.sees
    go_on.set()
    person.wait()
    assert not person.window.isVisible()
    assert login.row_directories == [login.new] * 2 and not login.source.exists()


def test_share_does_not_save_over_settings_that_changed_meanwhile(open_window, machine, sides):
    person, workspace = open_window(), api.Workspace(machine.home)
    api.use_library(workspace, os.path.join(machine.home, "library"))
    person.go("Backup")
    person.press("Share now")
    api.trust_signed_helper(workspace, True)
    person.press("Apply")
    settings = workspace.stores.load(Settings)
    assert "Done" in person.sees and settings.trust_signed_helper and settings.machine_id


def test_the_agent_is_turned_on_and_off(open_window, machine, sides):
    person, workspace = open_window(), api.Workspace(machine.home)
    person.go("Settings")
    person.press("Keep titles and archiving in step too", "Turn on")
    assert not api.agent_status(workspace).installed
    person.apply()
    assert api.agent_status(workspace).options == api.AgentOptions(update=True)
    person.press("Turn off")
    person.apply()
    assert not api.agent_status(workspace).installed


def test_saving_the_agents_options_keeps_those_that_have_no_box(open_window, machine, sides):
    person, workspace = open_window(), api.Workspace(machine.home)
    api.install_agent(workspace, api.AgentOptions(deletions=True, while_running=True))
    person.go("Settings")
    person.press("Keep titles and archiving in step too", "Save options")
    assert "carries deletions" in person.sees
    person.apply()
    assert api.agent_status(workspace).options == api.AgentOptions(True, True, True)


def test_on_windows_the_browser_setting_explains_the_trade_first(open_window, machine):
    person, workspace = open_window(system=System.WINDOWS), api.Workspace(machine.home)
    person.go("Settings")
    person.press("Let the browser stay open")
    assert "The trade" in person.sees
    person.press("Cancel")
    assert not person.button("Let the browser stay open").isChecked()
    assert not api.trusts_signed_helper(workspace)
    person.press("Let the browser stay open")
    person.apply()
    assert person.button("Let the browser stay open").isChecked()
    assert api.trusts_signed_helper(workspace)


def test_advice_names_the_windows_controls_and_not_flags(open_window, machine, sides):
    machine.row(sides.personal, "alpha", sides.shop, hours_ago=0, title="alpha, later")
    person = open_window()
    person.go("Accounts")
    person.press("Also refresh sessions that are already there", "Sync")
    assert "Leave out the tick for “Only where mine is newer” to accept that." in person.sees
    assert "--" not in person.sees.replace(machine.home, "")


def test_a_mirror_is_not_sent_to_the_box_of_a_sync(open_window, machine, sides):
    for name in ("alpha", "beta"):
        machine.row(sides.personal, name, sides.shop, title=f"{name}, renamed")
    person = open_window()
    person.go("Accounts")
    person.press(MIRROR)
    assert "the tick for “Also carry titles, stars and archiving” carries those." in person.sees
    person.press("Cancel", "Also carry titles, stars and archiving", MIRROR)
    person.apply()
    assert sides.titles(sides.personal) == sides.titles(sides.work)
