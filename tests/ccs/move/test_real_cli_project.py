"""A renamed project, as the real CLI and git see it."""

import json
import re
import subprocess

import pytest

from tests.support.cli import Ccs
from tests.support.real_cli import RealCli, why_unavailable

FACT = "The deploy bell rings on Thursdays."
PLACES = (".", "web", ".claude/worktrees/fix")


@pytest.fixture
def claude(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    return RealCli(tmp_path / "home")


def git(directory, *arguments):
    command = ["git", "-C", directory, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    return subprocess.run([*command, *arguments], check=True, capture_output=True, text=True).stdout


def continue_everywhere(claude, project, prompts):
    for place in PLACES:
        turn = claude.ask(project / place, prompts[-1], "--continue")
        assert turn.prompts == [f"begun in {place}", *prompts]
        assert FACT in json.dumps(turn.requests)


def test_one_move_follows_a_renamed_project_and_one_undo_takes_it_back(claude, tmp_path):
    ccs, old, new = Ccs(str(claude.home)), claude.home / "shop", claude.home / "the store"
    (old / "web").mkdir(parents=True)
    git(old, "init")
    git(old, "commit", "--allow-empty", "--message=Start")
    root = claude.ask(old, "begun in .").session_id
    claude.ask(old / "web", "begun in web")
    claude.ask(old, f"begun in {PLACES[2]}", calls=[("EnterWorktree", {"name": "fix"})])
    memory = claude.transcripts(root)[0].parent / "memory"
    memory.mkdir(exist_ok=True)
    (memory / "MEMORY.md").write_text(FACT)

    old.rename(new)
    moved = ccs("move", "--project", old, new, "--apply")
    assert moved.code == 0, moved
    [advice] = re.findall("`(git .*?)`", moved.out, re.DOTALL)
    subprocess.run(advice, shell=True, check=True, cwd=tmp_path, env={"HOME": ccs.home})
    assert git(new / PLACES[2], "rev-parse", "--git-common-dir").strip() == str(new / ".git")
    assert "prunable" not in git(new, "worktree", "list")
    continue_everywhere(claude, new, ["second"])

    new.rename(old)
    git(old, "worktree", "repair", PLACES[2])
    ccs.applied("undo")
    continue_everywhere(claude, old, ["second", "third"])
    assert not list(claude.home.glob(".claude/projects/*the-store*/**/*.*"))
