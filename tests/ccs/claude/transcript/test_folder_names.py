import sys

import pytest

from ccs.claude.locations import System
from ccs.claude.transcript.folder_names import folder_name, real_directory
from journal.disk.real import real_disk

# Each directory with the folder that Claude Code 2.1.358 gives it on Linux.
VECTORS = {
    "case kept": ("/srv/code/MyApp2", "-srv-code-MyApp2"),
    "underscore": ("/srv/code/my_app", "-srv-code-my-app"),
    "dot": ("/srv/code/my.app", "-srv-code-my-app"),
    "slash": ("/srv/code/my/app", "-srv-code-my-app"),
    "space and hidden folder": ("/srv/code/my app/.hidden", "-srv-code-my-app--hidden"),
    "accent, composed": ("/srv/code/caf\xe9", "-srv-code-caf-"),
    "accent, decomposed": ("/srv/code/cafe\u0301", "-srv-code-cafe-"),
    "CJK": ("/srv/code/\u9879\u76ee", "-srv-code---"),
    "emoji": ("/srv/code/a\U0001f600b", "-srv-code-a--b"),
    "exactly 200": ("/srv/code/" + "a" * 190, "-srv-code-" + "a" * 190),
    "201": ("/srv/code/" + "a" * 191, "-srv-code-" + "a" * 190 + "-o4gxga"),
    "long": (
        "/srv/code/" + "x" * 120 + "/" + "y" * 120,
        "-srv-code-" + "x" * 120 + "-" + "y" * 69 + "-jro044",
    ),
    "long, same first 200": (
        "/srv/code/" + "x" * 120 + "/" + "y" * 119 + "z",
        "-srv-code-" + "x" * 120 + "-" + "y" * 69 + "-jro045",
    ),
    "long with emoji": (
        "/srv/code/\U0001f600" + "x" * 120 + "/" + "y" * 120,
        "-srv-code---" + "x" * 120 + "-" + "y" * 67 + "-d3wfqn",
    ),
    "200 code points, 201 UTF-16 units": (
        "/srv/code/\U0001f600" + "a" * 189,
        "-srv-code---" + "a" * 188 + "-n4xgzn",
    ),
}


@pytest.mark.parametrize(("directory", "folder"), VECTORS.values(), ids=VECTORS)
def test_folder_name_matches_the_cli(directory, folder):
    assert folder_name(directory) == folder


def test_a_windows_path_follows_the_same_rule():
    assert folder_name(r"C:\code\my app") == "C--code-my-app"


def test_a_byte_that_is_not_utf8_becomes_one_dash():
    assert folder_name(b"/caf\xe9".decode(errors="surrogateescape")) == "-caf-"


@pytest.mark.parametrize("system", System)
def test_accents_are_composed_only_on_macos(tmp_path, system):
    expected = "caf\u00e9" if system is System.MACOS else "cafe\u0301"
    real = real_directory(real_disk(), system, str(tmp_path / "cafe\u0301"))
    assert real == str(tmp_path / expected)


if sys.platform != "win32":

    @pytest.mark.parametrize("typed", ["link", "link/", "./link/../app"])
    def test_a_relative_path_is_followed_through_links(tmp_path, monkeypatch, typed):
        real = tmp_path / "code" / "app"
        real.mkdir(parents=True)
        (tmp_path / "link").symlink_to(real)
        monkeypatch.chdir(tmp_path)
        assert real_directory(real_disk(), System.LINUX, typed) == str(real)
