"""`ccs backup`: what goes in, what stays out, and what it says."""

import json
import os
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.ccs.library.backup.backup_support import DAY, LOGIN, Home, flip_a_bit, said, typed
from tests.support.cli import fields_of, snapshot

EXTRAS = "Memory, CLAUDE.md and the prompt history"


def has_extras(home):
    return [path.exists() for path in (home.memory(), home.instructions, home.history)]


def test_a_session_of_any_age_comes_back_with_all_that_belongs_to_it(ann):
    ann.begin(hours_ago=29 * DAY, slug="calm-otter"), ann.begin("archived", hours_ago=900 * DAY)
    ann.row(ann.sidebar("work"), "archived", ann.shop, hours_ago=900 * DAY, isArchived=True)
    side = str(ann.path().with_suffix(""))
    files = [f"{side}/subagents/agent-1.jsonl", f"{side}/tool-results/1.txt"]
    names = [f"file-history/{LOGIN}/a@v1", f"tasks/{LOGIN}/1.json", f"uploads/{LOGIN}/a.png"]
    names += ["plans/calm-otter.md", "plans/calm-otter-agent-1.md"]
    files = [ann.put(path, path) for path in (*files, *(f"{ann.config}/{n}" for n in names))]
    other_plan = ann.put(f"{ann.config}/plans/calm-otter-two.md", "not this session's")
    before = ann.path().read_bytes()
    ann.ccs.applied("backup", "--auto")
    for path in (ann.path(), ann.path("archived"), other_plan, *files):
        path.unlink()
    ann.ccs.applied("restore", "--all")
    assert ann.path().read_bytes().startswith(before) and ann.path("archived").exists()
    assert [Path(path.read_text()) for path in files] == files and not other_plan.exists()


def test_nothing_changes_without_apply_and_a_second_backup_adds_nothing(ann):
    before = snapshot(ann.fill().home)
    result = ann.ccs("backup", "--auto")
    assert "Safe once this is applied" in result.out and snapshot(ann.home) == before
    ann.ccs.applied("backup", "--auto")
    before = snapshot(ann.home)
    assert ann.ccs("backup", "--auto", "--apply", "--json").json["result"] == "nothing_to_do"
    assert snapshot(ann.home) == before


def test_its_last_lines_say_what_is_safe_and_what_never_goes_in(ann):
    ann.fill().sign_in("work")
    for name in (".credentials.json", "settings.json", f"session-env/{LOGIN}/env"):
        ann.put(f"{ann.config}/{name}", "{}")
    plan = api.plan_backup(api.Workspace(ann.home))
    parts = (p for g in plan.groups for e in g.effects for p in getattr(e, "parts", ()))
    read = {Path(part.source) for part in parts}
    assert read == {ann.path(), ann.memory(), ann.instructions, ann.history}
    end = "\n".join(ann.ccs("backup", "--apply").out.splitlines()[-6:])
    assert "Safe now" in end
    assert "1 session, the memory of 1 project, CLAUDE.md and the prompt history" in end
    assert "sign-ins, settings, trust in folders, MCP servers" in end


def test_what_is_held_is_not_called_safe(ann):
    ann.begin(), ann.begin("cart")
    (ann.library / "ann").mkdir(parents=True)
    (ann.library / "ann" / LOGIN).symlink_to(ann.shop)
    result = ann.ccs("backup", "--apply")
    assert result.code == 3 and ": 1 session." in result.out


@pytest.mark.parametrize("flag", ["--only", "--project"])
@pytest.mark.parametrize("to_file", [False, True])
def test_a_choice_takes_just_those_sessions(ann, flag, to_file):
    notes, file = ann.fill().project("notes"), Path(ann.home, "one.ccs")
    ann.begin("diary", notes)
    where = ["--file", file] * to_file
    ann.ccs.applied("backup", flag, "login" if flag == "--only" else ann.shop, *where)
    new = ann.restored(file if to_file else None)
    assert [each["session_id"] for each in new.ccs("list", "--json").json] == [LOGIN]
    assert not any(has_extras(new))
    assert "No s" in ann.ccs.refused("backup", flag, "nonesuch")


def test_it_imports_nothing(ann, bob):
    ann.fill().ccs.applied("backup")
    bob.begin("cart")
    before = snapshot(bob.config)
    outcome = bob.ccs.applied("backup", ann.library)
    assert snapshot(bob.config) == before and bob.titles() == ann.titles()
    assert any("1 session that this machine lacks" in note for note in outcome["notes"])


def test_it_works_while_the_app_and_claude_code_run(ann, monkeypatch):
    asked = []
    monkeypatch.setattr("ccs.core.applying.objection", lambda _, guards: asked.extend(guards))
    ann.fill().put(
        f"{ann.config}/sessions/{os.getpid()}.json",
        f'{{"pid":{os.getpid()},"sessionId":"{LOGIN}"}}',
    )
    workspace = api.Workspace(ann.home)
    plan = api.plan_backup(workspace, api.BackupOptions(auto=True))
    ann.say("meanwhile"), ann.type("meanwhile")
    outcome = api.apply(workspace, plan)
    assert (outcome.result, outcome.held, asked) == ("completed", [], [])
    assert len(said(ann.restored().path())) == 2


def test_a_folder_becomes_the_library_only_when_applied(ann, tmp_path):
    drive = tmp_path.resolve() / "drive"
    ann.fill().ccs("backup", drive)
    assert not drive.exists() and ann.ccs("library", "--json").json["folder"] == str(ann.library)
    ann.ccs.applied("backup", drive)
    assert ann.ccs("library", "--json").json["folder"] == str(drive) and ann.packs(drive)
    drive.rename(tmp_path / "unplugged")
    assert "does not exist" in ann.ccs.refused("backup")
    assert "overlaps" in ann.ccs.refused("backup", ann.config)


def test_auto_installs_the_hook_and_no_auto_removes_it(ann):
    ann.fill().ccs.applied("backup")
    assert not ann.settings.exists()
    ann.ccs.applied("backup", "--auto")
    assert set(fields_of(ann.settings)["hooks"]) == {"Stop", "SessionEnd"}
    ann.say("more"), ann.ccs.applied("backup")
    assert fields_of(ann.settings)
    ann.ccs.applied("backup", "--no-auto")
    assert fields_of(ann.settings) == {}


def test_no_auto_removes_the_hook_though_the_library_is_out_of_reach(ann, tmp_path):
    ann.fill().ccs.applied("backup", tmp_path / "drive", "--auto")
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    result = ann.ccs("backup", "--no-auto", "--apply")
    assert result.code == 3 and "does not exist" in result.out and fields_of(ann.settings) == {}


def test_settings_that_are_empty_take_the_hook(ann):
    ann.fill().put(ann.settings, "\n")
    ann.ccs.applied("backup", "--auto")
    assert "hooks" in fields_of(ann.settings) and ann.ccs.applied("undo")
    assert ann.settings.read_text() == "\n" and ann.findings() == {}


def test_after_a_reinstall_the_advice_leads_back_into_the_library(ann, tmp_path):
    ann.fill().ccs.applied("backup", drive := tmp_path / "drive")
    again = Home(tmp_path / "again", "ann")
    again.ccs.applied("restore", "--all", "--from", drive)
    advice = again.ccs.refused("backup", drive, "--auto")
    assert advice.index("library use") < advice.index("library name ann --yes")
    again.ccs("library", "use", drive), again.ccs("library", "name", "ann", "--yes")
    again.say("more"), again.ccs.applied("backup", drive, "--auto")
    new = again.restored(drive)
    assert said(new.path())[-1] == "more" and typed(new) == ["Tell me about login"]


def test_undo_takes_back_the_hook_and_leaves_the_packs(ann):
    ann.fill().ccs.applied("backup", "--auto")
    packs = ann.packs()
    ann.ccs("undo", "--apply")
    assert not ann.settings.exists() and ann.packs() == packs


def test_a_file_is_never_overwritten_and_leaves_the_library_alone(ann):
    file = Path(ann.fill().home, "all.ccs")
    ann.ccs.applied("backup", "--file", file)
    assert not ann.library.exists() and all(has_extras(ann.restored(file)))
    assert "never overwritten" in ann.ccs.refused("backup", "--file", file)
    assert "two commands" in ann.ccs.refused("backup", "--file", f"{file}2", "--auto")


def test_a_file_has_the_sessions_that_only_the_library_has(ann):
    ann.fill().ccs.applied("backup")
    ann.path().unlink()
    ann.ccs.applied("backup", "--file", file := Path(ann.home, "all.ccs"))
    assert len(said(ann.restored(file).path())) == 2


def test_verify_names_what_is_damaged_until_a_backup_makes_it_afresh(ann):
    assert ann.ccs("backup", "--verify").code == 1
    ann.begin(), ann.begin("cart"), ann.ccs.applied("backup")
    assert ann.ccs("backup", "--verify").code == 0
    flip_a_bit(*ann.packs(ann.library / "ann" / LOGIN))
    result = ann.ccs("backup", "--verify")
    assert result.code == 1 and "login" in result.out and "cart" not in result.out
    [damaged] = ann.ccs("backup", "--verify", "--json").json["damaged"]
    assert damaged["session_id"] == LOGIN
    ann.ccs.applied("backup")
    assert ann.ccs("backup", "--verify").code == 0 and ann.restored().path().exists()
    assert ann.ccs("backup", "--verify", "--auto").code == 2


def test_a_rewrite_of_the_same_length_escapes_the_hook_but_not_a_backup(ann):
    path = ann.begin(said=["the key is hunter2", "x" * 5_000_000])
    ann.ccs.applied("backup")
    path.write_bytes(path.read_bytes().replace(b"hunter2", b"*******"))
    ann.say("more")
    assert ann.turn_ends()
    assert said(ann.restored().path())[::2] == ["the key is hunter2", "more"]
    assert [each["detail"] for each in ann.ccs.applied("backup")["changes"]] == ["new version"]
    assert said(ann.restored().path())[::2] == ["the key is *******", "more"]


def test_prompts_that_claude_code_has_trimmed_stay_in_the_backup(ann):
    ann.fill().ccs.applied("backup")
    ann.history.unlink(), ann.type("later"), ann.ccs.applied("backup")
    assert typed(ann.restored()) == ["Tell me about login", "later"]


@pytest.mark.parametrize("to_file", [False, True])
def test_an_exclusion_keeps_out_sessions_memory_and_prompts(ann, to_file):
    secret, file = ann.fill().project("secret"), Path(ann.home, "all.ccs")
    below, sibling = ann.project("secret/inner"), ann.project("secret-not")
    for name, directory in ("a", secret), ("b", below), ("c", sibling), ("d", ann.shop):
        ann.begin(name, directory), ann.type(name, directory, name)
        ann.put(ann.memory(directory), name)
    ann.put(ann.memory(ann.project("secret/no-session")), "e")
    for what in (secret, made_up_id("d")):
        assert ann.ccs("library", "exclude", what, "--apply").code == 0
    ann.ccs.applied("backup", *["--file", file] * to_file)
    new = ann.restored(file if to_file else None)
    assert {each["session_id"] for each in new.ccs("list", "--json").json} == {
        LOGIN,
        made_up_id("c"),
    }
    assert typed(new) == ["Tell me about login", "c"]
    assert {path.read_text() for path in Path(new.config).rglob("MEMORY.md")} == {"c", "d"}


def test_excluding_later_takes_out_or_names_the_memory_and_prompts(ann):
    secret = ann.fill().project("secret")
    ann.begin("a", secret), ann.type("a", secret, "a"), ann.put(ann.memory(secret), "a")
    ann.ccs.applied("backup")
    result = ann.ccs("library", "exclude", secret, "--apply")
    new = ann.restored()
    assert not new.path("a", new.project("secret")).exists()
    assert not new.memory(new.project("secret")).exists() or "memory" in result.out
    assert "a" not in typed(new) or "prompt" in result.out


class TestConsent:
    @pytest.fixture
    def synced(self, ann):
        return Path(ann.fill().home, "Dropbox")

    def test_it_is_asked_once(self, ann, synced):
        assert "--yes" in ann.ccs.refused("backup", synced)
        ann.ccs("backup", synced, "--yes")
        assert "--yes" in ann.ccs.refused("backup", synced)
        assert "prompt history" in ann.ccs.applied("backup", synced, "--yes")["warnings"][0]
        ann.type("more")
        assert ann.ccs.applied("backup")["warnings"] == []

    def test_one_given_for_sessions_does_not_cover_the_extras(self, ann, synced):
        ann.ccs("library", "use", synced, "--yes")
        result = ann.ccs("backup", "--auto", "--apply", "--json")
        assert (result.code, [each["subject"] for each in result.json["held"]]) == (3, [EXTRAS])
        ann.turn_back(2 * DAY), ann.say("more")
        assert ann.turn_ends() and ann.ccs("list").err == ""
        new = ann.restored(synced)
        assert new.path().exists() and not any(has_extras(new))
        ann.ccs.applied("backup", "--yes")
        assert all(has_extras(ann.restored(synced)))

    def test_it_does_not_cover_a_profile_added_since(self, ann, synced, in_profile):
        ann.ccs.applied("backup", synced, "--yes")
        packs = ann.packs(synced)
        assert in_profile(".claude-work", "backup") == 1 and ann.packs(synced) == packs
        assert in_profile(".claude-work", "backup", "--yes") == 0 and ann.packs(synced) > packs

    def test_another_profiles_does_not_cover_the_default_one(self, ann, synced, in_profile):
        assert in_profile(".claude-work", "backup", synced, "--yes") == 0
        assert "--yes" in ann.ccs.refused("backup")

    def test_encrypted_only_the_default_profile_needs_none(
        self, ann, synced, in_profile, passphrase
    ):
        ann.ccs.applied("backup", synced, "--encrypt")
        ann.say("more")
        assert ann.turn_ends()
        assert in_profile(".claude-work", "backup") == 1
        assert in_profile(".claude-work", "backup", "--yes") == 0


@pytest.mark.parametrize("command", [("share",), ("library", "hook", "install")])
def test_share_and_the_hook_say_what_they_leave_without_a_copy(ann, command):
    ann.begin(hours_ago=15 * DAY), ann.begin("cart", hours_ago=90 * DAY)
    out = ann.ccs(*command).out
    assert "2 older sessions have no copy" in out and "ccs backup --auto --apply" in out
    ann.ccs.applied("backup")
    assert "no copy" not in ann.ccs(*command).out


def test_a_long_plan_is_summed_up_by_project(ann, bob):
    for number in range(40):
        ann.begin(f"talk {number}", ann.project("notes") if number % 4 else ann.shop)
    ann.put(ann.memory(), "tea"), ann.put(ann.instructions, "Be brief."), ann.type("hello")
    for home, command in (ann, ["backup"]), (bob, ["restore", "--all", "--from", ann.library]):
        assert home.ccs(*command, "--verbose").out.count("Tell me about talk") == 40
        out = home.ccs(*command, "--apply").out
        assert "notes: 30 sessions" in out and "shop: 10 sessions" in out and "talk" not in out
        assert all(name in out for name in ("The memory of", "CLAUDE.md", "The prompt history"))


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_anonymize_leaks_no_title_or_path(tmp_path, flags):
    old, new = Home(tmp_path / "a zebra", "ann"), Home(tmp_path / "b zebra", "bob")
    project = old.project("my zebra c zebra")
    old.begin(directory=project, said=["a zebra"], slug="calm-zebra")
    old.put(old.memory(project).with_name("the zebra.md"), "zebra")
    old.put(f"{old.config}/plans/calm-zebra.md", "zebra")
    old.put(old.memory(f"{old.home}/zebra gone"), "zebra"), old.type("zebra", project)
    old.put(old.memory(lone := old.project("lone zebra d zebra")), "zebra")
    old.put(f"{old.home}/.claude.json", json.dumps({"projects": {lone: {}}}))
    file, drive = (tmp_path / f"the zebra {name} zebra" for name in ("file", "drive"))

    def run(home, *command):
        for apply in ([], ["--apply"]):
            result = home.ccs(*command, *apply, "--anonymize", *flags)
            assert result.out + result.err and "zebra" not in result.out + result.err

    run(old, "backup", "--file", file), run(old, "backup", "--file", file)
    run(old, "backup", drive, "--auto")
    run(new, "restore", "--all", "--from", file)
    for path in Path(new.config).rglob("*.md"):
        path.write_text("other")
    run(new, "restore", "--all", "--from", drive)
    run(new, "restore", "--all", "--from", drive, "--map", f"{project}={tmp_path}/e zebra f zebra")
    run(new, "restore", "--all", "--from", f"{file} g zebra")
    for pack in old.packs(drive):
        flip_a_bit(pack)
    run(old, "backup", "--verify"), run(old, "backup")
