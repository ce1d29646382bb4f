"""The real planners and engine on the simulated disk, crashed at every step."""

import pytest
from hypothesis import settings
from hypothesis.stateful import run_state_machine_as_test

from ccs.demo.made_up import made_up_id
from journal.effects import pack_evidence, removal
from protocols import PROTOCOLS
from tests.crash import packs, world
from tests.crash.actors import LosesPack
from tests.crash.explorer import Depth, tally
from tests.crash.machine import SEARCH, Crashes
from tests.crash.scripts import (
    HAZARDS,
    MORE_OPERATIONS,
    ONLY_THE_END,
    OPERATIONS,
    PACK_HAZARDS,
    RERUNS,
    SPLIT,
    play,
)
from tests.crash.threads import resume
from tests.support.simulated_disk import SimulatedDisk

KILLS = Depth(power_cuts=0)
# The quick suite kills on one kind of disk. The slow one also cuts the power, on both kinds.
each_depth = pytest.mark.parametrize(
    ("depth", "capable"),
    [
        pytest.param(KILLS, True, id="kills"),
        pytest.param(
            Depth(second_crashes=0.005), True, id="links and swaps", marks=pytest.mark.slow
        ),
        pytest.param(Depth(), False, id="neither", marks=pytest.mark.slow),
    ],
)


@pytest.mark.parametrize("examples", [10, pytest.param(50, marks=pytest.mark.slow)])
def test_random_histories_keep_every_promise(examples):
    class Sampled(Crashes):
        depth = Depth(steps=0.2, power_cuts=0.3, second_crashes=0.02)

    before = tally["with an actor"]
    run_state_machine_as_test(
        Sampled, settings=settings(SEARCH, max_examples=examples, stateful_step_count=6)
    )
    assert tally["with an actor"] - before > 10 * examples


def test_every_declared_machine_has_a_script():
    assert {name.split()[0] for name in OPERATIONS} == set(PROTOCOLS)


@pytest.mark.parametrize("name", OPERATIONS)
@each_depth
def test_an_operation_is_crashed_at_every_step(name, depth, capable):
    outcome = play(OPERATIONS[name], depth, capable).outcome
    assert (outcome.op_type, outcome.result) == (name.split()[0], "completed")


@pytest.mark.parametrize("name", HAZARDS)
@each_depth
def test_the_only_copy_stays_within_reach(name, depth, capable):
    outcome = play(HAZARDS[name], depth, capable).outcome
    assert outcome, "the last step was refused, so nothing was tried"


# `python -m tests.crash.deep --scripts` leaves out none of the steps that these three sample.
@pytest.mark.parametrize("name", MORE_OPERATIONS)
@pytest.mark.parametrize(
    "depth",
    [KILLS, pytest.param(Depth(steps=0.3), marks=pytest.mark.slow)],
    ids=["kills", "power cuts"],
)
def test_an_operation_on_packs_is_crashed(name, depth):
    outcome = play(MORE_OPERATIONS[name], depth, True).outcome
    assert (outcome.op_type, outcome.result) == (name.split()[0], "completed")


@pytest.mark.slow
@pytest.mark.parametrize("name", PACK_HAZARDS)
def test_the_only_copy_in_a_pack_stays_within_reach(name):
    outcome = play(PACK_HAZARDS[name], Depth(power_cuts=0.05), True).outcome
    assert outcome.op_id, "the last step did nothing"


@pytest.mark.slow
@pytest.mark.parametrize("name", RERUNS)
def test_the_next_run_finishes_what_a_crashed_one_began(name):
    before = tally["histories"]
    play(RERUNS[name], Depth(steps=0.15, power_cuts=0.3), True)
    assert tally["histories"] > before + len(RERUNS[name]) + 3


def test_a_rollback_takes_away_its_copy_of_a_damaged_pack():
    spoils = ("someone_acts", LosesPack("one", damaged=True))
    before = tally["histories"]
    play([("back_up",), spoils, ("encrypt",)], Depth(steps=0.2, power_cuts=0), True)
    assert tally["histories"] > before + 3


def test_a_swept_sessions_pack_is_named_if_whole_and_kept_if_torn():
    """That one repair then brings it within reach is checked after every recovery."""
    crashes = play(PACK_HAZARDS["the source of a long pack is swept"], KILLS, True)
    ends = {
        (world.is_private(path), packs.opened(data).whole)
        for disk in crashes.recovered
        for path, data in disk.files().items()
        if packs.is_pack(path)
    }
    assert ends == {(False, True), (True, False)}


@pytest.mark.parametrize(
    ("name", "power_cuts"),
    [
        ("a synced row is copied in by hand", 0),
        pytest.param("the source of a publish is swept", 0, marks=pytest.mark.slow),
        pytest.param("the source of a lone file is swept", 1, marks=pytest.mark.slow),
    ],
)
def test_the_recovery_is_crashed_too(name, power_cuts):
    before = tally["with a second crash"]
    play(HAZARDS[name], Depth(power_cuts=power_cuts, second_crashes=0.5), True)
    assert tally["with a second crash"] > before


@each_depth
def test_repair_joins_a_session_that_a_move_split(depth, capable):
    crashes = play([SPLIT], ONLY_THE_END, capable)
    halves = world.transcripts_of(crashes.disk, made_up_id("one"))
    turns = {turn for half in halves for turn in resume(crashes.disk.read(half)).messages}
    assert len(halves) == 2

    crashes.depth = depth
    crashes.repair(None)

    (joined,) = world.transcripts_of(crashes.disk, made_up_id("one"))
    assert set(resume(crashes.disk.read(joined)).thread) == turns


class OnlyLossesCount(Crashes):
    """A sabotaged engine also leaves a mess, which must not be mistaken for finding the loss."""

    def on_failure(self, failure):
        if failure.kind.startswith("bytes lost"):
            super().on_failure(failure)


def test_it_finds_the_loss_without_the_guarded_removal(monkeypatch):
    monkeypatch.setattr(removal, "may_unlink", lambda disk, removal: True)
    with pytest.raises(AssertionError, match="bytes lost"):
        play(OPERATIONS["move of an open session"], KILLS, True, OnlyLossesCount)


@pytest.mark.parametrize(
    "name",
    [
        "the merged pack vanishes before a discard is recovered",
        "the keeper is damaged before a prune is recovered",
    ],
)
def test_it_finds_the_loss_if_a_discard_trusts_its_plan(name, monkeypatch):
    monkeypatch.setattr(pack_evidence.PackEvidence, "is_kept", lambda self, pack: True)
    with pytest.raises(AssertionError, match="bytes lost"):
        play(PACK_HAZARDS[name], KILLS, True, OnlyLossesCount)


def test_it_finds_the_loss_without_folder_syncs(monkeypatch):
    sync = SimulatedDisk.sync

    def forgetful(disk, paths):
        if disk.before_step is not None:  # only within an operation
            paths = [p for p in paths if not (p.startswith(world.PROJECTS) and disk.is_folder(p))]
        sync(disk, paths)

    monkeypatch.setattr(SimulatedDisk, "sync", forgetful)
    with pytest.raises(AssertionError, match="bytes lost"):
        play(OPERATIONS["move"], Depth(), True, OnlyLossesCount)
