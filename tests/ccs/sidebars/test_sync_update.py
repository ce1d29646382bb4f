"""`sync --update`: refreshing rows that are already there."""

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.support.accounts import GRANTS, STAYS_BEHIND, name_of, row_id, titles_in
from tests.support.cli import edit_row, fields_of, file_at, snapshot

UPDATE = ("sync", "--update")
COUNTS = "388 turns to 189; 212 exist only in the one being replaced"


@pytest.fixture
def stale(two):
    two.session("login", title="New title", isStarred=True, **STAYS_BEHIND)
    return two.row("login", two.home, hours_ago=5, color="red", ownSetting=1, **GRANTS)


@pytest.fixture
def forked(two):
    """A row that opens "long" there and "short" here. They share 176 turns."""
    shared = [f"shared {number}" for number in range(176)]
    two.transcript("long", shared + [f"long {number}" for number in range(212)])
    two.transcript("short", shared + [f"short {number}" for number in range(13)])
    two.row("login", opens="short")
    return two.row("login", two.home, opens="long", hours_ago=5)


def held(ccs, *arguments):
    """Runs a change that must hold its one row and write nothing, and returns the reason."""
    before = snapshot(ccs.home)
    result = ccs(*arguments, "--apply", "--json")
    assert (result.code, snapshot(ccs.home)) == (3, before)
    [only] = result.json["held"]
    return only["why"]


def test_a_refresh_keeps_what_is_the_destinations_own_and_can_be_undone(ccs, two, stale):
    before = file_at(stale)
    assert ccs("sync", "--apply", "--json").json["result"] == "nothing_to_do"
    source = fields_of(two.work / stale.name)
    outcome = ccs.applied(*UPDATE)
    assert (outcome["op_type"], titles_in(outcome)) == ("update", ["New title"])
    crossing = {name: value for name, value in source.items() if name not in STAYS_BEHIND}
    assert fields_of(stale) == crossing | GRANTS | {"ownSetting": 1}
    assert ccs(*UPDATE, "--apply", "--json").json["result"] == "nothing_to_do"
    ccs.applied("undo")
    assert file_at(stale) == before


def test_grants_do_not_cross_in_a_refresh_unless_verbatim(ccs, two):
    source = two.session("login", **GRANTS)
    there = two.row("login", two.home, hours_ago=5)
    ccs.applied(*UPDATE)
    assert fields_of(there)["permissionMode"] == "default"
    assert "alwaysAllowedReasons" not in fields_of(there)
    ccs.applied(*UPDATE, "--verbatim")
    assert fields_of(there) == fields_of(source)


def test_one_undo_takes_back_new_rows_and_refreshes(ccs, machine, two, stale):
    two.session("cart")
    before = snapshot(machine.home)
    assert titles_in(ccs.applied(*UPDATE)) == ["New title", "cart"]
    ccs.applied("undo")
    assert snapshot(machine.home) == before


def test_journal_show_gives_the_change_field_by_field(ccs, stale):
    ccs.applied(*UPDATE)
    [change] = ccs("journal", "show", "--json").json["changes"]
    assert set(change["fields"]) == {"title", "isStarred", "color", "createdAt", "lastActivityAt"}
    assert change["fields"]["title"] == {"before": "login", "after": "New title"}
    shown = ccs("journal", "show").out
    for line in ("title: “login” -> “New title”", "isStarred: (none) -> true", "“red” -> (none)"):
        assert line in shown


def test_undo_after_an_edit_returns_only_the_untouched_fields(ccs, stale):
    ccs.applied(*UPDATE)
    edit_row(stale, title="Mine")
    assert ccs("undo", "--apply").code == 3
    fields = fields_of(stale)
    assert (fields["title"], fields["color"], "isStarred" in fields) == ("Mine", "red", False)


def test_a_row_of_another_name_keeps_its_name(ccs, two):
    two.session("login")
    there = two.row("other", two.home, opens="login", hours_ago=5)
    ccs.applied(*UPDATE)
    assert (fields_of(there)["sessionId"], fields_of(there)["title"]) == (there.stem, "login")


@pytest.mark.parametrize(
    ("age", "words"),
    [({"hours_ago": 9}, "goes back in time"), ({"lastActivityAt": None}, "unknown age")],
)
def test_a_doubtful_age_is_called_out_and_newer_only_holds_it(ccs, two, stale, age, words):
    two.row("login", title="Older", **age)
    assert words in ccs(*UPDATE).out
    assert words in held(ccs, *UPDATE, "--newer-only")
    ccs.applied(*UPDATE)
    assert fields_of(stale)["title"] == "Older"


def test_newer_only_lets_a_newer_row_through(ccs, stale):
    ccs.applied(*UPDATE, "--newer-only")
    assert fields_of(stale)["title"] == "New title"


@pytest.mark.parametrize("flag", ["--newer-only", "--allow-orphan"])
def test_its_flags_need_update(ccs, flag):
    result = ccs("sync", flag)
    assert result.code == 2 and "go with --update" in result.err


def test_a_refresh_that_would_hide_turns_needs_allow_orphan(ccs, forked):
    before = file_at(forked)
    assert COUNTS in held(ccs, *UPDATE)
    assert COUNTS in ccs(*UPDATE, "--allow-orphan").out
    ccs.applied(*UPDATE, "--allow-orphan")
    assert fields_of(forked)["cliSessionId"] == made_up_id("short")
    ccs.applied("undo")
    assert file_at(forked) == before


def test_turns_that_a_row_elsewhere_opens_are_not_hidden(ccs, machine, two, forked):
    two.row("keeper", machine.sidebar("club"), opens="long")
    [change] = ccs.applied(*UPDATE, "--to", name_of("home"))["changes"]
    assert COUNTS in change["detail"]


def test_a_continuation_hides_nothing_and_tool_results_are_not_turns(ccs, machine, two):
    result = {"role": "user", "content": [{"type": "tool_result", "content": "ok"}]}
    with two.transcript("first", ["a", "b"]).open("ab") as file:
        file.write(machine.turns("first", two.shop, ["tool"], first=2, message=result))
    two.session("login"), two.transcript("login", ["a", "b", "c"])
    two.row("login", two.home, opens="first", hours_ago=5)
    assert "2 turns to 3, with every earlier turn" in ccs.applied(*UPDATE)["changes"][0]["detail"]


def test_no_row_is_pointed_at_a_conversation_deleted_there(ccs, two, forked):
    (two.home / f"deleted_{made_up_id('short')}").write_text("1790000000000")
    outcome = ccs(*UPDATE, "--allow-orphan", "--apply", "--json").json
    assert (outcome["result"], outcome["skipped"]) == ("nothing_to_do", {"deleted": 1})


def test_nor_at_one_deleted_there_under_the_id_of_another_row(ccs, machine, two, forked):
    two.row("other", machine.sidebar("club"), opens="short")
    (two.home / f"deleted_{row_id('other')}").write_text("1790000000000")
    outcome = ccs(*UPDATE, "--to", name_of("home"), "--allow-orphan", "--apply", "--json").json
    assert (outcome["result"], outcome["skipped"]) == ("nothing_to_do", {"deleted": 1})


def test_a_row_that_was_brought_back_follows_its_source(ccs, two, forked):
    (two.home / f"deleted_{row_id('login')}").write_text("1790000000000")
    ccs.applied(*UPDATE, "--allow-orphan")
    assert fields_of(forked)["cliSessionId"] == made_up_id("short")


@pytest.mark.parametrize("flags", [[], ["--verbatim", "--allow-orphan"]])
def test_a_damaged_row_never_replaces_a_healthy_one(ccs, two, stale, flags):
    (two.work / stale.name).write_bytes(b"\0" * 300)
    assert "NUL" in held(ccs, *UPDATE, *flags)


def test_nor_does_a_row_that_lost_its_pointer(ccs, two, stale):
    two.row("login", cliSessionId=None, transcriptUnavailable=True)
    before = file_at(stale)
    assert ccs(*UPDATE, "--allow-orphan", "--apply", "--json").json["result"] == "nothing_to_do"
    assert file_at(stale) == before


def test_a_row_rewritten_between_plan_and_apply_is_kept_and_reported(machine, two, stale):
    cart = two.session("cart")
    workspace = api.Workspace(machine.home)
    plan = api.plan_sync(workspace, api.SyncOptions(update=True))
    edit_row(stale, title="By the app")
    theirs = file_at(stale)
    [kept] = api.apply(workspace, plan).held
    assert str(stale) in kept.why
    assert file_at(stale) == theirs and (two.home / cart.name).exists()


def test_a_row_rewritten_during_apply_is_kept_and_reported(machine, two, stale):
    workspace = api.Workspace(machine.home)
    plan = api.plan_sync(workspace, api.SyncOptions(update=True))
    theirs = []

    def rewrite_once(*progress):
        if not theirs:
            edit_row(stale, title="By the app")
            theirs.append(stale.read_bytes())

    outcome = api.apply(workspace, plan, progress=rewrite_once)
    assert [stale.read_bytes()] == theirs
    assert str(stale) in " ".join([outcome.refusal or "", *(each.why for each in outcome.held)])
    assert (outcome.changes, list(two.home.iterdir())) == ([], [stale])
