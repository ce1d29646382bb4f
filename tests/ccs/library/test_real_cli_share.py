"""Only the real CLI can say that a conversation crossed: the model must be sent every turn."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ccs
from ccs import api
from tests.ccs.library.share_support import content_of, library_of
from tests.support.killing import kill_after
from tests.support.mock_api import REPLY
from tests.support.real_cli import RealCli, why_unavailable

CHECKOUT = str(Path(ccs.__file__).parent.parent)
PATIENCE_SECONDS = 90


class Computer:
    """A scratch home with the real CLI, one project, and ccs pointed at a library."""

    def __init__(self, root, name, project, library):
        if reason := why_unavailable():
            pytest.skip(reason)
        self.name, self.library = name, library
        self.claude = RealCli(root / name)
        self.project = self.claude.home / project
        self.project.mkdir(parents=True)
        self.ccs("library", "use", library, "--yes")
        self.ccs("library", "name", name)

    def ccs(self, *arguments):
        command = [sys.executable, "-m", "ccs", *arguments, "--home", self.claude.home, "--json"]
        environment = {**os.environ, "PYTHONPATH": CHECKOUT}
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        assert done.stdout, done.stderr
        document = json.loads(done.stdout)
        assert done.returncode == 0 or document.get("held"), done.stdout + done.stderr
        return document

    def share(self, *flags):
        outcome = self.ccs("share", "--apply", *flags)
        assert not outcome["held"]
        return outcome

    def map_from(self, other):
        return f"--map={other.project}={self.project}"

    def ask(self, prompt, *flags, calls=()):
        return self.claude.ask(self.project, prompt, *flags, calls=calls)

    def published(self, session_id):
        """The library's copy of the transcript, or nothing."""
        workspace = api.Workspace(str(self.claude.home))
        copies = library_of(workspace).own(session_id)
        return content_of(workspace, copies[0])[f"{session_id}.jsonl"].decode() if copies else ""


def two_computers(root, desktop_library, laptop_library):
    return (
        Computer(root, "desktop", "code/app", desktop_library),
        Computer(root, "laptop", "my work/the app", laptop_library),
    )


def hand_over(source, target, carry):
    source.share()
    carry()
    target.share(target.map_from(source))


def go_there_and_back_twice(desktop, laptop, carry=lambda: None):
    """`carry` returns when each computer's library has what the other's has."""
    said = ["turn 0"]
    session_id = desktop.ask(said[0]).session_id
    for source, target in [(desktop, laptop), (laptop, desktop)] * 2:
        hand_over(source, target, carry)
        said.append(f"turn {len(said)}")
        report = target.project / f"{said[-1]}.txt"
        locate = ("Bash", {"command": f"pwd -P > '{report}'"})

        turn = target.ask(said[-1], "--continue", calls=[locate])

        assert (turn.session_id, turn.prompts) == (session_id, said)
        assert turn.texts("assistant") == [REPLY] * (len(said) - 1)
        assert report.read_text(encoding="utf-8") == f"{target.project}\n"
        assert len(target.claude.transcripts(session_id)) == 1


def start_on_both(desktop, laptop, carry=lambda: None):
    session_id = desktop.ask("together").session_id
    hand_over(desktop, laptop, carry)
    return session_id


def go_on_separately(*computers):
    for computer in computers:
        computer.ask(f"only on {computer.name}", "--continue")
        computer.ccs("share", "--apply")


def fork_and_resume_both(here, there, session_id):
    (transcript,) = here.claude.transcripts(session_id)
    before = transcript.read_bytes()
    (held,) = here.ccs("share", "--apply")["held"]
    assert f"--fork {session_id[:8]}" in held["why"]

    changes = here.share("--fork", session_id)["changes"]

    (fork_id,) = {each["session_id"] for each in changes if each["detail"].startswith("fork")}
    assert fork_id != session_id
    theirs = here.ask("in the fork", "--resume", fork_id)
    assert theirs.session_id == fork_id
    assert theirs.prompts == ["together", f"only on {there.name}", "in the fork"]
    assert transcript.read_bytes() == before
    ours = here.ask("in the original", "--resume", session_id)
    assert ours.session_id == session_id
    assert ours.prompts == ["together", f"only on {here.name}", "in the original"]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


@pytest.fixture
def computers(tmp_path):
    return two_computers(tmp_path, tmp_path / "library", tmp_path / "library")


@pytest.fixture
def hooked(tmp_path):
    computer = Computer(tmp_path, "desktop", "code/app", tmp_path / "library")
    settings = computer.claude.home / ".claude" / "settings.json"
    settings.parent.mkdir(exist_ok=True)
    # The CLI inherits nothing, so this is how its hook finds the ccs under test.
    settings.write_text(json.dumps({"env": {"PYTHONPATH": CHECKOUT}}))
    assert computer.ccs("library", "hook", "install", "--apply")["result"] == "completed"
    return computer


def test_a_conversation_goes_there_and_back_twice(computers):
    go_there_and_back_twice(*computers)


def test_a_fork_resumes_as_its_own_session(computers):
    session_id = start_on_both(*computers)
    go_on_separately(*computers)

    fork_and_resume_both(*computers, session_id)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("phase", "result"), [("published", "rolled_back"), ("committed", "completed")]
)
def test_recovering_an_import_keeps_the_turn_taken_since_the_kill(computers, phase, result):
    desktop, laptop = computers
    session_id = start_on_both(desktop, laptop)
    go_on_separately(desktop)
    kill_after(phase, str(laptop.claude.home), api.plan_share)
    laptop.ask("after the kill", "--continue")

    assert laptop.ccs("recover", "--apply")["result"] == result

    turn = laptop.ask("after the recovery", "--continue")
    assert turn.session_id == session_id
    assert turn.prompts == ["together", "after the kill", "after the recovery"]
    laptop.share("--fork", session_id)
    transcripts = laptop.claude.home.glob(".claude/projects/*/*.jsonl")
    [fork_id] = {path.stem for path in transcripts} - {session_id}
    fork = laptop.ask("in the fork", "--resume", fork_id)
    assert fork.prompts == ["together", "only on desktop", "in the fork"]


def test_recovering_a_first_import_keeps_the_turn_taken_since_the_kill(computers):
    desktop, laptop = computers
    laptop.project = laptop.claude.home / "code/app"
    laptop.project.mkdir(parents=True)
    session_id = desktop.ask("together").session_id
    desktop.share()
    kill_after("published", str(laptop.claude.home), api.plan_share)
    assert laptop.ask("after the kill", "--resume", session_id).session_id == session_id

    assert laptop.ccs("recover", "--apply")["result"] == "rolled_back"

    turn = laptop.ask("after the recovery", "--resume", session_id)
    assert turn.prompts == ["together", "after the kill", "after the recovery"]


def test_with_the_hook_each_turn_publishes_itself(hooked, tmp_path):
    session_id = hooked.ask("first words").session_id
    wait_until(lambda: REPLY in hooked.published(session_id), "the first turn")
    assert "first words" in hooked.published(session_id)

    hooked.ask("second words", "--continue")

    wait_until(lambda: "second words" in hooked.published(session_id), "the second turn")
    laptop = Computer(tmp_path, "laptop", "code/app", hooked.library)
    wait_until(lambda: not laptop.ccs("share")["held"], "the session to be closed")
    laptop.share()
    turn = laptop.ask("third words", "--continue")
    assert turn.prompts == ["first words", "second words", "third words"]


def test_a_turn_succeeds_without_the_library_and_is_published_when_it_returns(hooked):
    hooked.library.rmdir()

    session_id = hooked.ask("first words").session_id

    assert not hooked.library.exists()
    hooked.library.mkdir()
    wait_until(lambda: REPLY in hooked.published(session_id), "the turn")


@pytest.mark.slow  # the hook tries again for over 20 seconds before it gives up
def test_turns_succeed_and_the_log_says_why_when_the_library_stays_unusable(hooked):
    hooked.library.rmdir()
    hooked.library.write_text("in the way")

    session_id = hooked.ask("first").session_id
    assert hooked.ask("second", "--continue").prompts == ["first", "second"]

    def complaints():
        logs = (hooked.claude.home / ".ccs-journal").rglob("*.log")
        complaint = f"could not publish {session_id}: {hooked.library} is not a folder"
        return sum(log.read_text(encoding="utf-8").count(complaint) for log in logs)

    # The hook runs when a turn stops, and again when its session ends.
    wait_until(lambda: complaints() == 4, "a line in the log for each run of the hook")
    assert hooked.library.read_text() == "in the way"
