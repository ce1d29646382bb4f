"""From two words in the picker to the model, in tmux, with the real CLI behind `claude`."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from ccs.core.workspace import DEMO_MARK
from tests.ccs.resuming.resume_support import break_thread
from tests.support import mock_api
from tests.support.cli import Ccs
from tests.support.real_cli import (
    SYSTEM_PATH,
    RealCli,
    Turn,
    bundled_binary,
    private_network,
    why_unavailable,
)
from tests.support.terminal import script

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(why_unavailable()), reason=why_unavailable() or ""),
]
EARLIER = ["Why does it run out of each connection?", "Look at the pool."]
KEY = "only-the-mock-sees-this"


class Machine(RealCli):
    """Has a session of two prompts in ~/shop if `begin` is called, and a `claude` for a shell."""

    def __init__(self, root, name):
        super().__init__(root / name)
        self.ccs, self.shop = Ccs(str(self.home)), self.home / "shop"
        self.bin, self.exchange = root / f"{name}-bin", root / f"{name}-exchange"
        for folder in self.shop, self.exchange:
            folder.mkdir()
        (self.home / DEMO_MARK).write_text('{"format":1}\n')
        (self.exchange / "calls.json").write_text("[]")
        settings = {"hasCompletedOnboarding": True}
        settings["customApiKeyResponses"] = {"approved": [KEY[-20:]]}
        settings["projects"] = {str(self.shop): {"hasTrustDialogAccepted": True}}
        (self.home / ".claude.json").write_text(json.dumps(settings))
        offline = [*private_network(), sys.executable, "-I", mock_api.__file__, self.exchange]
        variables = [f"PATH={SYSTEM_PATH}", f"TMPDIR={self.exchange}", f"ANTHROPIC_API_KEY={KEY}"]
        variables += ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1"]
        command = shlex.join(map(str, ["/usr/bin/env", *variables, *offline, bundled_binary()]))
        script(self.bin / "claude", f'#!/bin/sh\nexec {command} "$@"\n')
        assert self.ccs("library", "use", root / "library").code == 0
        assert self.ccs("library", "name", name).code == 0

    def begin(self):
        self.id = self.ask(self.shop, EARLIER[0]).session_id
        self.ask(self.shop, EARLIER[1], f"--resume={self.id}")
        self.ask(self.shop, "A later session, about a swimming pool.")
        (self.path,) = self.transcripts(self.id)
        return self

    def prompts_sent(self):
        requests = json.loads(Path(self.exchange, "requests.json").read_bytes())
        return Turn(self.id, requests).prompts


@pytest.fixture
def desk(tmp_path):
    return Machine(tmp_path, "desk").begin()


@pytest.fixture
def carry_on(desk, open_terminal):
    """Pick by two words, agree to `plan` if there is one, take a turn, and give what was sent."""

    def run(mark="", plan=""):
        terminal = open_terminal(desk.home, desk.bin, desk.home)
        terminal.run('ccs resume; echo "exit $?"')
        terminal.shows("2 of 2", mark)
        terminal.type("pool connection\r")
        if plan:
            terminal.shows(plan, "[Y/n]")
            terminal.press("Enter")
        terminal.shows("Claude Code v", EARLIER[1], mock_api.REPLY)
        terminal.type("And now?")
        terminal.shows("And now?")
        terminal.press("Enter")
        terminal.until(lambda screen: mock_api.REPLY in screen.partition("And now?")[2])
        terminal.type("/exit")
        terminal.shows("/exit")
        terminal.press("Enter")
        terminal.shows("exit 0")
        return desk.prompts_sent()

    return run


def resumed(desk, open_terminal, options, prompt):
    """What the model is sent after `ccs resume`, with no screen of Claude Code's to wait for."""
    terminal = open_terminal(desk.home, desk.bin, desk.home)
    terminal.run(f'ccs resume {desk.id} {options} --apply -- -p {prompt}; echo "exit $?"')
    terminal.shows(mock_api.REPLY, "exit 0")
    return desk.prompts_sent()


def test_two_words_and_enter_send_the_earlier_turns(carry_on):
    assert carry_on() == [*EARLIER, "And now?"]


def test_a_swept_session_is_restored_and_sent(desk, carry_on):
    desk.ccs.applied("backup")
    desk.path.unlink()
    assert carry_on("[restore]", "restored from desk") == [*EARLIER, "And now?"]


def test_turns_from_another_machine_are_imported_and_sent(desk, carry_on, tmp_path):
    laptop = Machine(tmp_path, "laptop")
    desk.ccs.applied("backup")
    laptop.ccs.applied("restore", desk.id)
    laptop.ask(laptop.shop, "On the train.", f"--resume={desk.id}")
    laptop.ccs.applied("backup")
    assert carry_on("[update]", "from laptop") == [*EARLIER, "On the train.", "And now?"]


def test_a_broken_thread_is_mended_and_sent(desk, carry_on):
    break_thread(desk.path, EARLIER[1])
    broken = desk.path.read_bytes()
    assert desk.ask(desk.shop, "Unmended", f"--resume={desk.id}").prompts == [
        EARLIER[1],
        "Unmended",
    ]
    desk.path.write_bytes(broken)
    assert carry_on("[mend]", "turns back") == [*EARLIER, "And now?"]


def test_a_swept_session_whose_copy_is_broken_is_sent_whole(desk, open_terminal):
    break_thread(desk.path, EARLIER[1])
    desk.ccs.applied("backup")
    desk.path.unlink()
    assert resumed(desk, open_terminal, "", "next") == [*EARLIER, "next"]


def test_a_session_in_a_folder_of_older_naming_is_still_found(desk, open_terminal):
    desk.path.parent.rename(desk.path.parent.with_name("-older_naming"))
    assert resumed(desk, open_terminal, "", "next") == [*EARLIER, "next"]


def test_two_terminals_threads_are_switched_both_ways_and_go_on(desk, open_terminal):
    resume = f"--resume={desk.id}"
    with desk.hold_open(desk.shop, resume) as left:
        left.say("shared")
        desk.wait_until_idle(left)
        with desk.hold_open(desk.shop, resume) as right:
            right.say("right")
            desk.wait_until_idle(right)
            left.say("left")
    start = [*EARLIER, "shared"]
    assert resumed(desk, open_terminal, "", "a") == [*start, "left", "a"]
    assert resumed(desk, open_terminal, "--thread 2", "b") == [*start, "right", "b"]
    assert resumed(desk, open_terminal, "", "c") == [*start, "right", "b", "c"]
    assert resumed(desk, open_terminal, "--thread 2", "d") == [*start, "left", "a", "d"]
    desk.ccs.applied("backup")
    desk.path.unlink()
    assert resumed(desk, open_terminal, "--thread 2", "e") == [*start, "right", "b", "c", "e"]
    assert desk.ask(desk.shop, "f", resume).prompts == [*start, "right", "b", "c", "e", "f"]
    assert desk.ccs("doctor").code == 0
