"""The picker and the question, in tmux, with a stand-in for Claude Code."""

import re
import shutil
import sys

import pytest
from rich.cells import cell_len
from rich.text import Text

from ccs.demo.made_up import made_up_id
from tests.ccs.library.backup.backup_support import LOGIN
from tests.ccs.resuming.resume_support import SAID, break_thread
from tests.support.cli import python_module, run_child, snapshot
from tests.support.terminal import PROMPT, script

SWIM = made_up_id("swim")
OPEN = "Esc quit"


@pytest.fixture
def shell(ann, open_terminal):
    """Opens a terminal in the shop. The newest session is another project's."""
    ann.begin(said=SAID, hours_ago=5)
    ann.begin("swim", ann.project("notes"), ["Is the pool open?", "Until **noon**."], 2)
    script(ann.bin / "claude", '#!/bin/sh\necho "started $* in ${PWD##*/}"\n')
    return lambda **how: open_terminal(ann.home, ann.bin, ann.shop, **how)


def opened(terminal, words=""):
    terminal.run(f'ccs resume {words}; echo "exit $?"')
    terminal.shows(OPEN)
    return terminal


def selected(screen):
    return next((line for line in screen.splitlines() if line.startswith("▌")), "")


def highlights(terminal):
    text = Text.from_ansi(terminal.screen(styled=True))
    return {text.plain[span.start : span.end] for span in text.spans if span.style.reverse}


def test_two_words_and_enter_start_claude_even_if_typed_ahead_of_the_search(shell):
    terminal = opened(shell())
    assert "run dry" in selected(terminal.screen())
    terminal.type("noon pool\r")
    terminal.shows(f"started --resume {SWIM} in notes", "exit 0")


def test_several_matches_open_the_picker_and_the_arrows_choose(shell):
    terminal = opened(shell(), "pool")
    terminal.shows("> pool", "2 of 2", "A connection leaks.")
    terminal.press("Down", "Down")
    assert "Is the pool open?" in selected(terminal.shows("Until noon."))
    terminal.press("Up", "Enter")
    terminal.shows(f"started --resume {LOGIN} in shop")


def test_with_no_match_enter_waits_for_better_words(shell):
    terminal = opened(shell(), "noonx")
    terminal.shows("0 of 2", "No session has")
    terminal.press("Enter", "BSpace")
    terminal.shows("1 of 2", "Until noon.")
    terminal.press("C-u")
    terminal.shows("2 of 2")


@pytest.mark.parametrize("key", ["Escape", "C-c"])
def test_leaving_changes_nothing_and_leaves_the_terminal_as_it_was(ann, shell, key):
    break_thread(ann.path(), SAID[2])
    (ann.bin / "stty").symlink_to(shutil.which("stty"))
    terminal, files = shell(), snapshot(ann.home)
    modes = "#{alternate_on} #{cursor_flag} #{wrap_flag} #{keypad_cursor_flag} #{mouse_any_flag}"
    terminal.run("was=$(stty -g); echo mark$((1+1))")
    earlier = terminal.until(lambda screen: f"mark2\n{PROMPT}" in screen).strip()
    before = terminal.tmux("display", "-p", modes)
    opened(terminal).type("pool")
    assert "[mend]" in selected(terminal.shows("match 1", "It is mended first."))
    terminal.press(key)
    after = terminal.until(lambda screen: f"exit 130\n{PROMPT}" in screen)
    assert after.split() == f'{earlier} ccs resume ; echo "exit $?" exit 130 {PROMPT}'.split()
    assert terminal.tmux("display", "-p", modes) == before and snapshot(ann.home) == files
    terminal.run('[ "$was" = "$(stty -g)" ]; echo "differs $?"')
    terminal.shows("differs 0")


@pytest.mark.parametrize(
    ("keys", "agrees"), [("Enter", True), ("n Enter", False), ("C-c", False), ("C-d", False)]
)
def test_a_change_is_shown_and_asked_for(ann, shell, keys, agrees):
    break_thread(ann.path(), SAID[2])
    terminal = shell()
    terminal.run('ccs resume retry leaks; echo "exit $?"')
    terminal.shows("gets 2 turns back", "[Y/n]")
    terminal.press(*keys.split())
    screen = terminal.shows("exit 0" if agrees else "Nothing has changed.")
    assert ("started" in screen, ann.sent() == SAID) == (agrees, agrees)


def test_enter_alone_does_not_resume_a_session_that_is_open(ann, shell):
    ann.open_in_claude()
    terminal = opened(shell())
    terminal.shows("[open]")
    terminal.press("Enter")
    terminal.shows("[y/N]")
    terminal.press("Enter")
    assert "started" not in terminal.shows("exit 1")


def test_the_printed_command_can_be_captured_while_picking(shell):
    terminal = shell()
    terminal.run('eval "$(ccs resume --print)"; echo "now in ${PWD##*/}"')
    terminal.shows("Enter print the command")
    terminal.type("noon\r")
    terminal.shows(f"started --resume {SWIM}", "now in notes")


def test_a_dumb_terminal_gets_a_list(shell):
    terminal = shell(TERM="dumb")
    terminal.run('ccs resume pool; echo "exit $?"')
    terminal.shows("matches 2 sessions", "exit 1")


def test_the_preview_finds_each_match_however_deep_it_lies(ann, shell):
    filler = "".join(f"- point {number}\n" for number in range(3000))
    said = ["Go on.", f"{filler}\nThe **zebra** is here.\n\n{filler}", "And?"]
    said += [f"```python\n{filler}zebra = 1\n```", "Well?", "See <!-- zebra -->\n\n<zebra>"]
    ann.begin("deep", said=said)
    terminal = opened(shell())
    terminal.type("zebra")
    terminal.shows("match 1 of 3", "• point 2999")
    terminal.press("Tab")
    terminal.shows("match 2 of 3", "- point 2999", "zebra = 1")
    terminal.press("Tab")
    terminal.shows("match 3 of 3", "<zebra>")
    assert highlights(terminal) == {"zebra"}


def test_a_match_on_another_thread_says_how_to_resume_that(ann, shell):
    ann.fork(2, "Or the timeout?", "No.")
    terminal = opened(shell())
    terminal.type("retry")
    terminal.shows("--thread 2", "In the retry loop.")


def test_without_colour_the_match_and_the_selection_still_show(shell):
    terminal = opened(shell(NO_COLOR="1"))
    terminal.type("NOON")
    assert "Is the pool open?" in selected(terminal.shows("match 1 of 1"))
    text = Text.from_ansi(terminal.screen(styled=True))
    colours = {c for span in text.spans for c in (span.style.color, span.style.bgcolor) if c}
    assert all(each.is_default for each in colours) and highlights(terminal) == {"noon"}


def test_wide_characters_keep_the_columns_at_any_size(ann, shell):
    ann.begin("wide", ann.project("設定の画面" * 3), ["接続プール🙂" * 20, "Größe: 接続。" * 40], 9)
    terminal = opened(shell())
    rows = [line.rstrip() for line in terminal.screen().splitlines()[2:5]]
    assert [(cell_len(row), row[-2:]) for row in rows] == [(79, "5h"), (79, "2h"), (79, "9h")]
    terminal.type("プール GRÖSSE")
    terminal.shows("1 of 3", "match 1")
    terminal.press("Tab")
    terminal.until(lambda _: "Größe" in highlights(terminal))
    for columns, lines, sign in (140, 40, "┬"), (16, 3, "1 of 3"), (80, 24, "match 2"):
        terminal.tmux("resize-window", "-x", columns, "-y", lines)
        terminal.shows(sign)
    terminal.press("Enter")
    terminal.shows(f"started --resume {made_up_id('wide')}")


def test_escape_sequences_stay_text(ann, shell, tmp_path):
    hostile = "\x1b]2;owned\x07\x1b[2J\x9b31m\u202e\x01evil\x02"
    answer = f"{hostile} &#x202e; &#27;[2J [link](http://x.example/\x1b) `{hostile}`"
    ann.begin("hostile", ann.project("shop/\x1b]2;owned\x07"), [hostile, answer], 0)
    terminal, written = shell(), tmp_path / "written"
    terminal.tmux("pipe-pane", f"cat > {written}")
    screen = opened(terminal).shows("link")
    assert "]2;owned" in selected(screen)
    terminal.until(lambda _: written.exists() and b"link" in written.read_bytes())
    assert not re.search("\x1b]|\x1b\\[2J|[\x01\x07\x9b\u202e]", written.read_text(errors="ignore"))


def test_a_long_list_scrolls_with_the_selection(ann, shell):
    for number in range(30):
        ann.begin(f"task {number}", hours_ago=10 + number)
    terminal = opened(shell())
    terminal.press("PageDown", "PageDown", "Down")
    terminal.until(lambda screen: "task 14" in selected(screen) and "Here is task 14" in screen)


def test_the_picker_is_imported_only_when_it_opens(ann):
    ann.begin(said=SAID)
    command = python_module("ccs", "resume", "retry", "leaks", "--print", "--home", ann.home)
    result = run_child([sys.executable, "-X", "importtime", *command[1:]])
    assert LOGIN in result.out and "ccs.cli.starting" in result.err
    assert "prompt_toolkit" not in result.err


@pytest.mark.parametrize("is_typed_ahead", [False, True])
@pytest.mark.parametrize("downs", [1, 14])  # more than the first results hold
def test_quick_moves_apply_to_the_results_of_what_was_typed(ann, shell, is_typed_ahead, downs):
    for number in range(16):
        ann.begin(f"plan {number}", said=[f"terraform {number}"], hours_ago=10 + number)
    terminal = shell()
    terminal.run("ccs resume")
    if not is_typed_ahead:
        terminal.shows(OPEN)
    terminal.press(*"terraform", *["Down"] * downs, "Enter")
    assert made_up_id(f"plan {downs}") in terminal.shows("started --resume", " in shop")


def test_quick_moves_among_no_results_resume_nothing(shell):
    terminal = opened(shell())
    terminal.press(*"qqqq", "Down", "Enter")
    screen = terminal.until(lambda screen: "0 of 2" in screen or "started" in screen)
    assert "started" not in screen
    terminal.press("C-c")
    assert "started" not in terminal.shows("exit 130")


def test_the_preview_keeps_what_looks_like_markup(ann, shell):
    answer = "Return Vec<Quokka>, wrap it in <Suspense> and edit __init__.py &amp; C:\\.git"
    ann.begin("tags", said=["How?", f"{answer}\n\n[1]: a.txt\n\n<div> **End**"], hours_ago=0)
    screen = opened(shell()).shows("<div> End")
    assert answer in screen and "[1]: a.txt" in screen


def test_no_sequence_of_disputed_width_reaches_the_terminal(ann, shell, tmp_path):
    family = "👨\u200d👩\u200d👧"
    emoji = f"{family} ❤\ufe0f 👍🏽 🇩🇪 1\ufe0f\u20e3"
    ann.begin("emoji", ann.project(family), [f"Trip {emoji} plan", f"Enjoy {emoji} it"], 9)
    terminal, written = shell(), tmp_path / "written"
    terminal.tmux("pipe-pane", f"cat > {written}")
    rows = [line.rstrip() for line in opened(terminal).screen().splitlines()[2:5]]
    assert [(cell_len(row), row[-2:]) for row in rows] == [(79, "5h"), (79, "2h"), (79, "9h")]
    terminal.type(family)
    terminal.shows("> 👨👩👧", "1 of 3", "match 1 of 2", "Enjoy 👨👩👧 ❤ 👍 DE 1 it")
    terminal.until(lambda _: written.exists() and b"Enjoy" in written.read_bytes())
    assert not {*"\u200d\ufe0f\u20e3🏽🇩"} & {*written.read_text(errors="ignore")}


@pytest.mark.parametrize("is_picked", [False, True])
@pytest.mark.parametrize("answer", ["Enter", "n Enter", "C-c"])
def test_words_on_another_thread_bring_a_question(ann, shell, is_picked, answer):
    ann.fork(2, "Or the timeout?", "No.")
    terminal, usual = shell(), ann.sent()
    if is_picked:
        opened(terminal).type("retry\r")
    else:
        terminal.run('ccs resume retry --apply; echo "exit $?"')
    assert "started" not in terminal.shows("--thread 2", "Go on from thread 2? [Y/n]")
    terminal.press(*answer.split())
    if is_picked and answer == "Enter":
        terminal.shows("Do that and resume?")
        terminal.press("Enter")
    screen = terminal.shows("exit 130" if answer == "C-c" else "exit 0")
    assert ("started" in screen) == (answer != "C-c")
    assert ann.sent() == (SAID if answer == "Enter" else usual)


def test_a_misspelt_word_gets_the_nearest(shell):
    terminal = opened(shell(), "conection")
    terminal.shows("Did you mean “connection”?")
    terminal.press("C-u", *"retrry")
    terminal.shows("Did you mean “retry”?")


def test_the_picker_says_why_sessions_may_be_missing(ann, bob, shell, tmp_path):
    bob.begin("theirs")
    arguments = "backup", tmp_path / "library", "--encrypt", "--apply", "--home", bob.home
    assert run_child(python_module("ccs", *arguments), CCS_PASSPHRASE="open sesame").code == 0
    terminal = opened(shell(CCS_PASSPHRASE="wrong"))
    assert "encrypted" in terminal.screen().rpartition("─")[2]
