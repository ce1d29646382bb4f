"""A library with a few packs in it, and ways to read what commands say of it."""

import random
import shutil
from pathlib import Path

from ccs.claude.desktop.sidebars import UUID
from ccs.core.workspace import Workspace
from ccs.library import keys
from tests.ccs.library.share_support import FIRST, Computer, encrypt, said
from tests.support.cli import CHECKOUT

SAMPLES = CHECKOUT / "tests" / "samples" / "library-2"
PASSPHRASE = "correct horse"
# Text that does not compress, so that the end of each pack is its data.
TURNS = [random.Random(seed).randbytes(1000).hex() for seed in range(2)]
ALL = [*FIRST, *TURNS]
CART = ["Tell me about cart", "Here is cart."]


def backed_up(root, encrypted):
    """The desk has "login" in three packs, and "cart" in one. The others have nothing."""
    desk, *others = (Computer(root, name) for name in ("desk", "laptop", "tablet"))
    if encrypted:
        encrypt(desk, *others)
    desk.begin()
    desk.begin("cart")
    desk.ccs.applied("backup")
    for turn in TURNS:
        desk.say(turn)
        desk.ccs.applied("backup")
    return desk, *others


def give_the_sample_key(computer):
    """Its file is real, and quick to unwrap."""
    [file] = (SAMPLES / "encrypted").glob("key-*.age")
    path = Path(shutil.copy(file, computer.library))
    assert keys.unlock(Workspace(computer.home), PASSPHRASE) is None
    return path


def said_in(computer, name):
    path = Path(computer.transcript_path(name, computer.shop))
    return said(path) if path.exists() else []


def the_line(result, about):
    """The only line that names this path, in the output of a command that did not succeed."""
    assert result.code != 0, result
    text, path = (
        UUID.sub(lambda m: m[0][:8], each) for each in (result.out + result.err, str(about))
    )
    lines = [line for line in text.splitlines() if path in line]
    assert len(lines) == 1, text
    return lines[0]
