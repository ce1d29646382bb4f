"""Keeping everything, getting it back and sharing it, with only the window."""

import os
import time
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome
from ccs.stored import Automatic, Keys
from tests.ccs.library.backup.backup_support import without_scrypt
from tests.support.cli import snapshot

SECRET = "correct horse"


@pytest.fixture
def login(machine):
    return Path(machine.transcript("login", machine.project("shop"), entrypoint="cli"))


@pytest.fixture
def laptop(machine, tmp_path):
    home = tmp_path.resolve() / "laptop"
    home.mkdir()
    (home / DEMO_MARK).write_text('{"format":1}\n')
    return MadeUpHome(machine.disk, str(home), this_system())


def in_backup(open_window, **keywords):
    person = open_window(**keywords)
    person.go("Backup")
    return person


def answer(person, button, fields):
    person.press(button)
    for hint, text in fields.items():
        person.type(hint, str(text))
    person.press("Continue")


def sessions_of(machine):
    return list(Path(machine.config).glob("projects/*/*.jsonl"))


def test_keep_everything_then_restore_and_turn_it_off(open_window, machine, login):
    person, said = in_backup(open_window), login.read_bytes()
    assert "1 session has no backup" in person.sees
    person.press("Back up automatically")
    person.apply()
    assert "Every session has a copy" in person.sees and "On: after every turn" in person.sees
    login.unlink()
    person.keys("F5")
    assert "1 session that this machine lacks" in person.sees
    person.press("Restore what is missing")
    person.apply()
    assert login.read_bytes().startswith(said)
    person.press("Turn off")
    person.apply()
    assert "hooks" not in Path(machine.config, "settings.json").read_text()


def test_a_backup_that_is_behind_says_so_and_catches_up(open_window, ccs, machine, login):
    ccs.applied("backup", "--auto")
    workspace = api.Workspace(machine.home)
    times = workspace.stores.load(Automatic)
    times.since -= 5 * 3_600_000
    workspace.stores.save(times)
    machine.transcript("later", machine.project("shop"), hours_ago=2, entrypoint="cli")
    person = in_backup(open_window)
    assert "behind by 1 session" in person.sees and person.badges["Backup"] == "failing"
    person.press("Catch up")
    person.apply()
    assert "behind by" not in person.sees and person.badges == {}


def test_a_synced_folder_is_used_only_after_its_warning(open_window, machine, login):
    folder, person = Path(machine.home, "Dropbox", "ccs"), in_backup(open_window)
    folder.parent.mkdir()
    answer(person, "Choose folder", {"Backup folder": folder})
    assert "is not encrypted" in person.sees and not folder.exists()
    person.apply()
    assert f"{folder}, synced by Dropbox" in person.sees and list(folder.rglob("*.tar.zst"))


def test_verify_names_a_damaged_copy(open_window, ccs, machine, login):
    ccs.applied("backup")
    person = in_backup(open_window)
    person.press("Verify")
    assert "The backup is sound" in person.sees
    [pack] = Path(machine.home).rglob(f"{login.stem}/*/*.tar.zst")
    pack.write_bytes(pack.read_bytes()[:-9])
    person.press("Close", "Verify")
    assert "1 could not be restored" in person.sees


def test_encrypt_here_then_unlock_and_restore_there(
    open_window, machine, laptop, login, tmp_path, monkeypatch
):
    without_scrypt(monkeypatch)
    folder, person = tmp_path / "drive", in_backup(open_window)
    person.press("Encrypt")
    person.type("Folder of the encrypted", str(folder))
    person.type("New passphrase", SECRET)
    person.type("The same again", "correct hoarse")
    assert "you lose the backup" in person.sees and "differ" in person.sees
    assert not person.button("Continue").isEnabled()
    person.type("The same again", SECRET)
    assert SECRET not in person.reads
    person.press("Continue")
    assert SECRET not in person.reads
    person.apply()
    assert list(folder.rglob("*.tar.zst.age")) and not list(folder.rglob("*.tar.zst"))
    logs = list(Path(machine.home).rglob("log.jsonl"))
    assert logs and not any(SECRET in log.read_text("utf-8") for log in logs)

    there = in_backup(open_window, home=laptop.home)
    answer(there, "Restore from elsewhere", {"Backup file or folder": folder})
    there.type("Passphrase", "wrong")
    there.press("Continue")
    assert "That is not the passphrase" in there.sees
    there.type("Passphrase", SECRET)
    there.press("Continue")
    there.apply()
    assert [path.name for path in sessions_of(laptop)] == [login.name]


def test_an_encrypted_backup_stays_so_in_a_new_folder(
    open_window, machine, login, tmp_path, monkeypatch
):
    without_scrypt(monkeypatch)
    workspace, options = api.Workspace(machine.home), api.BackupOptions(encrypt=True)
    api.apply(workspace, api.plan_backup(workspace, options, passphrase=SECRET))
    folder, person = tmp_path.resolve() / "drive", in_backup(open_window)
    answer(person, "Choose folder", {"Backup folder": folder})
    person.apply()
    assert list(folder.rglob("*.tar.zst.age")) and not list(folder.rglob("*.tar.zst"))
    assert str(folder) in person.sees and "Every session has a copy" in person.sees


def test_a_locked_backup_is_unlocked(open_window, machine, login, monkeypatch):
    without_scrypt(monkeypatch)
    workspace = api.Workspace(machine.home)
    options = api.BackupOptions(encrypt=True)
    api.apply(workspace, api.plan_backup(workspace, options, passphrase=SECRET))
    os.unlink(workspace.stores.path(Keys))
    person = in_backup(open_window)
    assert "The backup is locked" in person.sees and person.badges["Backup"] == "locked"
    assert "PASSPHRASE" not in person.sees
    answer(person, "Unlock", {"Passphrase": SECRET})
    assert "Every session has a copy" in person.sees and person.badges == {}


def test_one_file_takes_everything_to_a_new_machine(open_window, laptop, login, tmp_path):
    file, person = tmp_path / "all.ccs", in_backup(open_window)
    answer(person, "Save to one file", {"File to write": file})
    assert "“Restore from elsewhere”" in person.sees
    person.apply()
    there, before = in_backup(open_window, home=laptop.home), snapshot(laptop.home)
    answer(there, "Restore from elsewhere", {"Backup file or folder": file})
    assert snapshot(laptop.home) == before
    there.apply()
    assert sessions_of(laptop)[0].read_bytes().startswith(login.read_bytes())


def test_two_machines_share_through_a_folder(open_window, machine, laptop, login, tmp_path):
    folder, person = tmp_path.resolve() / "synced", in_backup(open_window)
    assert "last 14 days" in person.sees
    answer(person, "Share now", {"Synced folder": folder})
    assert "From now on" in person.sees
    assert "this run only" not in person.sees and "every command" not in person.sees
    person.apply()
    assert api.library_overview(api.Workspace(machine.home)).folder == str(folder)

    there, store = open_window(home=laptop.home), laptop.project("store")
    there.go("Backup")
    os.rename(shop := machine.project("shop"), shop + "-unseen")
    answer(there, "Share now", {"Synced folder": folder})
    there.type("Machine name", "my laptop")
    assert not there.button("Continue").isEnabled()
    there.type("Machine name", "laptop")
    there.press("Continue")
    assert "“Locate a project”" in there.sees
    there.apply()
    library = api.library_overview(api.Workspace(laptop.home))
    assert (library.folder, library.machine) == (str(folder), "laptop")
    there.press("Locate a project")
    assert shop in there.reads and "stay where they are" in there.sees
    there.type("Its folder on", store)
    there.press("Continue")
    there.apply()
    assert sessions_of(laptop) == [Path(laptop.transcript_path("login", store))]

    os.rename(shop + "-unseen", shop)
    for home, directory in ((machine, shop), (laptop, store)):
        with open(home.transcript_path("login", directory), "ab") as file:
            file.write(home.turns("login", directory, [f"In {directory}?", "Yes."], 0.5, 2))
        os.utime(file.name, (time.time() - 1800,) * 2)
    for each in (person, there):
        each.press("Share now")
        each.apply()
    assert len(sessions_of(laptop)) == 2


def test_a_reinstalled_machine_takes_its_name_back(open_window, ccs, laptop, login, tmp_path):
    ccs.applied("backup", str(folder := tmp_path.resolve() / "synced"))
    laptop.project("shop")
    there = in_backup(open_window, home=laptop.home)
    answer(there, "Share now", {"Synced folder": folder})
    there.press("It had this name before a reinstall", "Continue", "Apply", "Share now")
    assert f"Share through {folder}" in there.sees
    there.press("Cancel", "Restore what is missing")
    there.apply()
    assert [path.name for path in sessions_of(laptop)] == [login.name]


def test_a_project_is_left_out_and_included_again(open_window, machine, login):
    person, workspace = open_window(), api.Workspace(machine.home)
    person.go("Settings")
    answer(person, "Leave out a project", {"The project's folder": machine.project("shop")})
    person.apply()
    assert api.library_overview(workspace).excluded == [machine.project("shop")]
    person.press("Include again")
    person.apply()
    assert api.library_overview(workspace).excluded == []
