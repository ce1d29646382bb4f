"""Finding another machine's project here."""

import os
import subprocess
from pathlib import Path

import pytest

from ccs.library.git import plain_remote
from tests.ccs.library.share_support import FIRST, lines_of, pair, published_pair, said
from tests.support.cli import fields_of


def clone(folder, remote, branch="main"):
    subprocess.run(["git", "init", "-q", "-b", branch, folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", remote], check=True)


def place(computer, name="login"):
    directory = fields_of(computer.row_path(computer.work, name))["cwd"]
    assert lines_of(computer.transcript_path(name, directory))[-1]["relocatedCwd"] == directory
    return directory


def begin_in(computer, directory, name="login"):
    computer.transcript(name, directory)
    computer.row(computer.work, name, directory)
    computer.share()


def test_a_missing_project_is_held_with_the_map_to_use_which_is_remembered(tmp_path):
    desk, laptop = pair(tmp_path)
    gone, here = str(tmp_path / "gone"), laptop.project("a=b")
    begin_in(desk, gone)
    assert f"{gone}=DIR" in laptop.held()
    assert "is not a folder on this machine" in laptop.ccs.refused(
        "share", "--map", f"{gone}={gone}"
    )
    laptop.ccs("share", "--map", f"{gone}={here}")
    laptop.held()
    laptop.share("--map", f"{gone}={here}")
    begin_in(desk, os.path.join(gone, "web"), "cart")
    web = laptop.project("a=b/web")
    laptop.share()
    assert (place(laptop), place(laptop, "cart")) == (here, web)


@pytest.mark.parametrize("way", ["map", "remote", "home", "path"])
def test_each_way_to_find_the_project_comes_before_the_next(tmp_path, way):
    desk, laptop = pair(tmp_path)
    places = {"path": desk.project("app/web")}
    clone(desk.project("app"), "git@example.com:Team/app.git")
    begin_in(desk, places["path"])
    if way != "path":
        places["home"] = laptop.project("app/web")
        clone(laptop.project("app"), "https://example.com/team/other")
    if way in ("map", "remote"):
        places |= {"remote": laptop.project("renamed/web"), "map": laptop.shop}
        clone(laptop.project("renamed"), "https://me:token@example.com/team/app")
    outcome = laptop.share(*(["--map", f"{places['path']}={laptop.shop}"] * (way == "map")))
    assert (place(laptop), outcome["warnings"]) == (places[way], [])


def test_another_branch_is_warned_of(tmp_path):
    _, laptop = published_pair(tmp_path)
    clone(laptop.shop, "https://example.com/shop", "release")
    assert "was on branch “main”; here, “release”" in laptop.share()["warnings"][0]


@pytest.mark.parametrize("mapped", [False, True])
def test_a_windows_path_is_mapped_with_its_separators(tmp_path, mapped):
    desk, laptop = pair(tmp_path)
    begin_in(desk, r"C:\Users\al\code\shop\web")
    if not mapped:
        desk.misstate(home=r"C:\Users\al")
    web = laptop.project("shop/web")
    laptop.share(*(["--map", f"c:/users/AL={laptop.home}"] * mapped))
    assert place(laptop) == web


def test_a_worktree_that_is_not_here_continues_in_its_repository(tmp_path):
    desk, laptop = pair(tmp_path)
    begin_in(desk, desk.project("shop/.claude/worktrees/fix"))
    laptop.share()
    assert place(laptop) == laptop.shop and said(laptop.login) == FIRST


@pytest.mark.parametrize("directory", [".", "code", "/home/al/../laptop/code"])
def test_a_directory_is_not_taken_from_where_ccs_runs_or_through_dots(
    tmp_path, monkeypatch, directory
):
    desk, laptop = published_pair(tmp_path)
    monkeypatch.chdir(Path(laptop.home))
    desk.misstate(directory=directory, home="/home/al")
    assert "was not found here" in laptop.held()


@pytest.mark.parametrize(
    ("url", "plain"),
    [
        ("ssh://git@example.com:22/a/b.git/", "example.com/a/b"),
        ("https://me:p@ss@example.com/a/b#token", "example.com/a/b"),
        ("https://me:12/ss@example.com/a/b", None),
        ("https://me:12/ss#x@example.com/a/b", None),
        ("/srv/git/b.git", None),
        (r"C:\git\b", None),
    ],
)
def test_a_remote_keeps_no_part_of_a_password(url, plain):
    assert plain_remote(url) == plain
