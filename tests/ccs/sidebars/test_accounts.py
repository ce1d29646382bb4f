"""`accounts`, `trust-signed-helper`, and the small files behind them."""

import json
import shutil
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from ccs.stored import Emails, Settings, StoredFiles
from journal import codec
from journal.disk.real import real_disk
from tests.support.accounts import name_of
from tests.support.cli import CHECKOUT, OWN_FOLDER, edit_row, fields_of, snapshot

SAMPLES = CHECKOUT / "tests" / "samples" / "format-1"


@pytest.fixture
def own(machine):
    folder = Path(machine.home, OWN_FOLDER)
    folder.mkdir(mode=0o700)
    return folder


def account(ccs, name):
    [found] = [each for each in ccs("accounts", "--json").json if each["name"] == name_of(name)]
    return found


def test_each_sidebar_is_described(ccs, two):
    two.session("login")
    two.disagree()
    work, home = account(ccs, "work"), account(ccs, "home")
    assert (work["account"], work["org"]) == (made_up_id("work"), made_up_id("work org"))
    assert (work["path"], work["rows"], work["email"]) == (str(two.work), 1, "work@example.com")
    assert (work["named_by"], home["named_by"]) == ([str(two.claude_json)], [str(two.config_json)])
    shown = ccs("accounts").out
    assert f"{name_of('work')}  work@example.com  1 row" in shown
    assert f"{name_of('home')}  (email unknown)  0 rows" in shown


def test_a_machine_without_the_app_is_fine(ccs):
    result = ccs("accounts", "--json")
    assert (result.code, result.json) == (0, [])


def test_an_email_is_remembered_after_a_switch_and_marked(ccs, machine, two):
    assert "remembered" not in ccs("accounts").out
    machine.sign_in("home")
    shown = ccs("accounts").out
    assert "work@example.com (remembered)" in shown and "home@example.com  0 rows" in shown


@pytest.mark.parametrize(("inside", "email"), [("home", "found@example.com"), ("club", None)])
def test_an_agent_session_gives_the_email_if_its_id_matches(ccs, machine, two, inside, email):
    folder = Path(machine.data_dir, "local-agent-mode-sessions", made_up_id("home"), "org", "run")
    login = {"accountUuid": made_up_id(inside), "emailAddress": "found@example.com"}
    machine.write(str(folder / ".claude" / ".claude.json"), codec.encode({"oauthAccount": login}))
    assert account(ccs, "home")["email"] == email


@pytest.mark.parametrize("cut", [False, True])
def test_tokens_reach_neither_the_output_nor_the_journal(ccs, own, two, cut):
    two.session("login")
    two.disagree()
    edit_row(two.config_json, **{"oauth:tokenCache": "sk-secret"})
    if cut:
        two.config_json.write_bytes(two.config_json.read_bytes()[:-2])
    sync = ("sync", "--live", name_of("work"), "--apply")
    for command in (["accounts"], ["doctor"], ["sync"], sync, ["journal", "show"]):
        for style in ("--json", "--verbose"):
            assert "sk-secret" not in str(ccs(*command, style))
    kept = [file.data for file in snapshot(own).values() if file.data]
    assert any(b"--live" in data for data in kept)
    assert not any(b"sk-secret" in data for data in kept)


def test_the_helper_is_distrusted_until_asked(ccs):
    steps = [([], False), (["--on"], True), ([], True), (["--off"], False), ([], False)]
    for flags, trusted in steps:
        assert ccs("trust-signed-helper", *flags, "--json").json == {"trust_signed_helper": trusted}
    assert ccs("trust-signed-helper", "--on", "--off").code == 2


@pytest.mark.parametrize("kind", [Settings, Emails])
def test_a_format_1_file_opens_whole(kind):
    stores = StoredFiles(real_disk(), str(SAMPLES))
    assert (
        json.loads(codec.encode(stores.load(kind))).items() >= fields_of(stores.path(kind)).items()
    )


@pytest.mark.parametrize(("text", "cause"), [('{"format":2}', "newer ccs"), ("{", "Mend it")])
def test_files_that_ccs_cannot_read_are_not_overwritten(ccs, own, two, text, cause):
    for name in ("settings.json", "emails.json"):
        (own / name).write_text(text)
    result = ccs("trust-signed-helper", "--on")
    assert result.code == 1 and cause in result.err
    assert account(ccs, "work")["email"] == "work@example.com"
    assert {(own / name).read_text() for name in ("settings.json", "emails.json")} == {text}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_files_as_editors_save_them_read_the_same(ccs, machine, own, two, encoding, newline):
    two.session("login"), two.row("old")
    two.transcript("old", hours_ago=24 * 8, entrypoint="cli")
    files = [shutil.copy(SAMPLES / name, own) for name in ("settings.json", "emails.json")]
    files.append(
        machine.write(str(Path(machine.config, "settings.json")), b'{"cleanupPeriodDays":10}')
    )
    commands = ("accounts", "doctor", "sync", "trust-signed-helper")
    clean = [ccs(command) for command in commands]
    expected = ("home@example.com (remembered)", "will delete", "“login”", "On:")
    assert all(text in result.out for text, result in zip(expected, clean, strict=True))
    for path in (*files, two.config_json, two.claude_json):
        text = json.dumps(fields_of(path), indent="\t") + "\n"
        Path(path).write_text(text, encoding, newline=newline)
    assert [ccs(command) for command in commands] == clean
