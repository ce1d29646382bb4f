"""What a newcomer is likely to try first is answered with the next step."""

import os
import shutil
from pathlib import Path

import pytest

from ccs.messages import argument
from tests.ccs.library.share_support import shared_pair


@pytest.fixture
def switched(machine):
    """Two sessions in the old account. ccs first runs under the new one, which has one."""
    notes, old, new = machine.project("notes"), machine.sidebar("work"), machine.sidebar("personal")
    for name, sidebar in ("login", old), ("search", old), ("holiday", new):
        machine.transcript(name, notes)
        machine.row(sidebar, name, notes)
    machine.sign_in("personal")
    return Path(old), Path(new)


def test_a_sync_out_of_the_emptier_sidebar_shows_the_other_direction(ccs, switched):
    old, new = switched
    plan = ccs("sync", "--json").json
    assert len(plan["changes"]) == 1
    (note,) = plan["notes"]
    ccs.applied(*note.split("`")[1].split()[1:])
    assert (len(os.listdir(old)), len(os.listdir(new))) == (2, 3)


def test_an_email_that_was_never_seen_is_explained(ccs, switched):
    assert "has seen it signed in" in ccs.refused("sync", "--from", "work@example.com")
    assert "email is known" not in ccs.refused("sync", "--from", "nonsense")


def test_after_a_reinstall_doctor_and_repair_ask_for_a_sidebar(ccs, machine, switched):
    shutil.rmtree(switched[0].parents[2])
    ccs.applied("library", "hook", "install")
    (finding,) = ccs("doctor", "--json").json["findings"]
    assert (finding["kind"], finding["severity"]) == ("no_sidebar", "note")
    assert "3 sessions" in finding["message"]
    assert finding["fix"] in ccs("repair", "--json").json["notes"][0]
    sidebar = machine.sidebar("personal")
    ccs.applied("repair")
    assert len(os.listdir(sidebar)) == 3
    assert ccs("doctor", "--json").json["findings"] == []


def test_with_the_app_but_no_sidebar_doctor_and_repair_advise_the_same(ccs, switched):
    for sidebar in switched:
        shutil.rmtree(sidebar.parent)
    (fix,) = [f["fix"] for f in ccs("doctor", "--json").json["findings"] if "side" in f["kind"]]
    assert fix in ccs("repair", "--json").json["refusal"]


def test_each_step_around_a_renamed_folder_names_the_next(ccs, login):
    renamed = f"{login.old}-2"
    move = "move", "--project", login.old, renamed
    assert "Rename or move the project's folder first" in ccs.refused(*move)
    os.rename(login.old, renamed)
    (note,) = ccs("repair", "--json").json["notes"]
    assert "`ccs move --project " in note
    ccs.applied(*move)
    missing = f"{login.old} does not exist. Put that folder back, to resume there."
    assert missing in ccs("undo", "--json").json["notes"]
    os.rename(renamed, login.old)
    assert missing not in ccs.applied("undo")["notes"]


def test_the_first_share_says_how_to_reach_another_machine(ccs, machine, login):
    assert "ccs library use" in " ".join(ccs.applied("share")["notes"])
    machine.transcript("search", login.old)
    assert "ccs library use" not in " ".join(ccs.applied("share")["notes"])


def test_undoing_a_restore_says_that_it_takes_out(ccs, machine):
    transcript = machine.transcript("login", machine.project("notes"))
    ccs.applied("share")
    os.unlink(transcript)
    ccs.applied("library", "restore", "login")
    assert {change["detail"] for change in ccs.applied("undo")["changes"]} == {"take out"}
    assert not os.path.exists(transcript)


@pytest.mark.parametrize("typed", [("doctor", "0a1b2c3d"), ("sync", "--aply")], ids=" ".join)
def test_a_stray_argument_shows_the_usage_of_its_command(ccs, typed):
    result = ccs(*typed)
    assert result.code == 2
    assert result.err.startswith(f"usage: ccs {typed[0]} ")
    assert f"unrecognized arguments: {typed[1]}" in result.err


def test_a_share_to_a_named_folder_says_how_to_keep_that_folder(ccs, machine, login, tmp_path):
    machine.transcript("old", login.old, hours_ago=24 * 20)
    folder = tmp_path.resolve() / "sync"
    folder.mkdir()
    older, keep = ccs.applied("share", "--dir", folder)["notes"]
    assert f"ccs backup {argument(str(folder))} --auto" in older
    assert f"ccs library use {argument(str(folder))}" in keep


def test_doctor_does_not_deny_the_copies_of_another_machine(tmp_path):
    _, laptop = shared_pair(tmp_path)
    assert "Only other machines back up" in laptop.ccs("doctor").out
