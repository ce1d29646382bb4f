"""Files that format 1 wrote still open, with every field."""

import shutil
from pathlib import Path

import pytest

from ccs.library.store.records import MachineFile, Record
from ccs.stored import Seen, Settings
from journal import codec
from tests.ccs.library.share_support import FIRST, LOGIN, Computer, said
from tests.support.cli import CHECKOUT, fields_of

SAMPLES = CHECKOUT / "tests" / "samples" / "format-1" / "sharing"
KINDS = {
    "settings.json": Settings,
    "seen.json": Seen,
    "library/desk/machine.json": MachineFile,
    f"library/desk/{LOGIN}/record.json": Record,
}


@pytest.mark.parametrize("name", KINDS)
def test_a_sample_opens_whole(name):
    opened = codec.decode((SAMPLES / name).read_bytes(), KINDS[name])
    assert codec.decode(codec.encode(opened), dict).items() >= fields_of(SAMPLES / name).items()


def test_the_sample_library_is_imported(tmp_path):
    laptop = Computer(tmp_path, "laptop")
    shutil.copytree(SAMPLES / "library", laptop.library, dirs_exist_ok=True)
    shutil.copy(SAMPLES / "seen.json", Path(laptop.home, ".ccs-journal"))
    laptop.share("--days", 20000)
    assert said(laptop.login) == FIRST and fields_of(laptop.login_row)["title"] == "login"
