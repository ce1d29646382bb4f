"""No flipped bit and no cut makes a pack give other bytes or another record."""

import io
import random
from functools import partial

import pytest

from ccs.library import keys
from journal import (
    BadPack,
    PackedDisk,
    PackRecord,
    Piece,
    Slice,
    digest_of,
    new_pack_name as pack_name,
    pack_bytes,
)
from tests.ccs.library.packs.forging import flipped
from tests.support.simulated_disk import SimulatedDisk

DATA = random.Random(0).randbytes(50).hex().encode()
PIECE = Piece("talk.jsonl", len(DATA), digest_of([DATA]), 1)
RECORD = PackRecord(2, "first", [PIECE], {"title": "Fix the login redirect"})


def is_refused(data, secret):
    plain, path = SimulatedDisk(), "/" + pack_name(1, sealed=secret is not None)
    plain.create(path, [data], 0o600)
    packs = PackedDisk(plain, lambda _: [secret]).packs("/")
    assert packs.records.get(path, RECORD) == RECORD
    try:
        assert packs.open(PIECE.path, PIECE.size, PIECE.digest).read() == DATA
    except BadPack:
        return True
    return False


def test_no_cut_of_an_encrypted_pack_is_blamed_on_the_key():
    secret, path = keys.new_secret(), "/" + pack_name(1, sealed=True)
    whole = b"".join(pack_bytes(RECORD, [Slice(PIECE, "", partial(io.BytesIO, DATA))], secret))
    for size in range(len(whole)):
        disk = SimulatedDisk()
        disk.create(path, [whole[:size]], 0o600)
        assert "cut short" in PackedDisk(disk, lambda _: [secret]).packs("/").bad[path].strerror


@pytest.mark.parametrize("encrypted", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_every_bit_and_every_cut(encrypted):
    secret = keys.new_secret() if encrypted else None
    whole = b"".join(pack_bytes(RECORD, [Slice(PIECE, "", partial(io.BytesIO, DATA))], secret))
    assert not is_refused(whole, secret)
    assert all(is_refused(whole[:size], secret) for size in range(len(whole)))
    places = [(at, bit) for at in range(len(whole)) for bit in range(8)]
    harmless = [each for each in places if not is_refused(flipped(whole, *each), secret)]
    # zstd has bits that do not change what comes out, such as those of the window's size.
    assert len(harmless) <= (0 if encrypted else len(places) // 20)
