import os

import pytest

from tests.posix_only import is_posix_only

# What a child process needs to start; nothing here says where a home or Claude's files are.
HARMLESS = {"PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP", "CI", "CCS_NO_SKIPS"}
OUTER_ENVIRONMENT = dict(os.environ)


@pytest.fixture(autouse=True)
def scratch_environment(monkeypatch, tmp_path_factory):
    """No test can reach the real home: the environment is emptied and HOME is a scratch folder."""
    for name in list(os.environ):
        if name.upper() not in HARMLESS and not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("unused-home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("LANG", "C.UTF-8")
    # In this process, `ccs resume` would put whatever `claude` is on PATH in the place of pytest.
    monkeypatch.setattr(os, "execve", lambda *_: pytest.fail("run `ccs resume` as a child process"))


def pytest_addoption(parser):
    parser.addoption(
        "--any-case",
        action="store_true",
        help="run commands on a disk that ignores case, and type their paths in the wrong one",
    )


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers(config):
    """Two more than there are cores, since the quick suite often waits for the disk."""
    is_quick = config.getoption("markexpr") == "not slow"
    return (os.cpu_count() or 1) + 2 if is_quick else None


@pytest.fixture(autouse=True)
def _any_case_if_asked(request):
    if request.config.getoption("--any-case"):
        request.getfixturevalue("any_case")


@pytest.fixture
def any_case(monkeypatch, tmp_path):
    """Commands in this process find `tmp_path` on a disk that ignores case."""
    from tests.support import any_case

    any_case.install(monkeypatch, str(tmp_path.resolve()))


def installer_settings():
    """The settings by which pip reaches its index on this machine."""
    wanted = ("PIP_", "SSL_", "REQUESTS_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
    return {k: v for k, v in OUTER_ENVIRONMENT.items() if k.upper().startswith(wanted)}


@pytest.fixture
def installer_environment():
    return {**os.environ, **installer_settings()}


def pytest_collection_modifyitems(config, items):
    if os.name == "nt":
        config.hook.pytest_deselected(items=[each for each in items if is_posix_only(each.nodeid)])
        items[:] = [each for each in items if not is_posix_only(each.nodeid)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CCS_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"CCS_NO_SKIPS forbids this skip: {report.longrepr}"
    return report
