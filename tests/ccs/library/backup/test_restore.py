"""`ccs restore`: what comes back, where, and what it never touches."""

import codecs
import json
import os
import shutil
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.ccs.library.backup.backup_support import DAY, LOGIN, days_idle, lines_of, said, typed
from tests.support.cli import CHECKOUT, fields_of, snapshot

FIRST = ["Tell me about login", "Here is login."]


def restore(home, source, *arguments):
    return home.ccs("restore", *(arguments or ["--all"]), "--from", source.library, "--apply")


def continued(home):
    """The session that `claude --continue` picks in the shop."""
    return max(home.path().parent.glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns).stem


def test_all_names_and_brings_the_extras_and_one_session_does_not(ann, bob):
    ann.fill().begin("cart"), ann.ccs.applied("backup")
    before = snapshot(bob.home)
    plan = bob.ccs("restore", "--all", "--from", ann.library, "--json").json
    named = "\n".join(each["subject"] for each in plan["changes"])
    assert all(each in named for each in ("memory of", bob.shop, "CLAUDE.md", "prompt history"))
    assert snapshot(bob.home) == before
    assert restore(bob, ann, "login").code == 0
    assert [path.name for path in Path(bob.config).rglob("*.*")] == [f"{LOGIN}.jsonl"]
    assert restore(bob, ann).code == 0
    assert bob.memory().read_text() == "The shop sells tea." and bob.path("cart").exists()
    assert bob.instructions.read_text() == "Be brief."
    assert [line["project"] for line in lines_of(bob.history)] == [bob.shop]
    assert "Nothing to do" in restore(bob, ann).out
    assert bob.ccs("library", "--json").json["folder"] == str(bob.library)


def test_undo_takes_a_restore_back(ann, bob):
    ann.fill().ccs.applied("backup")
    restore(bob, ann), bob.ccs.applied("undo")
    assert list(Path(bob.config).rglob("*.*")) == []


@pytest.mark.parametrize("arguments", [[], ["login", "--all"]])
def test_it_needs_a_session_or_all(ann, arguments):
    assert ann.ccs("restore", *arguments).code == 2


def test_what_cannot_be_found_is_refused(ann):
    assert "holds no backup" in ann.ccs.refused("restore", "--all")
    assert "does not exist" in ann.ccs.refused("restore", "--all", "--from", "~/nonesuch")
    assert "not a backup" in ann.ccs.refused("restore", "--all", "--from", ann.begin())
    ann.ccs.applied("backup"), ann.begin("cart")
    assert "no copy" in ann.ccs.refused("restore", "cart")
    assert "one session" in ann.ccs.refused("restore", "--all", "--version", 1)


def test_what_is_behind_is_appended_to(ann, bob):
    side = f"{ann.fill().path().with_suffix('')}/subagents/agent-1.jsonl"
    ann.put(side, '{"a":1}\n'), ann.ccs.applied("backup"), restore(bob, ann)
    ann.put(side, '{"a":1}\n{"b":2}\n'), ann.say("more"), ann.type("more")
    ann.ccs.applied("backup"), bob.type("bob's own")
    paths = [bob.path(), bob.history, *bob.path().parent.rglob("agent-1.jsonl")]
    before = [(path.read_bytes(), path.stat().st_ino) for path in paths]
    assert restore(bob, ann).code == 0
    for path, (data, inode) in zip(paths, before, strict=True):
        assert path.read_bytes().startswith(data) and path.stat().st_ino == inode
    assert said(bob.path()) == [*FIRST, "more"] and len(lines_of(paths[2])) == 2
    assert typed(bob) == ["Tell me about login", "bob's own", "more"]


def test_a_file_that_differs_is_held_and_named(ann):
    task = ann.fill().put(f"{ann.config}/tasks/{LOGIN}/1.json", '{"done":true}')
    ann.ccs.applied("backup")
    for path in (task, ann.memory(), ann.instructions):
        ann.put(path, "older here", hours_ago=99)
    ann.begin(said=[FIRST[0], "Another answer."])
    before = snapshot(ann.config)
    result = ann.ccs("restore", "--all", "--apply", "--json")
    assert result.code == 3 and snapshot(ann.config) == before
    whys = "\n".join(each["why"] for each in result.json["held"])
    assert all(str(each) in whys for each in (task, ann.memory(), ann.instructions, "--version 1"))


def test_a_session_that_is_open_is_not_appended_to(ann):
    ann.begin(), ann.say("more"), ann.ccs.applied("backup"), ann.begin()
    record = json.dumps({"pid": os.getpid(), "sessionId": LOGIN})
    ann.put(f"{ann.config}/sessions/{os.getpid()}.json", record, hours_ago=0)
    result = ann.ccs("restore", "--all", "--apply")
    assert result.code == 3 and "it is open" in result.out and said(ann.path()) == FIRST


@pytest.mark.parametrize("with_transcript", [False, True])
def test_all_skips_what_a_backup_saw_deleted_in_the_app(ann, bob, with_transcript):
    work = ann.sidebar("work")
    for name in ("login", "cart"):
        ann.transcript(name, ann.shop), ann.row(work, name, ann.shop)
    ann.ccs.applied("backup")
    Path(ann.row_path(work, "login")).unlink()
    ann.put(f"{work}/deleted_{made_up_id('row login')}", "1790000000000")
    if with_transcript:
        ann.path().unlink()
    ann.ccs.applied("backup")
    bob.sidebar("home"), bob.sign_in("home")
    outcome = bob.ccs.applied("restore", "--all", "--from", ann.library)
    assert outcome["skipped"] == {"deleted_in_the_app": 1} and not bob.path().exists()
    assert fields_of(bob.row_path(bob.sidebar("home"), "cart"))["cwd"] == bob.shop
    assert restore(bob, ann, "login").code == 0 and said(bob.path()) == FIRST


def test_nothing_else_imports_memory_or_instructions(ann, bob):
    ann.fill().ccs.applied("backup")
    bob.ccs("library", "use", ann.library)
    for command in (["share"], ["library", "restore", "login"], None):
        if command:
            bob.ccs.applied(*command)
        else:
            assert bob.ccs("agent", "run", "--once", "--share").code == 0
        assert [path.name for path in Path(bob.config).rglob("*.*")] == [f"{LOGIN}.jsonl"]
        bob.path().unlink()


def test_all_keeps_profiles_apart(ann, in_profile):
    work = Path(ann.home, ".claude-work")
    ann.begin("job"), Path(ann.config).rename(work), ann.fill()
    assert in_profile(work.name, "backup") == 0
    assert "lacks" not in ann.ccs("backup", "--apply").out
    for folder in (work / "projects", ann.config):
        shutil.rmtree(folder)
    assert ann.ccs.applied("restore", "--all")["skipped"] == {"of_another_profile": 1}
    assert not ann.path("job").exists() and ann.instructions.read_text() == "Be brief."
    assert in_profile(work.name, "restore", "--all") == 0
    assert [path.stem for path in work.rglob("*.jsonl")] == [made_up_id("job")]
    assert ann.ccs.applied("restore", "job") and ann.path("job").exists()


def test_a_project_that_is_not_cloned_holds_nothing_back_and_is_named_once(ann, bob):
    notes = ann.project("notes")
    ann.begin(directory=notes), ann.begin("cart", notes), ann.put(ann.memory(notes), "tea")
    ann.begin("here"), ann.ccs.applied("backup")
    outcome = bob.ccs.applied("restore", "--all", "--from", ann.library)
    there = str(Path(bob.home, "code", "notes"))
    [note] = [each for each in outcome["notes"] if there in each]
    assert f"“{there}” is not here yet" in note
    assert bob.path("cart", there).exists() and bob.memory(there).exists()
    assert lines_of(bob.path("login", there))[-1]["relocatedCwd"] == there
    assert not Path(there).exists()


def test_a_map_moves_sessions_memory_and_prompts(ann, bob):
    ann.fill().ccs.applied("backup")
    there = str(Path(bob.home, "work", "shop"))
    assert restore(bob, ann, "--all", "--map", f"{Path(ann.shop).parent}=~/work").code == 0
    assert bob.path("login", there).exists() and bob.memory(there).exists()
    assert [line["project"] for line in lines_of(bob.history)] == [there]


@pytest.mark.parametrize("days", [None, 10, 3650])
def test_the_order_is_kept_and_nothing_is_swept_within_the_week(ann, bob, days):
    ages = {"a": 400, "b": 31, "c": 29, "d": 23, "e": 5, "f": 1}
    for name in "cafdbe":
        ann.begin(name, hours_ago=ages[name] * DAY, slug=name)
        ann.put(f"{ann.config}/plans/{name}.md", name, ages[name] * DAY)
    ann.ccs.applied("backup")
    bob.put(bob.settings, json.dumps({"cleanupPeriodDays": days} if days else {}))
    restore(bob, ann)
    times = [bob.path(name).stat().st_mtime_ns for name in ages]
    assert times == sorted(set(times))
    files = [*map(bob.path, ages), *Path(bob.config, "plans").iterdir()]
    assert len(files) == 12 and max(map(days_idle, files)) < (days or 30) - 7
    assert "expiring_transcript" not in bob.findings()


@pytest.mark.parametrize("what", ["--all", "older"])
def test_an_older_session_does_not_come_back_ahead_of_one_that_is_here(ann, what):
    ann.begin("older", hours_ago=31 * DAY), ann.begin(hours_ago=28 * DAY)
    ann.ccs.applied("backup"), ann.path("older").unlink()
    before = ann.path().read_bytes()
    ann.ccs.applied("restore", what)
    assert continued(ann) == LOGIN and days_idle(ann.path("older")) < 23
    assert ann.path().read_bytes().startswith(before) and said(ann.path()) == FIRST
    assert ann.ccs("restore", what, "--apply", "--json").json["result"] == "nothing_to_do"
    ann.ccs("undo", "--apply")
    assert said(ann.path()) == FIRST and not ann.path("older").exists()


def test_a_newer_session_comes_back_ahead_of_one_that_was_restored_before(ann, bob):
    ann.begin("older", hours_ago=50 * DAY), ann.begin(hours_ago=40 * DAY)
    ann.ccs.applied("backup")
    restore(bob, ann, "older"), restore(bob, ann, "login")
    assert continued(bob) == LOGIN


def test_a_limit_of_under_a_week_is_named(ann):
    ann.begin(), ann.ccs.applied("backup"), ann.path().unlink()
    ann.put(ann.settings, '{"cleanupPeriodDays": 3}')
    assert "cleanupPeriodDays" in ann.ccs.applied("restore", "--all")["warnings"][0]


def test_an_earlier_version_comes_back_as_a_session_of_its_own(ann):
    ann.begin(), ann.say("cut later"), ann.ccs.applied("backup")
    ann.begin(), ann.ccs.applied("backup"), ann.path().unlink()
    [note] = ann.ccs.applied("restore", "login")["notes"]
    assert "--version 1" in note and said(ann.path()) == FIRST
    outcome = ann.ccs.applied("restore", LOGIN, "--version", 1)
    [other] = {each["session_id"] for each in outcome["changes"]} - {LOGIN}
    assert said(ann.path().with_stem(other)) == [*FIRST, "cut later"] and said(ann.path()) == FIRST
    assert "all of it already" in ann.ccs("restore", LOGIN, "--version", 1, "--apply").out
    assert "no version 3" in ann.ccs.refused("restore", LOGIN, "--version", 3)


def test_a_copy_that_format_1_left_apart_from_its_record_is_restored(ann):
    shutil.copytree(CHECKOUT / "tests/samples/format-1/sharing/library", ann.library)
    with (ann.library / "desk" / LOGIN / f"{LOGIN}.jsonl").open("ab") as copy:
        copy.write(ann.turns("login", ann.shop, ["the last turn"], first=2))
    ann.ccs.applied("restore", "--all")
    [path] = Path(ann.config).rglob("*.jsonl")
    assert said(path) == [*FIRST, "the last turn"]


SAVED_AS = {
    "BOM and CRLF": lambda data: codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"),
    "no last newline": bytes.rstrip,
    "blank lines": lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
    "torn lines": lambda data: b'{"display":"to\n[1]\n' + b"\0" * 9 + data + b'{"display":"rn',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_history_is_read_and_appended_to_however_it_was_saved(ann, bob, form):
    for home, texts in (ann, ["é \ud83d", "two\nlines"]), (bob, ["bob's own"]):
        for text in texts:
            home.type(text)
        home.history.write_bytes(SAVED_AS[form](home.history.read_bytes()))
    ann.ccs.applied("backup")
    before = bob.history.read_bytes()
    assert restore(bob, ann).code == 0 and "Nothing to do" in restore(bob, ann).out
    added = bob.history.read_bytes().removeprefix(before)
    assert before.endswith(b"\n") or added.startswith(b"\n")
    assert [json.loads(line)["display"] for line in added.strip().split(b"\n")] == [
        "é \ud83d",
        "two\nlines",
    ]


def test_a_history_that_cannot_be_read_is_not_called_safe(ann):
    ann.fill().history.write_text(ann.history.read_text(), "utf-16")
    outcome = ann.ccs.applied("backup")
    safe = next(note for note in outcome["notes"] if note.startswith("Safe"))
    assert str(ann.history) in outcome["warnings"][0]
    assert "CLAUDE.md" in safe and "prompt history" not in safe


def test_extras_that_are_links_into_dotfiles_are_backed_up(ann):
    ann.fill()
    for number, path in enumerate([ann.memory().parent, ann.instructions, ann.history]):
        path.symlink_to(path.rename(Path(ann.home, f"dotfile {number}")))
    ann.ccs.applied("backup")
    new = ann.restored()
    assert new.memory().exists() and new.instructions.exists() and typed(new)
    assert ann.ccs("restore", "--all", "--apply", "--json").json["held"] == []


def test_the_api_restores_everything_by_default(ann):
    workspace = api.Workspace(ann.fill().home)
    api.apply(workspace, api.plan_backup(workspace))
    shutil.rmtree(ann.config)
    assert api.apply(workspace, api.plan_restore_backup(workspace)).result == "completed"
    assert said(ann.path()) == FIRST and ann.memory().exists()
