"""A project that a person has used in the real CLI's own screen, renamed and renamed back."""

import json
import re
import shlex
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from fnmatch import fnmatchcase

import pytest

from ccs.claude.transcript.folder_names import folder_name
from ccs.core.workspace import DEMO_MARK
from tests.support import mock_api
from tests.support.cli import CHECKOUT, Ccs
from tests.support.real_cli import (
    SYSTEM_PATH,
    RealCli,
    Turn,
    bundled_binary,
    private_network,
    why_unavailable,
)
from tests.support.terminal import TMUX, Terminal, script

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(why_unavailable()), reason=why_unavailable() or ""),
    pytest.mark.skipif(not TMUX, reason="tmux is not installed"),
]
KEY = "only-the-mock-sees-this"
FACT = "The deploy bell rings on Thursdays."
MARKER = "\N{HEAVY RIGHT-POINTING ANGLE QUOTATION MARK ORNAMENT}"
FIRST = "Raise the price"
SERVER = """
import json, sys
for request in map(json.loads, sys.stdin):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}}
    hello["serverInfo"] = {"name": "till", "version": "1"}
    tools = {"tools": [{"name": "ring_up", "inputSchema": {"type": "object"}}]}
    if "id" in request:
        result = hello if request["method"] == "initialize" else tools
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


class Person(RealCli):
    def __init__(self, root):
        super().__init__(root / "home")
        self.ccs, self.bin, self.exchange = Ccs(str(self.home)), root / "bin", root / "exchange"
        self.exchange.mkdir()
        (self.home / DEMO_MARK).write_text('{"format":1}\n')
        settings = {"hasCompletedOnboarding": True}
        settings["customApiKeyResponses"] = {"approved": [KEY[-20:]]}
        (self.home / ".claude.json").write_text(json.dumps(settings))
        offline = [*private_network(), sys.executable, "-I", mock_api.__file__, self.exchange]
        variables = [f"PATH={SYSTEM_PATH}", f"TMPDIR={self.exchange}", f"ANTHROPIC_API_KEY={KEY}"]
        variables += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"]
        command = shlex.join(map(str, ["/usr/bin/env", *variables, *offline, bundled_binary()]))
        script(self.bin / "claude", f'#!/bin/sh\nexec {command} "$@"\n')

    @contextmanager
    def sitting_in(self, project, calls=()):
        (self.exchange / "calls.json").write_text(json.dumps(calls))
        with closing(Terminal(self.home, self.bin, project, size=(120, 50))) as self.terminal:
            self.terminal.run('claude --permission-mode=acceptEdits; echo "exit $?"')
            yield self.terminal
            self.enter("/exit")
            self.terminal.shows("exit 0")

    def enter(self, text):
        self.terminal.type(text)
        self.terminal.shows(f"{MARKER}\xa0{text}")
        self.terminal.press("Enter")

    def say(self, prompt):
        self.enter(prompt)
        self.terminal.until(lambda screen: mock_api.REPLY in screen.rpartition(prompt)[2])

    def choose(self, key, text):
        """Press a key until the marker is at this text, then Enter."""
        for _ in range(20):
            time.sleep(0.5)  # a dialog drops the keys of its first moments
            dialog = re.split("[─▔]{60}", self.terminal.screen().rstrip("─\n "))[-1]
            if re.search(f"{MARKER}[^\n]*{text}", dialog):
                break
            self.terminal.press(key)
        else:
            pytest.fail(f"no {text} to choose in:\n{self.terminal.screen()}")
        self.terminal.press("Enter")

    def last_turn(self):
        return Turn("", json.loads((self.exchange / "requests.json").read_bytes()))

    def begin(self, project):
        project.mkdir()
        for step in (["init"], ["remote", "add", "origin", "https://github.com/ann/till.git"]):
            subprocess.run(["git", "-C", project, *step], check=True, capture_output=True)
        (project / "price.txt").write_text("one")
        (project / "till.py").write_text(SERVER)
        self.run(project, "mcp", "add", "till", "--", sys.executable, str(project / "till.py"))
        memory = self.home / ".claude/projects" / folder_name(str(project)) / "memory/MEMORY.md"
        remember = ("Write", {"file_path": str(memory), "content": FACT})
        with self.sitting_in(project, [*raising(project), remember]) as terminal:
            terminal.shows("trust this folder")
            self.choose("Down", "Yes")
            terminal.shows("accept edits on")
            self.say(FIRST)
        assert (memory.read_text(), (project / "price.txt").read_text()) == (FACT, "two")

    def finds_everything_in(self, project, earlier, prompt):
        with self.sitting_in(project) as terminal:
            assert "trust this folder" not in terminal.shows("accept edits on")
            for text in "/exit", earlier[-1]:
                terminal.press("Up")
                terminal.shows(f"{MARKER}\xa0{text}")
            terminal.press("C-u")
            terminal.until(lambda screen: earlier[-1] not in screen)
            self.enter("/resume")
            terminal.shows("Resume session", "KB")  # a size, so the session has been listed
            terminal.press("Enter")
            terminal.shows(FIRST, mock_api.REPLY)
            self.enter("/rewind")
            terminal.shows("(current)")
            self.choose("Up", FIRST)
            terminal.shows("Restore code and conversation")
            self.choose("Down", "Restore code *\n")
            terminal.until(lambda s: "Restore code" not in s)
            terminal.until(lambda _: (project / "price.txt").read_text() == "one")
            self.say(prompt)
        turn = self.last_turn()
        assert [text for text in turn.prompts if not text.startswith("<")] == [*earlier, prompt]
        assert FACT in json.dumps(turn.requests) and "mcp__till__ring_up" in json.dumps(
            turn.requests
        )


def raising(project):
    path = {"file_path": str(project / "price.txt")}
    return [("Read", path), ("Edit", path | {"old_string": "one", "new_string": "two"})]


def documented_leftovers():
    text = (CHECKOUT / "docs/claude-files.md").read_text(encoding="utf-8")
    table = text.partition("#### What still has the old path")[2].partition("\n#")[0]
    return re.findall(r"^\| `(.+?)` \| \w", table, re.MULTILINE)


def test_all_of_it_works_after_a_rename_and_after_one_undo(tmp_path):
    ann = Person(tmp_path.resolve())
    old, new = ann.home / "shop", ann.home / "store"
    ann.begin(old)
    assert str(old) in json.dumps(
        json.loads((ann.home / ".claude.json").read_bytes())["githubRepoPaths"]
    )

    old.rename(new)
    ann.ccs.applied("move", "--project", old, new)
    files = [ann.home / ".claude.json", *(ann.home / ".claude").rglob("*")]
    assert not [path for path in files if folder_name(str(old)) in str(path)]
    stale = [path for path in files if path.is_file() and str(old).encode() in path.read_bytes()]
    names = {path.relative_to(ann.home).as_posix().replace(".claude/", "CONFIG/") for path in stale}
    listed = documented_leftovers()
    assert "CONFIG/history.jsonl" in names
    assert not [name for name in names if not any(fnmatchcase(name, each) for each in listed)]
    ann.finds_everything_in(new, [FIRST], "Typed in the store")

    (new / "price.txt").write_text("three")
    new.rename(old)
    ann.ccs.applied("undo")
    assert str(new) not in (ann.home / ".claude.json").read_text()
    ann.finds_everything_in(old, [FIRST, "Typed in the store"], "Back in the shop")
    assert not new.exists()


def test_retitle_names_a_session_for_the_real_picker(tmp_path):
    person = Person(tmp_path.resolve())
    (project := person.home / "shop").mkdir()
    with person.sitting_in(project) as terminal:
        terminal.shows("trust this folder")
        person.choose("Down", "Yes")
        terminal.shows("accept edits on")
        person.say(FIRST)
        person.enter("/rename Inside")  # which also saves the title in a file of its own
        terminal.shows("renamed")

    for command, title in (
        (("retitle", "Inside", "Café outside"), "Café outside"),
        (["undo"], "Inside"),
    ):
        person.ccs.applied(*command)
        with person.sitting_in(project) as terminal:
            terminal.shows("accept edits on")
            person.enter("/resume")
            terminal.shows("Resume session")
            person.choose("Down", title)
            terminal.shows(FIRST)
            person.say(f"Go on as {len(title)}")
        assert FIRST in person.last_turn().prompts[0]
        assert person.ccs("list", "--json").json[0]["title"] == title
