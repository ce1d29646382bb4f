"""`ccs show`, and what it and `ccs search` do on a terminal."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from ccs.claude.transcript import lines
from ccs.demo.made_up import made_up_id
from tests.support.cli import CHECKOUT

TALK = made_up_id("talk")


def talk(machine, *said):
    return machine.transcript("talk", machine.project("shop"), said)


def test_it_says_where_a_session_lives(ccs, login):
    shown = ccs("show", "login", "--json").json

    assert (shown["cwd"], shown["path"]) == (login.old, str(login.source))
    assert {row["path"] for row in shown["rows"]} == set(map(str, login.rows))
    assert ccs("show", "login").out.count("Row: ") == 2


def test_it_shows_both_ends_unless_all_is_asked_for(ccs, machine):
    said = [f"Turn {number}" for number in range(7)]
    talk(machine, *said)

    ends, whole = (ccs("show", TALK, "--json", *more).json for more in ([], ["--all"]))

    assert [turn["text"] for turn in ends["turns"]] == said[:2] + said[-2:]
    assert [turn["text"] for turn in whole["turns"]] == said
    assert ends["turn_count"] == whole["turn_count"] == 7
    assert "3 more turns" in ccs("show", TALK).out


def test_all_is_markdown_in_which_a_cut_code_block_is_closed(ccs, machine):
    talk(machine, "Sort it<system-reminder>hidden</system-reminder>", "```py\n\tx.sort(", "Go on")

    text = ccs("show", TALK, "--all").out

    assert text.startswith("# Sort it\n")
    assert text.endswith(
        "## You\n\nSort it\n\n## Claude\n\n```py\n\tx.sort(\n```\n\n## You\n\nGo on\n"
    )


def test_control_characters_are_not_printed(ccs, machine):
    talk(machine, "Hi", "a\x1b[2Jb\x07")

    assert "a\ufffd[2Jb\ufffd" in ccs("show", TALK).out
    assert "a\ufffd[2Jb\ufffd" in ccs("show", TALK, "--all").out


def test_a_session_whose_transcript_is_gone_cannot_be_resumed(ccs, login):
    login.source.unlink()

    assert "Transcript: gone" in ccs("show", "login").out
    assert "The transcript is gone" in ccs("show", "login", "--all").out
    assert ccs("show", "login", "--json").json["resume"] is None


def test_a_copy_in_another_folder_is_named(ccs, machine):
    shown = talk(machine, "Hi", "A long answer")
    assert not ccs("show", TALK).err
    machine.transcript("talk", machine.project("zoo"), ["Hi"])

    result = ccs("show", TALK, "--json")

    assert result.json["path"] == shown
    assert "-zoo" in result.err and "another copy" in result.err and "-shop" not in result.err


def test_a_compaction_summary_is_labelled_as_one(ccs, machine):
    machine.transcript("talk", machine.project("shop"), ["So far"], isCompactSummary=True)

    assert "Summary:\n  So far" in ccs("show", TALK).out
    assert "## Summary\n\nSo far" in ccs("show", TALK, "--all").out


def test_an_oversized_line_is_named(ccs, machine, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 1 << 20)
    talk(machine, "First", "x" * (2 << 20), "Last")

    result = ccs("show", TALK, "--json")

    assert [turn["text"] for turn in result.json["turns"]] == ["First", "Last"]
    assert lines.OVERSIZED in result.err


if sys.platform != "win32":

    def on_a_terminal(command, **variables):
        ours, theirs = os.openpty()
        environment = {**os.environ, "TERM": "xterm", "LINES": "24", "NO_COLOR": "", **variables}
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
        printed = b""
        with subprocess.Popen(command, cwd=CHECKOUT, env=environment, **streams) as child:
            os.close(theirs)
            with suppress(OSError):  # how Linux ends a terminal's output
                while part := os.read(ours, 4096):
                    printed += part
        os.close(ours)
        assert child.returncode == 0, printed
        return printed.decode()

    def test_the_printed_resume_command_works_in_a_shell(ccs, machine):
        directory = machine.project("it's my $shop")
        machine.transcript("talk", directory)
        printed = ccs("show", TALK).out.splitlines()[-1]

        script = f'claude() {{ pwd; echo "$@"; }}; {printed}'
        heard = subprocess.check_output(["/bin/sh", "-c", script], env={"PATH": "/none"}, text=True)

        assert heard == f"{directory}\n--resume {TALK}\n"

    def test_only_what_overflows_a_terminal_is_paged(ccs, machine, tmp_path):
        talk(machine, *(said := [f"Turn {number}" for number in range(30)]))
        paged = Path(tmp_path, "paged")
        pager = {"PAGER": f"cat > {shlex.quote(str(paged))}", "MANPAGER": ""}

        assert "Turn 29" in on_a_terminal(ccs.command("show", TALK), **pager)
        assert not paged.exists()
        assert "Turn" not in on_a_terminal(ccs.command("show", TALK, "--all"), **pager)
        assert re.findall(r"^  (Turn \d+)$", paged.read_text(), re.M) == said
        assert "\x1b" not in paged.read_text()

    def test_less_is_told_to_show_colour(ccs, machine):
        talk(machine, *(f"**Turn** {number}" for number in range(30)))
        if not shutil.which("less"):
            pytest.skip("less is not installed")
        variables = {"LESS": "EX", "PAGER": "less +G"}  # it goes to the end, and quits there

        printed = on_a_terminal(ccs.command("show", TALK, "--all"), **variables)

        assert "\x1b[1mTurn" in printed and "ESC" not in printed

    def test_a_long_list_is_paged_so_that_the_newest_stay_in_sight(ccs, machine):
        for number in range(30):
            machine.transcript(f"talk {number}.", machine.project("shop"), hours_ago=1 + number)

        printed = on_a_terminal(ccs.command("list"), PAGER="head -n 4", LINES="24")

        assert "talk 0." in printed and "talk 29." not in printed and "30 sessions" in printed

    def test_a_pager_may_end_before_the_text_does(ccs, machine):
        talk(machine, *(f"Turn {number} " + "word " * 400 for number in range(200)))

        printed = on_a_terminal(ccs.command("show", TALK, "--all"), PAGER="head -n 4")

        assert "Turn 0" in printed and "Turn 9" not in printed and "Error" not in printed

    @pytest.mark.parametrize("more", [[], ["--all"]])
    def test_a_terminal_gets_rendered_markdown(ccs, machine, more):
        talk(machine, "Hi", "Use **bold** and `code`\n\n- one\n\n```py\nreturn 1\n```")
        command = ccs.command("show", TALK, *more)

        coloured = on_a_terminal(command, LINES="99")
        plain = on_a_terminal(command, LINES="99", NO_COLOR="1")

        assert "\x1b[1mbold\x1b[0m" in coloured and re.search(r"\x1b\[\d+mreturn", coloured)
        assert "Use bold and `code`" in plain and "• one" in plain and "```" not in plain
        assert "\x1b" not in plain
        assert "Use **bold** and `code`" in ccs("show", TALK, *more).out

    def test_rendering_loses_no_text_and_obeys_no_escape(ccs, machine):
        kept = [
            "<div>block</div>",
            "a List<String> <!-- aside --> <kbd>x</kbd>",
            "[text](https://example.com/a) ![alt](https://example.com/b.png) <https://c.example>",
            "[name]: https://example.com/unused",
            "&#27;[2J &lt; [red]x[/red] :smile: ~~gone~~",
            "C:\\me\\.claude and __init__.py",
            "first line\r\n  second line",
        ]
        awkward = ["| a |\n|---|\n| one | surplus |", "> " * 30 + "deep", "3. x\n77. seventh"]
        awkward += ["```py title=named\nx\n```", f"| a | b |\n|-|-|\n| {'q' * 300} | z |"]
        escapes = "\x1b]8;;https://example.com\x07link\x1b[2J\x9b"
        talk(machine, "Hi", "\n\n".join(kept), *awkward, escapes)

        printed = on_a_terminal(ccs.command("show", TALK, "--all"), LINES="99", COLUMNS="100")

        text = re.sub(r"\x1b\[[0-9;]*m", "", printed)
        words = ["surplus", "deep", "77", "title=named", "\ufffd]8;;https://example.com\ufffdlink"]
        assert [each for each in (*kept, *words) if each not in text] == []
        assert text.partition("title=named")[2].partition("link")[0].count("q") == 300
        assert "\x1b" not in text and "\x9b" not in text

    def test_search_highlights_the_match_on_a_terminal(ccs, machine):
        talk(machine, "Hi", "Größe of the Otter pool")
        command = ccs.command("search", "otter")

        assert "Größe of the \x1b[1;7mOtter\x1b[0m pool" in on_a_terminal(command)
        assert "Größe of the Otter pool" in on_a_terminal(command, NO_COLOR="1")


def test_a_code_block_that_its_list_closes_gets_no_further_fence(ccs, machine):
    talk(machine, "Sort it", "1. Run\n   ```py\n   x.sort(", "Go on")

    assert ccs("show", TALK, "--all").out.endswith("x.sort(\n\n## You\n\nGo on\n")
