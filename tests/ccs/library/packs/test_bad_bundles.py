"""A bad entry in the file of `backup --file` gets one line, and the rest is restored."""

import tarfile

import pytest

from journal.packs import tar
from tests.ccs.library.packs.capped import run_capped
from tests.ccs.library.packs.forging import OpenPack, entries_of, entry, flipped, header, zeros
from tests.ccs.library.packs.pack_support import CART, said_in, the_line
from tests.ccs.library.share_support import FIRST, LOGIN, pair
from tests.support.cli import snapshot


@pytest.fixture
def parts(tmp_path):
    """A new machine, the file, and the name and bytes of its packs of "login" and of "cart"."""
    desk, laptop = pair(tmp_path)
    desk.begin()
    desk.begin("cart")
    desk.ccs.applied("backup", "--file", file := tmp_path.resolve() / "ccs.backup")
    packs = sorted(entries_of(file.read_bytes()).items(), key=lambda each: LOGIN not in each[0])
    return laptop, file, *packs


def restore(laptop, file):
    return run_capped((laptop, "restore", "--all", "--from", file, "--apply"))[0]


OUTSIDE, LINK = "leads outside", "is a link"
STRANGERS = {
    "..": (entry("../outside", b"forged"), OUTSIDE),
    ".. inside": (entry(f"desk/{LOGIN}/../../../outside", b"forged"), OUTSIDE),
    "absolute": (entry("/outside", b"forged"), OUTSIDE),
    "a drive": (entry("C:/outside", b"forged"), OUTSIDE),
    "backslashes": (entry(r"desk\..\..\outside", b"forged"), OUTSIDE),
    "a link": (header("desk", 0, tarfile.SYMTYPE, "../outside"), LINK),
    "a hard link": (header("outside", 0, tarfile.LNKTYPE, "../ccs.backup"), LINK),
    "an endless extended header": (header("outside", 8**11 - 1, tarfile.XHDTYPE), LINK),
    "a block of zeros": (bytes(tar.BLOCK), "damaged"),
}


@pytest.mark.parametrize(
    ("stranger", "words"),
    [
        pytest.param(*case, id=name, marks=[] if name in ("..", "a link") else pytest.mark.slow)
        for name, case in STRANGERS.items()
    ],
)
def test_a_strange_entry(tmp_path, parts, stranger, words):
    laptop, file, login, cart = parts
    file.write_bytes(entry(*login) + stranger + entry(*cart) + tar.END)
    assert words in the_line(restore(laptop, file), f"{file}:")
    assert (said_in(laptop, "login"), said_in(laptop, "cart")) == (FIRST, CART)
    assert not list(tmp_path.rglob("outside"))


DAMAGE = {
    "a bit of a header": (lambda login, cart: flipped(login, 20) + cart + tar.END, "damaged"),
    "a bit of a pack": (lambda login, cart: flipped(login, 600) + cart + tar.END, "damaged"),
    "cut in a pack": (lambda login, cart: cart + login[:700], "cut short"),
    "cut in a header": (lambda login, cart: cart + login[:100], "cut short"),
    "cut between packs": (lambda login, cart: cart, "cut short"),
}


@pytest.mark.parametrize(("damage", "words"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file(parts, damage, words):
    laptop, file, login, cart = parts
    file.write_bytes(damage(entry(*login), entry(*cart)))
    result = laptop.ccs("restore", "--all", "--from", file, "--apply")
    assert words in the_line(result, f"  {file}")
    assert (said_in(laptop, "login"), said_in(laptop, "cart")) == ([], CART)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (lambda pack: pack.save(zeros(256)), "expands past"),
        (lambda pack: pack.add_file(f"{LOGIN}/../../../outside"), "names a file outside"),
    ],
    ids=["too long", "a path with .."],
)
def test_a_forged_pack_in_it(tmp_path, parts, forge, words):
    laptop, file, (name, data), cart = parts
    (pack := tmp_path / "pack").write_bytes(data)
    forge(OpenPack(pack))
    file.write_bytes(entry(name, pack.read_bytes()) + entry(*cart) + tar.END)
    assert words in the_line(restore(laptop, file), name)
    assert (said_in(laptop, "login"), said_in(laptop, "cart")) == ([], CART)


@pytest.mark.parametrize("data", [b"", bytes(5000), b"A letter.\n" * 500], ids=len)
def test_another_kind_of_file_is_refused(parts, data):
    laptop, file, *_ = parts
    file.write_bytes(data)
    before = snapshot(laptop.home)
    result = laptop.ccs("restore", "--all", "--from", file, "--apply")
    assert result.code == 1 and "backup" in the_line(result, file).replace(str(file), "")
    assert snapshot(laptop.home) == before
