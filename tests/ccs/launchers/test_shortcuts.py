"""Each shortcut is started for real, with a stand-in for the window that says what it got."""

import json
import os
import plistlib
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import ccs.gui
from ccs.claude.locations import System
from ccs.core.workspace import Workspace
from ccs.launchers import shortcut as shortcuts
from ccs.launchers.shortcut import install_shortcut, remove_shortcut
from ccs.messages.problems import Refusal

ON_WINDOWS = sys.platform == "win32"
SYSTEMS = [System.WINDOWS] if ON_WINDOWS else [System.LINUX, System.WSL, System.MACOS]
AWKWARD = "a b %PATH% %f $HOME & 'é' `id`" + ("" if ON_WINDOWS else ' "q" \\n')
CHECKOUT = str(Path(ccs.__file__).parents[1])
# Without these, the shell of Wine opens no link.
USER_NAMES = {name: value for name, value in os.environ.items() if name.endswith("USERNAME")}

# Python loads this at start-up. It puts the stand-in ahead of the real ccs.gui.__main__.
SITE = "import os, ccs.gui; ccs.gui.__path__ = [os.path.dirname(__file__), *ccs.gui.__path__]"
WINDOW = """\
import json, os, sys
seen = {"arguments": sys.argv[1:], "safe_path": sys.flags.safe_path, "python": sys.executable}
seen |= {name: os.environ.get(name) for name in ("CCS_HOME", "CLAUDE_CONFIG_DIR")}
with open(os.environ["REPORT"] + ".part", "w") as file:
    json.dump(seen, file)
os.replace(file.name, os.environ["REPORT"])
"""

every_system = pytest.mark.parametrize("system", SYSTEMS)


@pytest.fixture
def home(tmp_path):
    folder = tmp_path.resolve() / AWKWARD
    folder.mkdir()
    return folder


@pytest.fixture
def start(tmp_path, monkeypatch):
    site, report = tmp_path / "site", tmp_path / "report"
    site.mkdir()
    (site / "sitecustomize.py").write_text(SITE)
    (site / "__main__.py").write_text(WINDOW)

    def start(shortcut):
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), CHECKOUT, *sys.path]))
        monkeypatch.setenv("REPORT", str(report))
        for name in ("CCS_HOME", "CLAUDE_CONFIG_DIR"):
            monkeypatch.delenv(name, raising=False)
        if ON_WINDOWS:
            for name, value in USER_NAMES.items():
                monkeypatch.setenv(name, value)
            # A copy, because Wine expands %PATH% in the name of the file it is asked to open.
            os.startfile(shutil.copy(shortcut, tmp_path))
            deadline = time.monotonic() + 30
            while not report.exists() and time.monotonic() < deadline:
                time.sleep(0.05)
        else:
            subprocess.run(command_of(Path(shortcut)), check=True)
        return json.loads(report.read_text())

    return start


def command_of(shortcut):
    if shortcut.suffix == ".app":
        info = plistlib.loads((shortcut / "Contents/Info.plist").read_bytes())
        return [shortcut / "Contents/MacOS" / info["CFBundleExecutable"]]
    value = re.search("^Exec=(.*)", shortcut.read_text("utf-8"), re.MULTILINE)[1]
    value = re.sub(r"\\(.)", lambda found: {"\\": "\\"}[found[1]], value)
    value = re.sub("%(.)", lambda found: {"%": "%"}[found[1]], value)
    return ["/bin/sh", "-c", value]  # the specification's double quotes are the shell's


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unnamed(home, system, monkeypatch, **variables):
    for name, value in {"HOME": home, "USERPROFILE": home, **variables}.items():
        monkeypatch.setenv(name, str(value))
    return Workspace(system=system)


@every_system
def test_it_starts_the_window_on_the_named_home(system, home, start):
    path = install_shortcut(Workspace(home, system=system))
    assert Path(path).is_relative_to(home)
    seen = start(path)
    assert seen["arguments"] == ["--home", str(home)]
    assert seen["safe_path"]
    assert seen["python"].endswith("pythonw.exe" if ON_WINDOWS else sys.executable)


@every_system
@pytest.mark.parametrize("has_config", [True, False])
def test_it_carries_the_variables_that_were_set(system, has_config, home, start, monkeypatch):
    config = str(home) if has_config else ""
    workspace = unnamed(home, system, monkeypatch, CCS_HOME=home / "own", CLAUDE_CONFIG_DIR=config)
    seen = start(install_shortcut(workspace))
    assert seen["arguments"] == []
    assert (seen["CCS_HOME"], seen["CLAUDE_CONFIG_DIR"]) == (str(home / "own"), config or None)


@every_system
def test_installing_again_replaces_it(system, home, start, monkeypatch):
    first = install_shortcut(unnamed(home, system, monkeypatch))
    files = set(files_in(home))
    assert install_shortcut(Workspace(home, system=system)) == first
    assert set(files_in(home)) == files
    assert start(first)["arguments"] == ["--home", str(home)]


@every_system
def test_removal_takes_only_the_shortcut(system, home):
    workspace = Workspace(home, system=system)
    assert remove_shortcut(workspace) is None
    path = install_shortcut(workspace)
    neighbour = Path(path).with_name("other")
    neighbour.write_bytes(b"mine")
    assert remove_shortcut(workspace) == path
    assert list(neighbour.parent.iterdir()) == [neighbour]
    assert remove_shortcut(workspace) is None


@every_system
def test_another_file_of_the_same_name_is_left_alone(system, home):
    workspace = Workspace(home, system=system)
    install_shortcut(workspace)
    max(files_in(home)).write_bytes(b"mine")
    before = files_in(home)
    with pytest.raises(Refusal, match="did not make"):
        install_shortcut(workspace)
    with pytest.raises(Refusal, match="did not make"):
        remove_shortcut(workspace)
    assert files_in(home) == before


@every_system
def test_a_folder_that_cannot_be_made_is_explained(system, home):
    for name in (".local", "Applications", "AppData"):
        (home / name).touch()
    with pytest.raises(Refusal, match=r"cannot be written .* try again"):
        install_shortcut(Workspace(home, system=system))


@pytest.mark.parametrize("inside", [True, False])
def test_a_moved_menu_folder_is_followed_only_within_the_home(inside, home, monkeypatch):
    moved = (home if inside else home.parent) / "moved"
    workspace = unnamed(home, SYSTEMS[0], monkeypatch, XDG_DATA_HOME=moved, APPDATA=moved)
    path = Path(install_shortcut(workspace))
    assert path.is_relative_to(home)
    assert path.is_relative_to(moved) == inside


@pytest.mark.parametrize(("folder", "reason"), [("%TEMP%", "as a variable"), ("bare", "missing")])
def test_windows_refuses_a_python_it_could_not_start(folder, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / folder / "python.exe"))
    before = files_in(tmp_path)
    with pytest.raises(Refusal, match=reason):
        install_shortcut(Workspace(tmp_path, system=System.WINDOWS))
    assert files_in(tmp_path) == before


if not ON_WINDOWS:

    @every_system
    @pytest.mark.parametrize("name", ["python", "py=thon"])
    def test_python_may_be_in_an_awkward_folder(system, name, home, start, monkeypatch):
        (home / name).symlink_to(sys.executable)
        monkeypatch.setattr(sys, "executable", str(home / name))
        path = install_shortcut(Workspace(home, system=system))
        assert start(path)["python"] == str(home / name)

    @every_system
    def test_a_line_break_in_a_path_is_refused(system, tmp_path):
        home = tmp_path / "two\nlines"
        home.mkdir()
        with pytest.raises(Refusal, match="line break"):
            install_shortcut(Workspace(home, system=system))
        assert list(home.iterdir()) == []

    def test_a_file_added_to_the_bundle_outlives_it(home):
        workspace = Workspace(home, system=System.MACOS)
        added = Path(install_shortcut(workspace), "Contents", "notes")
        added.write_bytes(b"mine")
        remove_shortcut(workspace)
        assert files_in(home) == {added: b"mine"}

    def test_windows_is_given_nothing_to_expand(tmp_path, home, monkeypatch):
        (tmp_path / "pythonw.exe").touch()
        monkeypatch.setattr(sys, "executable", str(tmp_path / "python.exe"))
        monkeypatch.setattr(shortcuts, "_shell_link", lambda program, line: line.encode())
        line = Path(install_shortcut(Workspace(home, system=System.WINDOWS))).read_text()
        assert "PATH" in line
        assert "%" not in line
