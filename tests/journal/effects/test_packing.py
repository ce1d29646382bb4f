"""The effects `Pack` and `Discard`, on packs of one file that has grown line by line."""

import os
from functools import partial

import pytest

from journal import PackRecord, Piece, Slice, Tally, bundle_bytes, pack_bytes
from journal.disk.private_names import NEW, private_name
from journal.records import Discard, Pack, Part
from tests.journal.rig import kill
from tests.journal.simulated import kept_names, killed, once_before

TEXT = b"one\ntwo\nsix\n"
FIRST, SECOND, MERGED = (f"v1/{serial:06}-{'0' * 16}.tar.zst" for serial in (1, 2, 3))


def digest(size):
    tally = Tally()
    tally.add(TEXT[:size])
    return tally.digest if size else ""


def pack(rig, name, offset, size, passes=()):
    """The effect that packs this part of the file "source". A state is named after its size."""
    source, piece = (
        rig.path("source"),
        Piece("a.jsonl", size, digest(size), 0, offset, digest(offset)),
    )
    record = PackRecord(2, str(size), [piece], {}, str(offset) if offset else None, list(passes))
    slices = [Slice(piece, source, partial(rig.disk.open, source))]
    rig.contents[rig.path(name)] = partial(pack_bytes, record, slices, None)
    return Pack(rig.path(name), (Part(piece.path, source, size, piece.digest),))


def discard(rig, **how):
    return Discard(rig.path(SECOND), (rig.path(FIRST),), **how)


def packs_in(rig):
    return sorted(rig.files("v1/"))


@pytest.fixture
def two(sim):
    """The effects that make two packs, each in a group of its own."""
    sim.write("source", TEXT)
    return [pack(sim, FIRST, 0, 4)], [pack(sim, SECOND, 4, 8)]


@pytest.fixture
def merged(sim, two):
    sim.run(*two)
    sim.run([pack(sim, MERGED, 0, 8, passes=["4"])])
    return discard(sim, successor=sim.path(MERGED))


def test_a_pack_is_not_made_of_bytes_that_changed_since_the_plan(sim, two):
    sim.write("source", b"ten\n")
    assert sim.run(two[0]).state == "rolled_back"
    assert FIRST not in packs_in(sim)


@pytest.mark.parametrize("phase", ["published", "committed"])
def test_a_rollback_takes_back_packs_that_build_on_each_other(sim, two, phase):
    sim.killed_before(phase, *two)
    assert (sim.recover().kept, sim.files()) == ([], {"source": TEXT})


@pytest.mark.parametrize("phase", ["published", "committed"])
def test_a_pack_stays_with_the_only_copy_that_builds_on_it(sim, two, phase):
    sim.killed_before(phase, *two)
    sim.write("source", TEXT[:4])
    assert sorted(kept_names(sim, sim.recover())) == packs_in(sim) == [FIRST, SECOND]


def test_a_pack_stays_if_another_operation_has_staged_a_later_one(sim, two):
    sim.killed_before("committed", two[0])
    sim.write(private_name(SECOND, "0" * 8, NEW).replace(os.sep, "/"), b"half")
    assert kept_names(sim, sim.recover()) == [FIRST]


@pytest.mark.parametrize("swept", [False, True])
def test_a_torn_bundle_goes_only_while_its_sources_are_there(sim, two, swept):
    def torn():
        whole = b"".join(bundle_bytes([(FIRST, sim.contents[sim.path(FIRST)])]))
        yield whole[:600]
        kill()

    sim.contents[sim.path("all")] = torn
    killed(sim, [Pack(sim.path("all"), two[0][0].parts)])
    if swept:
        sim.disk.unlink(sim.path("source"))
    assert len(sim.recover().kept) == len(sim.files().keys() - {"source"}) == swept


def test_merged_packs_go(sim, merged):
    assert (sim.run([merged]).kept, packs_in(sim)) == ([], [MERGED])


def test_no_pack_goes_for_a_successor_with_an_earlier_name(sim, merged):
    sim.write(twin := MERGED.replace("3", "4"), sim.files()[MERGED])
    backwards = Discard(sim.path(twin), successor=sim.path(MERGED))
    assert sim.run([backwards]).state == "rolled_back"
    assert sim.run([Discard(sim.path(MERGED), successor=sim.path(twin))]).state == "completed"


@pytest.mark.parametrize("left", [None, -1], ids=["vanishes", "is cut"])
def test_packs_stay_if_their_successor_fails_before_recovery(sim, merged, left):
    sim.killed_before("completed", [merged])
    data = sim.files()[MERGED]
    sim.disk.unlink(sim.path(MERGED))
    if left:
        sim.write(MERGED, data[:left])
    assert kept_names(sim, sim.recover()) == [SECOND, FIRST]


def test_the_keeper_is_looked_at_again_for_each_pack(sim, two):
    sim.run(*two)
    once_before(sim, "unlink", SECOND, lambda: sim.write("source", b"another\n"))
    log = sim.run([discard(sim, keepers={"a.jsonl": sim.path("source")})])
    assert kept_names(sim, log) == packs_in(sim) == [FIRST]


@pytest.mark.parametrize("later", [MERGED, private_name(MERGED, "0" * 8, NEW)])
def test_packs_stay_for_a_later_one_that_arrives_before_recovery(sim, two, later):
    sim.run(*two)
    sim.killed_before("completed", [discard(sim, keepers={"a.jsonl": sim.path("source")})])
    sim.write(later.replace(os.sep, "/"), b"any")
    assert kept_names(sim, sim.recover()) == [SECOND, FIRST]
