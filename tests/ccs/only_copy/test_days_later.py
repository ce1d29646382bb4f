"""Between a crash and its recovery, Claude Code, the user and the drives all carry on."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.core.workspace import DEMO_MARK
from tests.ccs.library.share_support import FIRST, LOGIN, pair, published_pair, said, shared_pair
from tests.support.cli import run_child, snapshot
from tests.support.killing import kill_after

before_the_commit = pytest.mark.parametrize("phase", ["staged", "published"])


def recover(ccs):
    """What it reports as kept. Nothing may stay unfinished."""
    result = ccs("recover", "--apply", "--json")
    assert result.code == (3 if result.json["held"] else 0), result
    assert ccs("recover", "--json").json["result"] == "nothing_to_do"
    return {each["subject"]: each["why"] for each in result.json["held"]}


def conversation(ccs):
    workspace = api.Workspace(ccs.home)
    [session] = api.list_sessions(workspace).sessions
    return [turn.text for turn in api.turns(workspace, session)]


def private_files(folder):
    names = (Path(path) for path in snapshot(folder))
    return [path for path in names if ".ccs-" in path.name and path.name != DEMO_MARK]


def findings(ccs):
    found = api.doctor(api.Workspace(ccs.home))
    return [each.kind for each in found if each.severity == "problem"]


@before_the_commit
def test_a_move_whose_source_was_swept_gives_it_back(ccs, machine, login, phase):
    kill_after(phase, machine.home, api.plan_move, "login", login.new)
    login.source.unlink()
    assert "had been deleted" in recover(ccs)[str(login.source)]
    assert login.source.read_bytes() == login.original and conversation(ccs) == FIRST
    assert not private_files(machine.home) and not findings(ccs)


@before_the_commit
def test_a_publication_whose_source_was_swept_can_be_restored(tmp_path, phase):
    desk, _ = pair(tmp_path)
    desk.begin()
    kill_after(phase, desk.home, api.plan_share)
    desk.login.unlink()
    kept = recover(desk.ccs)
    assert "the only copy" in kept[str(desk.packs()[0])]
    assert conversation(desk.ccs) == FIRST and not private_files(tmp_path)
    desk.ccs.applied("library", "restore", "login")
    assert said(desk.login) == FIRST


@before_the_commit
def test_an_import_whose_source_has_gone_stays(tmp_path, phase):
    desk, laptop = published_pair(tmp_path)
    kill_after(phase, laptop.home, api.plan_share)
    shutil.rmtree(desk.entry)
    assert "the only copy" in recover(laptop.ccs)[str(laptop.login)]
    assert conversation(laptop.ccs) == FIRST and laptop.login_row.exists()
    assert not private_files(tmp_path) and not findings(laptop.ccs)


@before_the_commit
def test_staged_turns_whose_source_has_gone_are_added_by_repair(tmp_path, phase):
    desk, laptop = shared_pair(tmp_path)
    laptop.share()
    desk.say("And then?", "That is all.")
    desk.share()
    kill_after(phase, laptop.home, api.plan_share)
    shutil.rmtree(desk.entry)
    assert list(recover(laptop.ccs)) == list(map(str, private_files(tmp_path)))
    assert findings(laptop.ccs) == ["private_file"]
    laptop.ccs.applied("repair")
    assert conversation(laptop.ccs) == [*FIRST, "And then?", "That is all."]
    assert not private_files(tmp_path)


@pytest.mark.parametrize("phase", ["committed", "retiring"])
def test_imported_turns_never_follow_those_that_the_user_has_added_since(tmp_path, phase):
    desk, laptop = shared_pair(tmp_path)
    desk.say("From the desk", "Desk reply")
    desk.share()
    kill_after(phase, laptop.home, api.plan_share)
    laptop.say("From the laptop", "Laptop reply")
    carried_on = laptop.login.read_bytes()
    assert "has gone on" in recover(laptop.ccs)[str(laptop.login)]
    assert laptop.login.read_bytes() == carried_on and not private_files(tmp_path)
    assert "--fork" in laptop.held()


@before_the_commit
@pytest.mark.parametrize("swept", [False, True])
def test_doctor_finds_what_was_left_on_a_drive_that_was_absent(tmp_path, phase, swept):
    desk, _ = pair(tmp_path)
    desk.begin()
    kill_after(phase, desk.home, api.plan_share)
    unplugged = desk.library.rename(tmp_path / "unplugged")
    assert "If its drive is off" in recover(desk.ccs)[str(desk.library)]
    assert not desk.library.exists()
    if swept:
        desk.login.unlink()
    unplugged.rename(desk.library)
    assert ("private_file" in findings(desk.ccs)) == (phase == "staged")
    if phase == "staged":
        notes = desk.ccs.applied("repair")["notes"]
        assert desk.login.exists() or "ccs restore" in str(notes)
    if swept and not desk.login.exists():
        desk.ccs.applied("library", "restore", "login")
    assert said(desk.login) == FIRST
    assert not private_files(tmp_path) and not findings(desk.ccs)
    desk.share()
    assert desk.stored_said() == FIRST


def fix_for_the_missing_transcript(ccs):
    [fix] = [f.fix for f in api.doctor(api.Workspace(ccs.home)) if f.kind == "transcript_gone"]
    return fix


def test_an_only_copy_under_a_private_name_is_pointed_to_and_not_left_behind_unsaid(tmp_path):
    desk, _ = pair(tmp_path)
    desk.begin()
    kill_after("staged", desk.home, api.plan_share)
    unplugged = desk.library.rename(tmp_path / "unplugged")
    recover(desk.ccs)
    desk.login.unlink()
    unplugged.rename(desk.library)
    assert fix_for_the_missing_transcript(desk.ccs) == "ccs repair"
    assert "is not copied" in desk.ccs("library", "move", tmp_path / "new").out


def test_an_only_copy_that_a_library_move_left_is_pointed_to(tmp_path):
    desk, _ = published_pair(tmp_path)
    desk.login.unlink()
    new = desk.library.with_name("new")
    kill_after("staged", desk.home, api.plan_library_move, str(new))
    shutil.rmtree(desk.library)
    recover(desk.ccs)
    assert "ccs library use" in fix_for_the_missing_transcript(desk.ccs)
    assert desk.ccs("library", "use", new).code == 0
    desk.ccs.applied("repair")
    assert said(desk.login) == FIRST


def test_a_copy_that_got_no_record_is_brought_back_once_it_is_the_only_one(tmp_path):
    desk, _ = published_pair(tmp_path, format=1)
    desk.record.unlink()
    assert not findings(desk.ccs)
    desk.login.unlink()
    assert "unrecorded_copy" in findings(desk.ccs)
    desk.ccs.applied("repair")
    assert said(desk.login) == FIRST and not findings(desk.ccs)


@pytest.mark.parametrize("phase", ["planned", "staged"])
def test_a_row_that_was_copied_in_by_hand_stays(ccs, machine, two, phase):
    row = two.session("login")
    options = api.SyncOptions(to=str(two.home))
    ccs.applied("sync", "--to", two.home)
    copy = two.home / row.name
    as_sync_writes_it = copy.read_bytes()
    ccs.applied("undo")
    kill_after(phase, machine.home, api.plan_sync, options)
    copy.write_bytes(as_sync_writes_it)
    recover(ccs)
    assert os.listdir(two.home) == [row.name] and copy.read_bytes() == as_sync_writes_it


if sys.platform == "linux" and os.geteuid() == 0:

    def test_a_transcript_that_we_may_write_but_do_not_own_moves(ccs, login):
        os.chown(login.source, 65534, 65534)
        login.source.chmod(0o666)
        as_a_user = ["setpriv", "--bounding-set=-fowner", "--inh-caps=-fowner"]
        assert run_child([*as_a_user, "touch", "-d@1", login.source]).code == 1
        assert run_child([*as_a_user, *ccs.command(*login.move, "--apply")]).code == 0
        assert login.target.read_bytes() == login.original + login.stamp(login.new)
        assert not login.source.exists() and LOGIN in ccs("list", "--json").out
