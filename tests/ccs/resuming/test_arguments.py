"""Words and options in any order, for the commands that take several words."""

import shlex

import pytest

from ccs.cli.parsing import parse


@pytest.mark.parametrize(
    ("line", "words", "others"),
    [
        ("resume pool --print connection", ["pool", "connection"], {"print": True}),
        ("resume a --thread 2 b c --json d", [*"abcd"], {"thread": 2, "passed_on": []}),
        ("--json resume --print a --apply b", [*"ab"], {"json": True}),
        ("resume a --apply b -- c --print --", [*"ab"], {"passed_on": ["c", "--print", "--"]}),
        ("resume -- a", [], {"passed_on": ["a"]}),
        ("search pool --limit 1 connection", ["pool", "connection"], {"limit": 1}),
        ("search a --tools -1 '-x y' -", ["a", "-1", "-x y", "-"], {"tools": True}),
        ("search -- --tools b", ["--tools", "b"], {"tools": False}),
        ("search a --tools b -- -x", ["a", "b", "-x"], {}),
    ],
)
def test_options_may_come_between_words(line, words, others):
    args = parse(shlex.split(line))
    assert args.text == words and {name: getattr(args, name) for name in others} == others


@pytest.mark.parametrize("command", ["resume", "search"])
def test_an_unknown_option_is_no_word_and_resume_says_where_claudes_go(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse([command, "login", "--model", "opus"])
    said = capsys.readouterr().err
    assert "unrecognized arguments: --model\n" in said
    assert ("after `--`" in said) == (command == "resume")
