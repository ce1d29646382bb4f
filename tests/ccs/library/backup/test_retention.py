"""`doctor` knows every setting that makes Claude Code delete a transcript."""

import json

import pytest

from tests.ccs.library.backup.backup_support import DAY, LOGIN

CATCH_UP = "ccs backup --auto --apply"


def expiring(home):
    return home.findings().get("expiring_transcript")


def test_the_first_advice_to_someone_with_no_backup(ann):
    assert ann.findings() == {}
    ann.begin(hours_ago=29 * DAY)
    first, second = ann.findings().values()
    assert (first["kind"], first["fix"], second["fix"]) == ("no_backup", CATCH_UP, CATCH_UP)
    ann.ccs.applied("backup", "--auto")
    assert ann.findings() == {}


@pytest.mark.parametrize("name", ["settings.json", "settings.local.json"])
def test_one_projects_limit_counts_for_all(ann, name):
    ann.put(ann.settings, '{"cleanupPeriodDays": 3650}')
    ann.begin(hours_ago=5 * DAY), ann.begin("other", ann.project("strict"), hours_ago=-DAY)
    assert not expiring(ann)
    path = ann.put(f"{ann.project('strict')}/.claude/{name}", '{"cleanupPeriodDays": 7}')
    found = expiring(ann)
    assert found["session_id"] == LOGIN and "in 1 day" in found["message"]
    assert all(str(each) in found["fix"] for each in (CATCH_UP, "cleanupPeriodDays", path))


def test_a_project_whose_sessions_are_all_swept_still_has_a_say(ann):
    ann.begin(hours_ago=5 * DAY)
    strict = ann.project("strict")
    ann.put(f"{strict}/.claude/settings.json", '{"cleanupPeriodDays": 7}')
    ann.put(f"{ann.home}/.claude.json", json.dumps({"projects": {strict: {}}}))
    assert expiring(ann)


def test_a_projects_longer_limit_saves_nothing(ann):
    ann.begin(hours_ago=25 * DAY)
    ann.put(f"{ann.shop}/.claude/settings.json", '{"cleanupPeriodDays": 3650}')
    assert expiring(ann)


def test_the_apps_sessions_are_exempt_unless_their_own_setting_ends_that(ann):
    ann.transcript("login", ann.shop, hours_ago=55 * DAY)
    for days in (0, 90):
        ann.put(ann.settings, json.dumps({"desktopSessionCleanupPeriodDays": days}))
        assert not expiring(ann)
    ann.put(ann.settings, '{"desktopSessionCleanupPeriodDays": 60}')
    assert "desktopSessionCleanupPeriodDays, which is 60" in expiring(ann)["fix"]


def test_a_policy_overrides_the_users_limit(ann):
    ann.begin(hours_ago=10 * DAY), ann.put(ann.settings, '{"cleanupPeriodDays": 3650}')
    path = ann.put(f"{ann.config}/remote-settings.json", '{"cleanupPeriodDays": 14}')
    assert str(path) in expiring(ann)["fix"]


def test_settings_saved_on_windows_count(ann):
    text = '\ufeff{\r\n\t"cleanupPeriodDays": 9.0\r\n}\r\n'
    ann.begin(hours_ago=5 * DAY), ann.put(ann.settings, text)
    assert "which is 9 in" in expiring(ann)["fix"]


def test_settings_that_cannot_be_read_are_named_and_hide_no_warning(ann):
    ann.begin(hours_ago=29 * DAY), ann.put(ann.settings, '{"cleanupPeriodDays": 90,}')
    assert ann.findings()["unreadable"]["path"] == str(ann.settings) and expiring(ann)
    assert ann.ccs.applied("backup")
