"""Only the real CLI can say that a move worked: `--continue` must find the conversation."""

import json
import subprocess
import sys

import pytest

from tests.support.mock_api import REPLY
from tests.support.real_cli import RealCli, why_unavailable

DIRECTORY_NAMES = {
    "plain": "app",
    "emoji": "launch 🚀 plan",
    "over-200-characters": "/".join(["a-deeply-nested-folder"] * 10),
}


@pytest.fixture
def claude(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    return RealCli(tmp_path / "home")


def make_directory(path):
    path.mkdir(parents=True)
    return path.resolve()


def make_repository(path):
    git = ["git", "-C", make_directory(path), "-c", "user.name=t", "-c", "user.email=t@example.com"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "--message=Start"], check=True)
    return path.resolve()


def apply(claude, *arguments):
    command = [sys.executable, "-m", "ccs", *arguments, "--apply", "--home", claude.home, "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["result"] == "completed"


def continue_and_locate(claude, directory, prompt):
    """Continue from `directory`. Returns the turn and the directory that its tools ran in."""
    report = claude.home / "working-directory"
    report.unlink(missing_ok=True)
    calls = [("Bash", {"command": f"pwd -P > '{report}'"})]
    turn = claude.ask(directory, prompt, "--continue", f"--add-dir={claude.home}", calls=calls)
    return turn, report.read_text(encoding="utf-8").rstrip("\n")


def test_without_a_move_the_new_directory_has_no_earlier_turns(claude, tmp_path):
    old, new = make_directory(tmp_path / "old"), make_directory(tmp_path / "new")
    started = claude.ask(old, "first")

    elsewhere = claude.ask(new, "second", "--continue")

    assert elsewhere.prompts == ["second"]
    assert elsewhere.session_id != started.session_id
    assert claude.ask(old, "third", "--continue").prompts == ["first", "third"]


@pytest.mark.parametrize("name", DIRECTORY_NAMES.values(), ids=DIRECTORY_NAMES)
def test_a_moved_session_continues_and_undo_brings_the_new_turn_back(claude, tmp_path, name):
    old, new = make_directory(tmp_path / "old" / name), make_directory(tmp_path / "new" / name)
    session_id = claude.ask(old, "first").session_id

    apply(claude, "move", session_id, new)
    moved = claude.ask(new, "second", "--continue")

    assert (moved.session_id, moved.prompts) == (session_id, ["first", "second"])
    assert moved.texts("assistant") == [REPLY]
    assert len(claude.transcripts(session_id)) == 1

    apply(claude, "undo")
    back = claude.ask(old, "third", "--continue")

    assert (back.session_id, back.prompts) == (session_id, ["first", "second", "third"])
    assert back.texts("assistant") == [REPLY, REPLY]
    assert claude.ask(new, "fourth", "--continue").prompts == ["fourth"]


def test_a_session_moved_out_of_a_worktree_does_not_jump_back_into_it(claude, tmp_path):
    repository, new = make_repository(tmp_path / "repository"), make_directory(tmp_path / "new")
    worktree = repository / ".claude" / "worktrees" / "fix"
    enter = ("EnterWorktree", {"name": worktree.name})
    session_id = claude.ask(repository, "first", calls=[enter]).session_id

    apply(claude, "move", session_id, new)
    moved, working_directory = continue_and_locate(claude, new, "second")

    assert moved.prompts == ["first", "second"]
    assert working_directory == str(new)

    apply(claude, "undo")
    back, working_directory = continue_and_locate(claude, worktree, "third")

    assert back.prompts == ["first", "second", "third"]
    assert working_directory == str(worktree)


def test_subagent_transcripts_and_saved_tool_results_travel_with_the_session(claude, tmp_path):
    old, new = make_directory(tmp_path / "old"), make_directory(tmp_path / "new")
    too_long_to_inline = ("Bash", {"command": "seq 60000"})
    subagent = ("Agent", {"description": "Look", "prompt": "look", "run_in_background": False})
    session_id = claude.ask(old, "first", calls=[too_long_to_inline, subagent]).session_id

    def side_folder():
        (transcript,) = claude.transcripts(session_id)
        folder = transcript.with_suffix("")
        files = (path for path in folder.rglob("*") if path.is_file())
        return folder, {path.relative_to(folder): path.read_bytes() for path in files}

    old_folder, files = side_folder()
    assert {path.parts[0] for path in files} >= {"subagents", "tool-results"}

    apply(claude, "move", session_id, new)

    assert side_folder()[1] == files
    assert not old_folder.exists()
    assert claude.ask(new, "second", "--continue").prompts == ["first", "second"]
