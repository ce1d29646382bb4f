"""The settings change by what an operation asked for, together with its files."""

import pytest

from ccs import api
from tests.ccs.library.share_support import LOGIN, pair, published_pair
from tests.support.cli import fields_of
from tests.support.killing import kill_after


def settings(computer):
    return fields_of(f"{computer.home}/.ccs-journal/settings.json")


def test_a_waiting_plan_does_not_exclude_again_what_was_included_since(tmp_path):
    desk, _ = pair(tmp_path)
    desk.begin()
    desk.begin("other")
    desk.ccs("library", "exclude", "login", "--apply")
    assert settings(desk)["excluded"] == [LOGIN]
    workspace = api.Workspace(desk.home)
    plan = api.plan_share(workspace)
    assert desk.ccs("library", "include", "login").code == 0
    assert api.apply(workspace, plan).result == "completed"
    assert settings(desk)["excluded"] == []


def test_a_waiting_plan_does_not_publish_what_was_excluded_since(tmp_path):
    desk, _ = pair(tmp_path)
    desk.begin()
    workspace = api.Workspace(desk.home)
    plan = api.plan_share(workspace)
    desk.ccs("library", "exclude", "login", "--apply")
    with pytest.raises(api.Refusal, match="excluded since"):
        api.apply(workspace, plan)
    assert not desk.published()


@pytest.mark.parametrize("phase", ["planned", "published", "committed", "retiring", "remembered"])
def test_recovery_changes_a_setting_exactly_if_it_completes_the_operation(tmp_path, phase):
    desk, _ = published_pair(tmp_path)
    new = desk.library.with_name("new")
    kill_after(phase, desk.home, api.plan_library_move, str(new))
    completed = desk.ccs("recover", "--apply", "--json").json["result"] == "completed"
    assert completed == (phase not in ("planned", "published")) == new.exists()
    assert settings(desk)["library"] == str(new if completed else desk.library)


def test_no_setting_changes_ahead_of_an_unfinished_change_to_it(tmp_path):
    desk, _ = published_pair(tmp_path)
    op_id = kill_after("committed", desk.home, api.plan_library_move, str(tmp_path / "new"))
    before = settings(desk)
    result = desk.ccs("library", "use", tmp_path / "third")
    assert result.code == 1 and f"{op_id} is unfinished" in result.err
    assert settings(desk) == before


@pytest.mark.parametrize(
    "command",
    [["use", "~/new"], ["name", "other"], ["include", "login"], ["exclude", "~/code", "--apply"]],
    ids=lambda command: command[0],
)
def test_a_setting_waits_for_the_lock(tmp_path, command):
    desk, _ = pair(tmp_path)
    desk.begin()
    desk.ccs("library", "exclude", "login", "--apply")
    before = settings(desk)
    with api.Workspace(desk.home).journal().locked():
        assert "Another ccs" in desk.ccs("library", *command).err
    assert settings(desk) == before
    assert desk.ccs("library", *command).code == 0 and settings(desk) != before
