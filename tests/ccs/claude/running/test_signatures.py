"""The signature check, with a stand-in for Windows PowerShell."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from ccs import api
from ccs.claude.locations import System
from ccs.claude.running.processes import Process
from ccs.claude.running.signatures import is_genuine_helper
from ccs.demo.made_up import MadeUpHome
from journal.disk.real import real_disk
from tests.support.cli import Ccs, fields_of

HELPER = "chrome-native-host.exe"


def says(status="Valid", signer="Anthropic, PBC"):
    return json.dumps({"status": status, "signer": signer}).encode() + b"\r\n"


class PowerShell:
    """Takes the place of `subprocess.run`."""

    def __init__(self):
        self.answer, self.exit_code, self.calls = says(), 0, []

    def __call__(self, command, **options):
        self.calls.append(SimpleNamespace(command=command, **options))
        if isinstance(self.answer, Exception):
            raise self.answer
        done = subprocess.CompletedProcess(command, self.exit_code, self.answer, b"")
        if options.get("check"):
            done.check_returncode()
        return done


@pytest.fixture
def powershell(monkeypatch, tmp_path):
    monkeypatch.setenv("SYSTEMROOT", str(tmp_path / "Windows"))
    monkeypatch.setattr(subprocess, "run", PowerShell())
    return subprocess.run


@pytest.fixture
def pc(tmp_path):
    """Not marked as a demo, so the running app counts. Its name would be code in a script."""
    home = tmp_path.resolve() / "O'Neil $(exit) [1]; é"
    machine = MadeUpHome(real_disk(), str(home), System.WINDOWS)
    machine.sidebar("work")
    return machine


def running(*parts):
    return Process(7, parts[-1], os.path.join(*parts), True, None)


def helper_in(folder):
    return running(folder, "ChromeNativeHost", HELPER)


def workspace(pc, *processes, system=System.WINDOWS):
    return api.Workspace(pc.home, system=system, processes=lambda _: processes)


def genuine(pc, helper=None, **options):
    return is_genuine_helper(workspace(pc, **options).locations, helper or helper_in(pc.data_dir))


def test_the_signed_helper_is_genuine_in_any_letter_case(pc, powershell):
    assert genuine(pc)
    assert genuine(pc, helper_in(pc.data_dir.upper()))


def test_a_store_install_may_keep_it_in_either_folder(pc, powershell):
    package = os.path.join(pc.home, "AppData", "Local", "Packages", "Claude_abc")
    store = os.path.join(package, "LocalCache", "Roaming", "Claude")
    os.renames(pc.data_dir, store)

    assert genuine(pc, helper_in(store))
    assert genuine(pc, helper_in(pc.data_dir))


@pytest.mark.parametrize(
    "answer",
    [
        *(says(status) for status in ("HashMismatch", "NotTrusted", "NotSigned", "UnknownError")),
        *(says(signer=name) for name in ("Anthropic", "anthropic, pbc", "Anthropic, PBC 2", None)),
        *(b"", b"Valid", b"{}", b"\xff\xfe", says() * 2),
        subprocess.TimeoutExpired("powershell.exe", 30),
        FileNotFoundError(),
        PermissionError(),
    ],
    ids=repr,
)
def test_any_other_answer_is_a_no(pc, powershell, answer):
    powershell.answer = answer

    assert not genuine(pc)
    assert len(powershell.calls) == 1


def test_a_good_answer_from_a_failed_run_is_a_no(pc, powershell):
    powershell.exit_code = 1

    assert not genuine(pc)


def test_windows_is_not_asked_about_another_path_or_from_another_system(pc, powershell):
    strangers = [
        helper_in(os.path.join(pc.home, "Downloads", "Claude")),
        helper_in(pc.data_dir + "-old"),
        helper_in(os.path.join(pc.data_dir, "..", "Other")),
        running(pc.data_dir, HELPER),
        running(pc.data_dir, "ChromeNativeHost", "claude.exe"),
        Process(7, HELPER, None, True, None),
    ]

    assert [each for each in strangers if genuine(pc, each)] == []
    assert [system for system in System if genuine(pc, system=system)] == [System.WINDOWS]
    assert len(powershell.calls) == 1


@pytest.mark.parametrize("root", ["", "Windows"])
def test_powershell_is_never_searched_for(pc, powershell, monkeypatch, root):
    monkeypatch.setenv("SYSTEMROOT", root)

    assert not genuine(pc)
    assert powershell.calls == []


def test_how_powershell_is_called(pc, powershell, monkeypatch, tmp_path):
    monkeypatch.setenv("PSModulePath", "modules of PowerShell 7")

    genuine(pc)

    (call,) = powershell.calls
    assert call.command[0] == str(
        tmp_path / "Windows/System32/WindowsPowerShell/v1.0/powershell.exe"
    )
    assert "Neil" not in " ".join(call.command)
    assert "-LiteralPath $env:CCS_SIGNED_FILE" in call.command[-1]
    assert call.env["CCS_SIGNED_FILE"] == helper_in(pc.data_dir).exe
    assert "PSMODULEPATH" not in map(str.upper, call.env)
    assert call.timeout > 0


def test_no_console_window_opens(pc, powershell, monkeypatch):
    where = workspace(pc).locations
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
        is_genuine_helper(where, helper_in(pc.data_dir))

    assert powershell.calls[0].creationflags == 0x08000000


@pytest.fixture
def row(pc):
    pc.transcript("login", pc.project("shop"))
    return pc.row(pc.sidebar("work"), "login", pc.project("shop"))


def retitle(pc, title, *others):
    opened = workspace(pc, helper_in(pc.data_dir), *others)
    return api.apply(opened, api.plan_retitle(opened, "login", title))


def test_the_helper_blocks_changes_unless_trust_is_on(pc, row, powershell):
    ccs = Ccs(pc.home)
    assert ccs("trust-signed-helper", "--json").json == {"trust_signed_helper": False}
    with pytest.raises(api.Refusal, match=HELPER):
        retitle(pc, "login 1")
    assert powershell.calls == []

    assert ccs("trust-signed-helper", "--on").out.startswith("On:")
    assert retitle(pc, "login 2").result == "completed"

    assert ccs("trust-signed-helper", "--off").out.startswith("Off:")
    with pytest.raises(api.Refusal, match=HELPER):
        retitle(pc, "login 3")
    assert fields_of(row)["title"] == "login 2"


def test_trust_excuses_neither_the_app_nor_a_bad_signature(pc, row, powershell):
    api.trust_signed_helper(workspace(pc), True)

    with pytest.raises(api.Refusal, match=r"claude\.exe"):
        retitle(pc, "login 1", running(pc.home, "AnthropicClaude", "claude.exe"))
    powershell.answer = says("HashMismatch")
    with pytest.raises(api.Refusal, match=HELPER):
        retitle(pc, "login 2")
    assert fields_of(row)["title"] == "login"
