"""The session or operation comes first, the released spellings work, and a typo gets one answer."""

import re

import pytest

from ccs.cli.parsing import parse

SAME = {
    "retitle login New": [
        "retitle --only login --title New",
        "retitle login --title New",
        "retitle --title=New login",
        "retitle --only login New",
        "retitle -- login New",
    ],
    "retitle login New --apply --account a": [
        "retitle login --apply New --store a",
        "retitle --account a login --apply -- New",
    ],
    "repoint login 1a2b --account a": ["repoint --to 1a2b --store a --only login"],
    "new-row login --title T": ["new-row --title T --to login"],
    "repair --account a": ["repair --store a"],
    "sync login --to a": ["sync --to a --only login", "sync --to a login"],
    "converge login": ["mirror --only login"],
    "share login": ["share --only login"],
    "undo 1a2b --apply": ["undo --id 1a2b --apply", "undo --apply 1a2b"],
    "recover 1a2b --abandon": ["recover --abandon --resolve 1a2b"],
    "library hook run 1a2b": ["library hook run --session 1a2b"],
}


def meaning(line):
    return {key: value for key, value in vars(parse(line.split())).items() if key != "usage_error"}


@pytest.mark.parametrize("plain", SAME)
def test_each_spelling_means_the_same(plain):
    assert [meaning(other) for other in SAME[plain]] == [meaning(plain)] * len(SAME[plain])


def test_the_plain_arguments_reach_the_commands(ccs, two):
    two.session("login", two.work), two.session("search", two.work)
    synced = ccs.applied("sync", "login")
    assert [change["subject"][9:] for change in synced["changes"]] == ["“login”"]
    ccs.applied("retitle", "search", "Find")
    assert "Sync" in ccs.applied("undo", synced["op_id"])["summary"]
    assert "blank" in ccs.refused("undo", "")  # an unset variable must not mean the newest


def test_a_title_may_begin_with_a_dash():
    assert parse(["retitle", "login", "--apply", "--", "--json"]).title == "--json"


@pytest.mark.parametrize(
    "typed, answer",
    [
        ("retitle login", "required: TITLE"),
        ("retitle login New title", "needs quotes"),
        ("undo 1a2b --id 3c4d", "unrecognized arguments: 1a2b"),
        ("undo 1a2b --list", "takes no OP"),
        ("show pool connection", "needs quotes"),
        ("--apply backup", "Put --apply after the command."),
        ("backup --dry-run", "only shows its plan"),
        ("list -n 3", "Did you mean --limit?"),
        ("export login out.md", "with -o"),
        ("repair login", "only options"),
        ("backup --aply", "Did you mean --apply?"),
        ("list --proj x", "Did you mean --project?"),
    ],
)
def test_wrong_usage_says_what_to_change(ccs, typed, answer):
    result = ccs(*typed.split())
    assert result.code == 2 and answer in result.err and len(result.err.splitlines()) <= 3


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("ls", "list"),
        ("find pool", "search pool"),
        ("rename login New", "retitle login New"),
        ("rename ~/old ~/new", "move --project"),
        ("serach pool", "search pool"),
        ("DOCTOR", "doctor"),
        ("--json bakup", "--json backup"),
        ("prune", "library prune"),
        ("profiles rm work", "profiles remove work"),
        ("library hook instal", "library hook install"),
        ("help move", "move --home"),
        ("rm login", "show SESSION --files"),
    ],
)
def test_a_near_word_gets_one_suggestion_and_runs_nothing(ccs, typed, meant):
    result = ccs(*typed.split())
    (suggestion,) = re.findall("`ccs (.*?)`", result.err)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert suggestion.startswith(meant)


def test_a_strange_word_stays_text(ccs):
    result = ccs("\x1b[2Jpool", "a b")
    assert result.code == 2 and "\x1b" not in result.err and "`ccs search " in result.err


def test_an_argument_that_is_no_session_gets_the_flag_for_it(ccs, two, tmp_path, monkeypatch):
    two.session("login", two.work)
    assert "--from" in ccs.refused("sync", "work@example.com")
    assert "--to" in ccs.refused("mirror", "work@example.com")
    assert "--dir" in ccs.refused("share", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert "ccs backup --only login" in ccs("backup", "login").err
    assert "ccs backup --file all.zip" in ccs("backup", "all.zip").err
    assert ccs("backup", "drive").err == ""


@pytest.mark.parametrize("alike", [("sync", "mirror", "share"), ("repair", "recover", "restore")])
def test_help_tells_the_alike_commands_apart(ccs, alike):
    for asked in ([], *([name] for name in alike)):
        told = ccs(*asked, "--help").out.split("Three commands")[1:]
        assert any(all(f"\n  {name} " in each for name in alike) for each in told)


def test_a_long_plan_counts_what_it_does_not_name(ccs, two):
    for number in range(40):
        two.session(f"session {number}", two.work)
    assert "  and 35 more: new\n" in ccs("sync").out
    assert ccs("sync", "--verbose").out.count("”: new") == 40
