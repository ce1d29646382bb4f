"""A backup through a new drive, a rename, a reinstall and a secret that has to go."""

import os
import re
import shutil
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from journal import real_disk
from journal.packs.streams import unpacking
from tests.ccs.library.backup.backup_support import LOGIN, said, typed


def unpacked(pack):
    with unpacking(real_disk(), str(pack), []) as archive:
        return archive.read()


def test_a_swept_session_goes_along_from_the_default_library_to_a_drive(ann, tmp_path):
    ann.fill().begin("cart"), ann.ccs.applied("backup")
    ann.path("cart").unlink(), ann.say("More")
    ann.ccs.applied("backup", tmp_path / "drive")
    shutil.rmtree(ann.library)
    new = ann.restored(tmp_path / "drive")
    assert new.path("cart").exists() and said(new.path())[-1] == "More"


def test_what_stays_in_a_chosen_library_is_counted_and_the_advice_brings_it(ann, tmp_path):
    ann.begin(), ann.begin("cart"), ann.ccs.applied("backup", tmp_path / "first")
    ann.path("cart").unlink()
    [warning] = ann.ccs.applied("backup", tmp_path / "second")["warnings"]
    assert warning.startswith("1 session will be only in the old library")
    assert ann.ccs(*re.search("`ccs (.*?)`", warning)[1].split()).code == 0
    ann.ccs.applied("backup")
    assert len(ann.titles()) == 2


@pytest.mark.parametrize("excluded", ["", "web", ".."])
def test_an_exclusion_follows_a_renamed_project(ann, excluded):
    old, new = ann.project("clients/acme"), f"{ann.home}/acme"
    ann.begin(), ann.begin("secret", ann.project("clients/acme/web"), hours_ago=5)
    ann.ccs("library", "exclude", os.path.normpath(f"{old}/{excluded}"), "--apply")
    os.rename(old, new)
    assert "kept out" in "".join(ann.ccs.applied("move", "--project", old, new)["notes"])
    assert ann.ccs.applied("backup")["skipped"] == {"excluded": 1}


def test_deleting_the_folders_that_are_named_is_rid_of_a_secret(ann):
    ann.begin(said=["The key is hunter2", "Noted."]), ann.type("The key is hunter2")
    ann.type("Harmless"), ann.ccs.applied("backup", "--auto")
    for path in (ann.path(), ann.history):
        path.write_bytes(path.read_bytes().replace(b"hunter2", b"gone"))
    assert ann.turn_ends()
    notes = ann.ccs("backup", "--only", LOGIN, "--apply", "--json").json["notes"]
    for folder in re.findall(f"`({re.escape(str(ann.library))}.*?)`", "\n".join(notes)):
        shutil.rmtree(folder)
    ann.ccs.applied("backup")
    assert ann.packs() and not any(b"hunter2" in unpacked(pack) for pack in ann.packs())
    new = ann.restored()
    assert (said(new.path())[0], typed(new)) == ("The key is gone", ["The key is gone", "Harmless"])


def test_memory_that_a_reinstall_wrote_over_is_within_reach(ann):
    ann.fill().ccs.applied("backup")
    shutil.rmtree(ann.config), shutil.rmtree(ann.own)
    ann.put(ann.memory(), "Nothing yet.", hours_ago=0)
    assert "forgets exclusions" in ann.ccs("library", "name", "ann", "--yes").err
    ann.ccs.applied("backup")
    assert "ccs restore MEMORY.md" in ann.ccs("restore", "--all", "--apply").out
    assert len(ann.ccs("restore", "MEMORY.md", "--json").json["candidates"]) == 2
    ann.ccs.applied("restore", "MEMORY.md", "--version", 1)
    assert Path(f"{ann.memory()}.version-1").read_text() == "The shop sells tea."
    assert ann.memory().read_text() == "Nothing yet."
    assert "Nothing to do" in ann.ccs("restore", "MEMORY.md", "--version", 1, "--apply").out
    assert "1 version of CLAUDE.md" in ann.ccs.refused("restore", "CLAUDE.md", "--version", 2)


def test_the_hook_takes_no_empty_mount_point_for_the_library(ann, tmp_path):
    drive = tmp_path / "drive"
    ann.begin(), ann.ccs.applied("backup", drive, "--auto")
    drive.rename(tmp_path / "away"), drive.mkdir(), ann.say("More")
    assert not ann.turn_ends() and os.listdir(drive) == []
    assert "is empty, but it held" in ann.ccs("list").err
    drive.rmdir(), (tmp_path / "away").rename(drive)
    assert ann.turn_ends() and ann.ccs("list").err == ""
    assert said(ann.restored(drive).path())[-1] == "More"


def test_a_single_file_does_not_stand_in_the_way_of_undo(ann, tmp_path):
    ann.begin(hours_ago=5), ann.ccs.applied("move", "login", ann.project("notes"))
    ann.ccs.applied("backup", "--file", tmp_path / "all.ccs")
    assert "changes nothing" in ann.ccs("undo", "--apply").out
    ann.ccs.applied("undo")
    assert ann.path().exists() and (tmp_path / "all.ccs").exists()


def test_advice_names_the_folder_that_it_is_about(ann, bob, tmp_path, passphrase, monkeypatch):
    vault = tmp_path / "vault"
    ann.begin(), ann.ccs.applied("backup", vault, "--encrypt")
    with monkeypatch.context() as patch:
        patch.delenv("CCS_PASSPHRASE")
        assert f"`ccs backup {vault}" in bob.ccs.refused("backup", vault)
    notes = bob.ccs.applied("restore", "--all", "--from", vault)["notes"]
    go_on = f"ccs backup {vault} --auto --apply"
    assert go_on in "".join(notes) and bob.findings()["no_backup"]["fix"] == go_on


def test_slips_are_met_with_what_was_meant(ann, tmp_path):
    ann.begin(), ann.ccs.applied("backup", "--file", tmp_path / "all.ccs")
    assert "--all --from" in ann.ccs.refused("restore", tmp_path / "all.ccs")
    assert "--project" in ann.ccs.refused("backup", ann.shop)
    ann.ccs("library", "exclude", made_up_id("login"), "--apply")
    assert "excluded" in ann.ccs.refused("backup", "--file", tmp_path / "none.ccs")


def test_rows_that_wait_for_a_sidebar_are_mentioned(ann, bob):
    ann.begin(), ann.row(ann.sidebar("work"), "login", ann.shop), ann.ccs.applied("backup")
    restore = "restore", "--all", "--from", ann.library
    assert "sign in there" in "".join(bob.ccs.applied(*restore)["notes"])
    row = Path(bob.row_path(bob.sidebar("work"), "login"))
    bob.sign_in("work"), bob.ccs.applied(*restore)
    assert row.exists()


def test_a_large_backup_is_read_and_packed_ahead_with_the_same_result(ann):
    texts = {name: os.urandom(600_000).hex() for name in "abcdefg"}
    for name, text in texts.items():
        ann.begin(name, said=[text, "Noted."])
    ann.ccs.applied("backup")
    new = ann.restored()
    assert {name: said(new.path(name))[0] for name in texts} == texts
