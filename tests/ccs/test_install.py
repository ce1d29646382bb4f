"""The installed package must work alone, with no checkout to import from."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A copy of the working tree, so that edits not yet committed are tested too."""
    copy = tmp_path / "source"
    shutil.copytree(CHECKOUT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    shutil.copy(CHECKOUT / ".gitignore", copy)
    return copy


def built_wheel(source, environment):
    wheels = source.parent / "wheels"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", wheels, source, env=environment)
    (wheel,) = wheels.glob("*.whl")
    return wheel


def git_url(source, environment):
    git = ["git", "-C", source, "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--message=Snapshot"]):
        run(*git, *step, env=environment)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("requirement", [built_wheel, git_url])
def test_the_demo_runs_once_installed(requirement, source, tmp_path, installer_environment):
    prefix = tmp_path / "environment"
    venv.create(prefix, with_pip=True)
    scripts = prefix / ("Scripts" if sys.platform == "win32" else "bin")
    wanted = requirement(source, installer_environment)
    run(scripts / "python", "-m", "pip", "install", wanted, env=installer_environment)
    source.rename(tmp_path / "out-of-reach")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()

    for name in ("ccs", "claude-code-sessions"):
        assert "site-packages" in run(scripts / name, "--version", cwd=elsewhere)
    demo = tmp_path / "demo"
    output = run(scripts / "ccs", "demo", demo, cwd=elsewhere)

    assert "--home" in output and output.count("(killed)") == 2
    assert list(demo.rglob("log.jsonl")), "the demo ran no operation"
