"""The recipe in the docs gets a transcript back with stock age, zstd, tar and cat."""

import os
import re
import select
import shutil
import subprocess

import pytest

from tests.ccs.library.packs.pack_support import PASSPHRASE, give_the_sample_key
from tests.ccs.library.share_support import LOGIN, Computer
from tests.support.cli import CHECKOUT

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ("age", "zstd", "tar"))), reason="it needs age, zstd and tar"
)


def recipe():
    text = (CHECKOUT / "docs" / "library-format.md").read_text()
    return re.search(r"## Without ccs\n.*?```sh\n(.*?)```", text, re.DOTALL)[1]


def by_the_recipe(library, folder):
    """Runs it at a terminal of its own, since that is where age asks for a passphrase."""
    import fcntl
    import termios

    [version], key = library.glob(f"desk/{LOGIN}/v*"), next(library.glob("key-*.age"), "")
    variables = os.environ | {"ID": LOGIN, "VERSION": str(version), "KEY": str(key)}
    folder.mkdir()
    ours, theirs = os.openpty()
    with subprocess.Popen(
        ["sh", "-ec", recipe()],
        cwd=folder,
        env=variables,
        stdin=theirs,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as shell:
        try:
            if key:
                assert select.select([ours], [], [], 60)[0] and b"passphrase" in os.read(ours, 999)
                os.write(ours, f"{PASSPHRASE}\n".encode())
            assert (shell.communicate(timeout=60)[1], shell.returncode) == (b"", 0)
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)
    assert sorted(os.listdir(folder)) == [f"{LOGIN}.jsonl", "pieces"]
    return (folder / f"{LOGIN}.jsonl").read_bytes()


def make_old(*paths):
    for path in paths:
        os.utime(path, (long_ago := path.stat().st_mtime - 8 * 86400, long_ago))


@pytest.mark.parametrize("encrypted", [False, True])
def test_from_a_library_before_and_after_a_merge(tmp_path, encrypted):
    desk = Computer(tmp_path, "desk")
    if encrypted:
        give_the_sample_key(desk)
    desk.begin()
    desk.write(str(desk.login.parent / LOGIN / "subagents" / "agent-1.jsonl"), b"{}\n")
    for turn in range(9):
        desk.say(f"Turn {turn}")
        desk.ccs.applied("backup")
    assert len(desk.packs()) == 9
    assert by_the_recipe(desk.library, tmp_path / "small") == desk.login.read_bytes()

    make_old(desk.login, desk.login.parent / LOGIN / "subagents" / "agent-1.jsonl")
    desk.ccs.applied("backup")
    merged = desk.packs()[-1]
    desk.say("After the merge")
    desk.ccs.applied("backup")
    assert len(desk.packs()) == 12
    assert by_the_recipe(desk.library, tmp_path / "both") == desk.login.read_bytes()

    make_old(merged)
    desk.ccs("backup", "--apply")
    assert len(desk.packs()) == 2
    assert by_the_recipe(desk.library, tmp_path / "merged") == desk.login.read_bytes()


@pytest.mark.parametrize("options", [[], pytest.param(["--encrypt"], marks=pytest.mark.slow)])
def test_from_a_single_file(tmp_path, monkeypatch, options):
    desk, file = Computer(tmp_path, "desk"), tmp_path / "ccs.backup"
    desk.begin()
    monkeypatch.setenv("CCS_PASSPHRASE", PASSPHRASE)
    desk.ccs.applied("backup", "--file", file, *options)
    (unpacked := tmp_path / "unpacked").mkdir()
    subprocess.run(["tar", "-xf", file], cwd=unpacked, check=True)
    assert by_the_recipe(unpacked, tmp_path / "out") == desk.login.read_bytes()
