"""The hook's edit of Claude Code's settings."""

import json
import sys
from pathlib import Path

import pytest

from ccs.library.backup import automatic
from tests.ccs.library.share_support import LOGIN, Computer
from tests.support.cli import fields_of

INSTALL, UNINSTALL = (("library", "hook", verb) for verb in ("install", "uninstall"))
THEIRS = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {"model": "é", "hooks": {"Stop": [THEIRS], "PreToolUse": []}, "env": {"A": "1"}}


@pytest.mark.parametrize(
    ("encoding", "newline", "indent"), [("utf-8", "\n", 2), ("utf-8-sig", "\r\n", "\t")]
)
@pytest.mark.parametrize("way_back", [UNINSTALL, ("undo",)])
def test_the_rest_of_a_linked_file_is_kept(ccs, machine, encoding, newline, indent, way_back):
    def saved(fields):
        text = json.dumps(fields, indent=indent, ensure_ascii=False) + "\n"
        return text.replace("\n", newline).encode(encoding)

    real = Path(machine.write(f"{machine.home}/dotfiles/claude.json", saved(SETTINGS)))
    link = Path(machine.config, "settings.json")
    link.symlink_to(real)
    ccs.applied(*INSTALL)
    [ours] = fields_of(link)["hooks"]["SessionEnd"]
    hooks = SETTINGS["hooks"] | {"Stop": [THEIRS, ours], "SessionEnd": [ours]}
    assert real.read_bytes() == saved(SETTINGS | {"hooks": hooks})
    assert ours["hooks"][0]["command"] == sys.executable and ours["hooks"][0]["args"]
    assert "already installed" in ccs(*INSTALL, "--apply").out
    ccs.applied(*way_back)
    assert link.is_symlink() and real.read_bytes() == saved(SETTINGS)


def test_a_missing_file_is_made_and_a_hook_added_beside_ours_stays(ccs, machine):
    path = Path(machine.config, "settings.json")
    ccs.applied(*INSTALL)
    fields = fields_of(path)
    fields["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(fields))
    ccs.applied(*UNINSTALL)
    assert fields_of(path) == {"hooks": {"Stop": [THEIRS]}}


@pytest.mark.parametrize("data", [b'{"model":', b"[]", b'{"hooks":{"Stop":{}}}'])
def test_settings_that_are_not_understood_are_left(ccs, machine, data):
    machine.write(f"{machine.config}/settings.json", data)
    assert "cannot be changed safely" in ccs.refused(*INSTALL)


def test_a_turn_publishes_only_its_own_session(tmp_path, monkeypatch):
    desk = Computer(tmp_path, "desk")
    desk.begin()
    desk.begin("cart")
    monkeypatch.setattr(automatic, "_WAITS", (0,))
    assert desk.ccs("library", "hook", "run", "--session", LOGIN).code == 0
    assert desk.published() == {"login"}
