"""Which rows `mirror` adds, and what it steps around."""

import json
import os
import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import made_up_id
from tests.support.accounts import GRANTS, NO_GRANTS, STAYS_BEHIND, name_of, row_id, titles_in
from tests.support.cli import CHECKOUT, fields_of, file_at, snapshot
from tests.support.namespaces import run_isolated


def titles(sidebar):
    return sorted(fields_of(path)["title"] for path in Path(sidebar).glob("local_*.json"))


@pytest.mark.parametrize("command", ["mirror", "converge"])
def test_every_sidebar_gets_every_session_once(ccs, machine, two, command):
    team = machine.sidebar("team")
    login = two.session("login", hours_ago=9, **GRANTS, **STAYS_BEHIND)
    two.session("cart", two.home), two.row("cart again", team, opens="cart", hours_ago=2)
    before = snapshot(machine.home)
    assert ccs(command).code == 0 and snapshot(machine.home) == before
    ccs.applied(command)
    assert titles(two.work) == titles(two.home) == ["cart", "login"]
    assert titles(team) == ["cart again", "login"]
    copy = two.home / login.name
    assert file_at(copy).mtime_ns == file_at(login).mtime_ns
    assert NO_GRANTS.items() <= fields_of(copy).items()
    assert not STAYS_BEHIND.keys() & fields_of(copy).keys()
    after = snapshot(machine.home)
    assert ccs(command, "--apply", "--json").json["result"] == "nothing_to_do"
    assert (snapshot(machine.home), len(ccs("journal", "list", "--json").json)) == (after, 1)
    ccs.applied("undo")
    assert snapshot(machine.home) == before


def test_an_empty_sidebar_is_filled_while_the_files_disagree_on_who_is_signed_in(ccs, two):
    two.session("login"), two.disagree()
    ccs.applied("mirror")
    assert titles(two.home) == ["login"]


def test_an_accounts_second_empty_sidebar_must_be_named(ccs, machine, two):
    two.session("login")
    spare = machine.sidebar("work", "home")
    ccs.applied("mirror")
    assert titles(spare) == []
    ccs.applied("mirror", "--to", name_of("work", "home"))
    assert titles(spare) == ["login"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--only", "LOGIN"], [["login"], ["cart", "login"], ["login"]]),
        (["--from", name_of("home")], [["cart", "login"], ["cart"], ["cart"]]),
        (["--to", name_of("team")], [["login"], ["cart"], ["cart", "login"]]),
        (["--skip-archived"], [["login"], ["cart", "login"], ["login"]]),
    ],
)
def test_filters(ccs, machine, two, options, expected):
    team = machine.sidebar("team")
    two.session("login"), two.session("cart", two.home, isArchived=True)
    ccs.applied("mirror", *options)
    assert [titles(sidebar) for sidebar in (two.work, two.home, team)] == expected


def test_routine_skips_are_counted(ccs, two):
    two.session("login"), two.session("cart"), two.row("gone")
    two.session("far", sshConfig={"host": "build"})
    (two.home / f"deleted_{made_up_id('cart')}").write_text("1")
    outcome = ccs.applied("mirror")
    assert titles_in(outcome) == ["login"]
    assert outcome["skipped"] == {"deleted": 1, "remote": 1, "transcript_gone": 1}


@pytest.mark.parametrize("call", ["read", "names"])
def test_an_unreadable_path_is_named_and_stepped_around(ccs, machine, two, monkeypatch, call):
    team = machine.sidebar("team")
    two.session("login")
    cart = two.session("cart", team)
    denied, disk = str(cart) if call == "read" else team, type(machine.disk)
    original = getattr(disk, call)

    def deny(self, path, *rest):
        if path == denied:
            raise PermissionError(13, "Permission denied", path)
        return original(self, path, *rest)

    monkeypatch.setattr(disk, call, deny)
    outcome = ccs("mirror", "--update", "--deletions", "--apply", "--json").json
    assert [held["subject"] for held in outcome["held"]] == [denied]
    assert titles(two.home) == ["login"]


def test_a_sidebar_that_cannot_be_written_is_named(ccs, machine, two, monkeypatch):
    team = machine.sidebar("team")
    two.session("login")
    monkeypatch.setattr(type(machine.disk), "can_write", lambda self, path: path != team)
    outcome = ccs("mirror", "--apply", "--json").json
    assert len(outcome["held"]) == 1 and team in " ".join(outcome["held"][0].values())
    assert (titles(two.home), titles(team)) == (["login"], [])


def test_a_newest_copy_of_nul_bytes_harms_nothing_and_repair_heals_it(ccs, two):
    damaged, healthy = two.session("login"), two.row("login", two.home, hours_ago=5)
    damaged.write_bytes(b"\0" * 300)
    before = file_at(healthy)
    outcome = ccs("mirror", "--update", "--deletions", "--apply", "--json").json
    assert [held["subject"] for held in outcome["held"]] == [str(damaged)]
    ccs.applied("repair")
    assert (file_at(healthy), fields_of(damaged)["title"]) == (before, "login")


def test_undo_warns_only_when_the_agent_is_installed(ccs, machine, two):
    two.session("login")
    ccs.applied("mirror")
    assert ccs("undo", "--json").json["warnings"] == []
    machine.write(api.agent_status(api.Workspace(machine.home)).definition, b"a definition")
    (warning,) = ccs.applied("undo")["warnings"]
    assert "will mirror this again" in warning


class TestDeletions:
    @pytest.fixture
    def login(self, two):
        return two.session("login", two.home, hours_ago=5)

    def delete(self, machine, sidebar, name, hours_after=1):
        used = fields_of(next(Path(sidebar).parents[1].glob("*/*/local_*")))["lastActivityAt"]
        at = b"%d" % (used + hours_after * 3_600_000)
        return Path(machine.write(os.path.join(sidebar, name), at))

    @pytest.mark.parametrize(
        "name", [row_id("login"), made_up_id("login"), f"local_{row_id('login')}"]
    )
    def test_the_marker_is_copied_and_only_the_row_removed(self, ccs, machine, two, login, name):
        marker = self.delete(machine, two.work, f"deleted_{name}")
        before = snapshot(machine.home)
        assert ccs("mirror", "--update", "--json").json["changes"] == []
        ccs.applied("mirror", "--deletions")
        expected = {path: file for path, file in before.items() if path != str(login)}
        assert snapshot(machine.home) == expected | {str(two.home / marker.name): file_at(marker)}
        ccs.applied("undo")
        assert snapshot(machine.home) == before

    def test_a_row_used_after_the_deletion_stays(self, ccs, machine, two, login):
        self.delete(machine, two.work, f"deleted_{row_id('login')}", hours_after=-1)
        outcome = ccs("mirror", "--deletions", "--json").json
        assert (outcome["changes"], outcome["skipped"]["used_after_deletion"]) == ([], 1)

    def test_a_marker_beside_its_session_is_not_carried(self, ccs, machine, two, login):
        self.delete(machine, two.work, f"deleted_{row_id('login')}")
        two.row("another name", opens="login", hours_ago=5)
        outcome = ccs("mirror", "--deletions", "--json").json
        assert (outcome["changes"], outcome["skipped"]["listed_again"]) == ([], 1)

    @pytest.mark.parametrize("saved", [b"\xef\xbb\xbf%b\r\n", b" %b\n"])
    def test_a_marker_that_an_editor_saved(self, ccs, machine, two, login, saved):
        marker = self.delete(machine, two.work, f"deleted_{row_id('login')}")
        marker.write_bytes(saved % marker.read_bytes())
        ccs.applied("mirror", "--deletions")
        assert not login.exists()

    def test_a_marker_with_no_time_is_held(self, ccs, two, login):
        (two.work / f"deleted_{row_id('login')}").write_bytes(b"")
        outcome = ccs("mirror", "--deletions", "--apply", "--json").json
        assert "holds no time" in outcome["held"][0]["why"] and login.exists()


if sys.platform == "linux":

    def test_beside_the_open_app_only_new_rows_are_written(ccs, machine, two):
        Path(machine.home, DEMO_MARK).unlink()
        two.session("login"), two.session("cart", title="renamed", lastActivityAt=5)
        two.row("cart", two.home, hours_ago=5, lastActivityAt=5)

        def mirror(*options):
            command = ccs.command("mirror", "--update", "--apply", "--json", *options)
            return run_isolated(command, beside="claude-desktop", cwd=CHECKOUT)

        assert mirror().returncode == 1 and titles(two.home) == ["cart"]
        done = mirror("--while-running")
        assert done.returncode == 0 and titles(two.home) == ["cart", "login"]
        assert json.loads(done.stdout)["skipped"]["waiting_for_the_app"] == 1
