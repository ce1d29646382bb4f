"""Each finding is a card, whose button mends it and nothing else."""

import os
import re
import time
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import MadeUpHome, made_up_id
from ccs.messages import suggest
from tests.support.cli import fields_of, python_module, run_child, snapshot
from tests.test_docs import CHECKOUT

BOM = b"\xef\xbb\xbf"


def kinds(machine):
    return [each.kind for each in api.diagnose(api.Workspace(machine.home))]


def in_health(open_window):
    person = open_window()
    person.go("Health")
    return person


def break_thread(machine, name, directory):
    path = Path(
        machine.transcript(name, directory, ["a", "b", "c", "d", "e", "f"], entrypoint="cli")
    )
    lines = path.read_bytes().splitlines(keepends=True)
    machine.write(str(path), b"".join(lines[:3] + lines[4:]))
    return path


def test_every_documented_kind_has_a_heading(open_window):
    from ccs.gui.health.kinds import KINDS

    manual = "".join(path.read_text("utf-8") for path in CHECKOUT.glob("docs/*.md"))
    assert set(re.findall(r"^\| `(\w+)` \| (?:problem|note) \|", manual, re.M)) == set(KINDS)


def test_a_card_mends_only_its_own_findings(open_window, machine):
    shop, work = machine.project("shop"), machine.sidebar("work")
    machine.sign_in("work")
    broken = break_thread(machine, "broken", shop)
    machine.transcript("lost", shop)
    machine.transcript("marked", shop)
    row = Path(machine.row(work, "marked", shop))
    machine.write(str(row), BOM + row.read_bytes())
    person, before = in_health(open_window), broken.read_bytes()

    person.press_in("Missing from the desktop app", "List again")
    person.apply()
    assert len(os.listdir(work)) == 2
    assert row.read_bytes().startswith(BOM) and broken.read_bytes() == before
    person.press_in("Broken conversation", "Repair")
    person.apply()
    assert row.read_bytes().startswith(BOM) and "broken_thread" not in kinds(machine)
    person.press_in("Damaged entry", "Repair")
    person.apply()
    assert fields_of(row)["title"] == "marked"
    person.press("List in the app")
    person.apply()
    assert kinds(machine) == ["no_backup"]


def test_a_lost_conversation_is_restored(open_window, ccs, machine):
    shop = machine.project("shop")
    path = Path(machine.transcript("lost", shop))
    machine.row(machine.sidebar("work"), "lost", shop)
    ccs.applied("backup")
    said = path.read_bytes()
    path.unlink()
    person = in_health(open_window)
    person.press_in("Lost conversation", "Restore")
    person.apply()
    assert path.read_bytes().startswith(said) and "All is well" in person.sees


@pytest.mark.parametrize("name", ["tea-shop", "unlike"])
def test_a_renamed_project_is_followed(open_window, machine, name):
    old = machine.project("shop")
    machine.transcript("login", old, entrypoint="cli")
    os.rename(old, new := os.path.join(os.path.dirname(old), name))
    person = in_health(open_window)
    if name == "tea-shop":
        person.press("Move sessions there")
    else:
        assert person.badges["Health"] == "2" and "Good to know" not in person.sees
        assert "Repair all" not in person.reads
        person.press("Find the folder")
        assert not person.button("Continue").isEnabled()
        person.type("The folder's new path", new)
        person.press("Continue")
    person.apply()
    assert os.path.exists(machine.transcript_path("login", new))
    assert "folder is gone" not in person.sees


def test_a_damaged_log_is_closed(open_window, machine, login):
    run_child(python_module("ccs.demo.crash", machine.home, "login", login.new, "stamped"))
    [log] = Path(machine.home).glob(".ccs-journal/ops/*/log.jsonl")
    log.write_bytes(b"nonsense\n" + log.read_bytes())
    person, before = in_health(open_window), snapshot(machine.home)
    person.press("Close it as it is")
    person.apply()
    assert "damaged_operation" not in kinds(machine) and snapshot(machine.home) == before


def test_many_alike_findings_are_one_card_that_unfolds(open_window, machine):
    shop = machine.project("shop")
    for number in range(8):
        machine.transcript(f"old {number}", shop, hours_ago=29 * 24, entrypoint="cli")
    person = in_health(open_window)
    assert "Soon to be deleted (8)" in person.sees and person.sees.count("will delete") == 3
    person.press("Show 5 more")
    assert person.sees.count("will delete") == 8


def test_badges_show_before_health_is_opened_and_go_once_mended(open_window, machine):
    break_thread(machine, "broken", machine.project("shop"))
    person = open_window()
    assert person.badges == {"Health": "2", "Backup": "none"}
    person.go("Backup")
    person.press("Back up now")
    person.apply()
    assert person.badges == {"Health": "1"}


def test_looking_for_badges_gives_way_to_the_person(open_window, machine, monkeypatch):
    machine.transcript("one", machine.project("shop"), entrypoint="cli")
    person, diagnose, runs = open_window(), api.diagnose, []
    lane = person.window.desk.lane

    def slow_at_first(workspace, progress):
        runs.append(len(runs))
        if runs == [0]:
            lane.post(lambda: person.window.desk.read(api.obstacles, lambda _: runs.append("read")))
            for _ in range(3000):
                progress("reading", 0, 1)
                time.sleep(0.01)
            runs.append("never gave way")
        return diagnose(workspace)

    monkeypatch.setattr(api, "diagnose", slow_at_first)
    person.keys("F5")
    assert runs == [0, "read", 2] and person.badges["Backup"] == "none"


def test_a_lost_summary_leads_to_its_session(open_window, machine, monkeypatch):
    shop = machine.project("shop")
    for name in ("this", "other"):
        machine.transcript(name, shop, entrypoint="cli")
    fix = suggest("export", "x") + "."
    found = api.Diagnosis("lost_summary", "note", "Lost.", fix, None, made_up_id("this"))
    monkeypatch.setattr(api, "diagnose", lambda *_, **__: [found])
    person = in_health(open_window)
    person.press("Show in Sessions")
    assert person.titles == ["Tell me about this"]


def test_profiles_are_offered_added_and_removed(open_window, machine):
    work = MadeUpHome(machine.disk, machine.home)
    work.config = os.path.join(machine.home, ".claude-work")
    work.transcript("at work", machine.project("shop"), entrypoint="cli")

    def names():
        return [each.name for each in api.profiles(api.Workspace(machine.home)).profiles]

    person = in_health(open_window)
    person.press("Add this profile")
    assert names() == ["default"]
    person.apply()
    person.go("Accounts")
    assert names() == ["default", "work"] and "2 profiles" in person.sees
    person.press("Remove")
    person.apply()
    assert names() == ["default"] and "Looks like a profile" in person.sees
    person.press("Add a profile")
    person.type("The profile's folder", work.config)
    person.type("After the folder", "job")
    person.press("Continue")
    person.apply()
    assert names() == ["default", "job"]


def test_an_added_profile_is_offered_the_automatic_backup(open_window, ccs, machine):
    machine.transcript("at home", machine.project("shop"), entrypoint="cli")
    ccs.applied("backup", "--auto")
    work = MadeUpHome(machine.disk, machine.home)
    work.config = os.path.join(machine.home, ".claude-work")
    work.transcript("at work", machine.project("shop"), entrypoint="cli")
    person = open_window()
    person.go("Accounts")
    person.press("Add", "Apply", "Back it up too", "Cancel", "Go to Sessions")
    assert person.badges["Backup"] == "failing"
    assert len(person.titles) == 2 and "incomplete" not in person.sees
    person.go("Accounts")
    person.press("Remove")
    person.apply()
    person.press("Add", "Apply", "Back it up too")
    person.apply()
    assert person.badges == {} and "“Hand over”" in person.sees


def test_an_old_copy_is_renewed_without_turning_on_what_is_on(open_window, ccs, machine):
    shop = machine.project("shop")
    machine.transcript("old", shop, ["a", "b"], hours_ago=29 * 24, entrypoint="cli")
    ccs.applied("backup", "--auto")
    machine.transcript("old", shop, ["a", "b", "c", "d"], hours_ago=29 * 24, entrypoint="cli")
    person = open_window()
    person.go("Backup")
    assert "lacks the latest of 1 session" in person.sees
    person.go("Health")
    person.press_in("Soon to be deleted", "Back up now")
    person.apply()
    assert "All is well" in person.sees
    person.go("History")
    assert not person.button("Undo").isEnabled() and "What was backed up stays" in person.sees


def test_without_the_app_none_of_its_words_and_no_flag_appears(open_window, ccs, machine):
    break_thread(machine, "broken", machine.project("shop"))
    machine.transcript("old", machine.project("shop"), hours_ago=29 * 24, entrypoint="cli")
    machine.transcript("gone", os.path.join(machine.home, "gone"), entrypoint="cli")
    person, seen = open_window(), []
    plans = {
        "Accounts": [],
        "Health": ["Repair all", "Repair"],
        "Backup": ["Back up now", "Back up automatically"],
        "Settings": ["Turn on"],
    }
    for view, buttons in plans.items():
        person.go(view)
        seen.append(person.reads)
        for text in buttons:
            person.press(text)
            seen.append(person.reads)
            person.press("Cancel")
    ccs.applied("repair")
    person.go("History")
    assert "thread is broken" in person.sees
    everything = "\n".join([*seen, person.reads]).replace(machine.home, "")
    unwanted = r"\b(?:rows?|sidebars?|mirror|agent|desktop app|harnery|terminal)\b| --|`ccs"
    assert re.findall(f".*(?:{unwanted}).*", everything, re.I) == []


def test_history_rewords_what_the_command_line_logged(open_window, ccs, machine):
    machine.transcript("one", machine.project("shop"), entrypoint="cli")
    ccs.applied("backup")
    ccs.applied("backup", os.path.join(machine.home, "drive"))
    assert "--verify" in "".join(api.audit_trail(api.Workspace(machine.home)).notes)
    person = open_window()
    person.go("History")
    assert "Delete it once “Verify” in Backup passes" in person.sees


def test_an_empty_account_is_offered_the_others_sessions(open_window, machine):
    shop, new = machine.project("shop"), machine.sidebar("new")
    machine.transcript("login", shop)
    machine.row(machine.sidebar("old"), "login", shop)
    machine.sign_in("new")
    person = in_health(open_window)
    person.press("Show them in this account")
    person.apply()
    assert fields_of(machine.row_path(new, "login"))["title"] == "login"


def test_an_unplugged_drive_is_not_called_no_backup(open_window, ccs, machine, tmp_path):
    machine.transcript("login", machine.project("shop"), entrypoint="cli")
    ccs.applied("backup", str(tmp_path / "drive"))
    os.rename(tmp_path / "drive", tmp_path / "elsewhere")
    person = in_health(open_window)
    assert person.badges["Backup"] == "away" and "No backup" not in person.sees
    person.go("Backup")
    assert "The backup is out of reach" in person.sees
