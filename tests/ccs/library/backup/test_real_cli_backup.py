"""Only the real CLI can say that a backup is enough: it sweeps, and its model must get it all."""

import json
import os
import shlex
import shutil
import sys
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.cli import CHECKOUT, fields_of, python_module, run_child
from tests.support.real_cli import RealCli, wait_until, why_unavailable

pytestmark = pytest.mark.slow


class Computer:
    """A scratch home with the real CLI. ccs finds it by --home, or else through HOME."""

    def __init__(self, home, *, named=True):
        if reason := why_unavailable():
            pytest.skip(reason)
        self.claude = RealCli(home)
        self.home, self.named = self.claude.home, named
        self.shop, self.settings = self.home / "code/shop", self.home / ".claude/settings.json"
        self.settings.parent.mkdir()
        # The CLI inherits nothing, so this is how its hook finds the ccs under test.
        self.settings.write_text(json.dumps({"env": {"PYTHONPATH": str(CHECKOUT)}}))

    def ccs(self, *arguments):
        where = ["--home", self.home] if self.named else []
        variables = {"CCS_PASSPHRASE": "open sesame"} | ({} if where else {"HOME": str(self.home)})
        result = run_child(python_module("ccs", *arguments, *where, "--json"), **variables)
        assert result.code == 0, result
        return result.json

    def ask(self, prompt, *flags, calls=()):
        self.shop.mkdir(parents=True, exist_ok=True)
        return self.claude.ask(self.shop, prompt, *flags, calls=calls)

    def wait_for_hooks(self):
        def is_running():
            for process in psutil.process_iter():
                with suppress(psutil.Error):
                    is_a_run = "--session" in process.cmdline()
                    if is_a_run and process.environ().get("HOME") == str(self.home):
                        return True
            return False

        wait_until(lambda: not is_running(), "the hook's runs to end")

    def age(self, session_id, days):
        [path] = self.claude.transcripts(session_id)
        os.utime(path, (time.time() - days * 86_400,) * 2)
        return path


def test_what_the_cli_has_swept_comes_back_and_is_continued(tmp_path):
    here = Computer(tmp_path / "my ${HOME} $x", named=False)
    here.ccs("backup", "--auto", "--apply")
    latest, other = here.ask("first").session_id, here.ask("another matter").session_id
    here.ask("second", "--resume", latest)
    here.wait_for_hooks()
    paths = [here.age(other, 50), here.age(latest, 40)]
    bait = here.claude.sweep(here.home, until_gone=paths)

    here.ccs("restore", "--all", "--apply")

    here.claude.sweep(here.home, until_gone=[here.age(bait, 31)])
    assert all(path.exists() for path in paths)
    turn = here.ask("third", "--continue")
    assert (turn.session_id, turn.prompts) == (latest, ["first", "second", "third"])
    here.wait_for_hooks()
    assert here.ccs("library")["warnings"] == []
    assert not (here.home / ".ccs-journal/agent.log").exists()


def test_an_older_session_that_comes_back_is_not_the_one_continued(tmp_path):
    here = Computer(tmp_path / "ann")
    older, latest = here.ask("older").session_id, here.ask("latest").session_id
    swept, _ = here.age(older, 31), here.age(latest, 28)
    here.ccs("backup", "--apply")
    swept.unlink()

    here.ccs("restore", "--all", "--apply")

    assert here.ask("again", "--continue").prompts == ["latest", "again"]


def test_one_encrypted_file_takes_turns_memory_and_plans_to_another_user(tmp_path):
    old, new, file = Computer(tmp_path / "ann"), Computer(tmp_path / "bob"), tmp_path / "all.ccs"
    first = old.ask("first", "--permission-mode=plan")
    [transcript] = old.claude.transcripts(first.session_id)
    records = map(json.loads, transcript.read_bytes().splitlines())
    [slug] = {record["slug"] for record in records if "slug" in record}
    plan = f".claude/plans/{slug}.md"
    assert str(old.home / plan) in json.dumps(first.requests)  # where the model is told to write
    for path, text in [
        (old.home / plan, "Step one."),
        (transcript.parent / "memory/MEMORY.md", "The shop sells oolong."),
        (old.home / ".claude/CLAUDE.md", "Answer in limericks."),
    ]:
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    old.ccs("backup", "--file", file, "--encrypt", "--apply")
    shutil.rmtree(old.home)

    outcome = new.ccs("restore", "--all", "--from", file, "--apply")

    assert [note for note in outcome["notes"] if str(new.shop) in note] and not new.shop.exists()
    turn = new.ask("second", "--continue")
    assert (turn.session_id, turn.prompts) == (first.session_id, ["first", "second"])
    assert "sells oolong" in json.dumps(turn.requests) and "limericks" in json.dumps(turn.requests)
    assert (new.home / plan).read_text() == "Step one."


def test_one_projects_retention_sweeps_the_others_as_doctor_warns(tmp_path):
    here = Computer(tmp_path / "ann")
    here.settings.write_text('{"cleanupPeriodDays": 3650}')
    strict = here.home / "strict/.claude/settings.json"
    strict.parent.mkdir(parents=True)
    strict.write_text('{"cleanupPeriodDays": 7}')
    here.claude.ask(strict.parent.parent, "in the strict one")
    path = here.age(here.ask("in the shop").session_id, 8)

    findings = here.ccs("doctor")["findings"]

    [found] = [each for each in findings if each["path"] == str(path)]
    assert found["kind"] == "expiring_transcript" and str(strict) in found["fix"]
    here.claude.sweep(strict.parent.parent, until_gone=[path])


def test_a_hook_in_the_shell_form_publishes_until_it_is_replaced(tmp_path):
    here = Computer(tmp_path / "my ${HOME} $x")
    words = [sys.executable, "-P", "-m", "ccs", "library", "hook", "run", "--home", str(here.home)]
    old = [{"hooks": [{"type": "command", "command": f"{shlex.join(words)} 2>/dev/null || true"}]}]
    hooks = {"hooks": {"Stop": old, "SessionEnd": old}}
    here.settings.write_text(json.dumps(fields_of(here.settings) | hooks))

    session_id = here.ask("first").session_id

    here.wait_for_hooks()
    assert [each["session_id"] for each in here.ccs("library")["sessions"]] == [session_id]
    here.ccs("backup", "--auto", "--apply")
    for [group] in fields_of(here.settings)["hooks"].values():
        assert [hook["command"] for hook in group["hooks"]] == [sys.executable]
    here.ask("by the new hook", "--continue")
    here.wait_for_hooks()
    here.claude.transcripts(session_id)[0].unlink()
    assert "by the new hook" in json.dumps(here.ccs("show", session_id))
