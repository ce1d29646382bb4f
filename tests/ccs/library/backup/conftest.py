import pytest

from ccs.cli.main import main
from tests.ccs.library.backup.backup_support import Home, without_scrypt


@pytest.fixture
def ann(tmp_path):
    return Home(tmp_path, "ann")


@pytest.fixture
def bob(tmp_path):
    return Home(tmp_path, "bob")


@pytest.fixture
def passphrase(monkeypatch):
    without_scrypt(monkeypatch)


@pytest.fixture
def in_profile(ann, monkeypatch):
    """Applies a command in another of Ann's profiles, and returns its exit code."""

    def run(name, *arguments):
        for variable in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(variable, ann.home)
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{ann.home}/{name}")
        ann.put(f"{ann.home}/{name}/CLAUDE.md", name)
        return main([*map(str, arguments), "--apply"])

    return run
