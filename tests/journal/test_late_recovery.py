"""Recovery on files that have changed since the crash, and on a disk that goes on failing."""

import errno
import os

import pytest

from journal.disk.private_names import NEW, private_name
from journal.engine import Stopped
from tests.journal.rig import LONG_AGO_NS, STAMP, Rig, kill
from tests.journal.simulated import (
    HOME,
    after_power_loss,
    failing,
    kept_names,
    killed,
    moments_of,
    on_both_disks,
    once_before,
    simulated_rig,
)
from tests.support.simulated_disk import SimulatedDisk

TURNS = b"first\nsecond\n"


def without_source(rig):
    return {name: data for name, data in rig.files().items() if name != "source"}


@on_both_disks
@pytest.mark.parametrize("next_up", ["published", "committed"])
def test_a_moved_file_whose_source_was_deleted_goes_back_there(able, next_up):
    rig = simulated_rig(able)
    rig.write("a/text", b"one\n")
    rig.write("row", b"at a")
    rig.killed_before(next_up, [rig.move("a/text", "b/text"), rig.edit("row", b"at a", b"at b")])
    rig.disk.unlink(rig.path("a/text"))
    rig.disk.remove_folder(rig.path("a"))
    assert kept_names(rig, rig.recover()) == ["a/text"]
    assert after_power_loss(rig.disk).files() == {"a/text": b"one\n", "row": b"at a"}
    assert rig.stat("a/text").mtime_ns > LONG_AGO_NS


def test_a_staged_copy_of_a_source_that_was_rewritten_is_kept_and_reported(sim):
    sim.write("a", b"all of it\n")
    log = sim.killed_before("published", [sim.move("a", "b")])
    sim.write("a", b"trimmed\n")
    staged = private_name("b", log.op_id, NEW)
    assert kept_names(sim, sim.recover()) == [staged]
    assert sim.files() == {"a": b"trimmed\n", staged: b"all of it\n"}


@on_both_disks
@pytest.mark.parametrize("earlier", [None, b"one\n"])
def test_a_copy_whose_source_was_deleted_stays_with_its_record_after_a_kill_at_any_step(
    able, earlier
):
    rig, data, moments = simulated_rig(able), b"one\ntwo\n", []
    rig.write("source", data)
    if earlier:
        rig.write("copy", earlier)
        rig.write("record", b"old")
    effects = [
        rig.copy("source", "copy", data, earlier),
        rig.edit("record", earlier and b"old", b"new"),
        rig.append("copy", len(data), STAMP),
    ]
    rig.disk.before_step = lambda step, path: moments.append(rig.disk.after_kill())
    rig.run(effects)
    states = set()
    for again in (Rig(disk, HOME) for disk in moments):
        for log in again.journal.unfinished():
            if log.finished_staging:
                states.add(log.state)
                again.disk.unlink(again.path("source"))
                assert kept_names(again, again.recover()) == ["copy"] * (not log.replayed.committed)
                assert again.files() == {"copy": data + STAMP, "record": b"new"}
    assert {"staged", "published", "committed"} <= states


@pytest.mark.parametrize("next_up", ["staged", "published"])
@pytest.mark.parametrize("kind", ["edit", "copy", "move"])
def test_an_equal_file_put_there_by_hand_stays_even_if_recovery_is_killed(sim, kind, next_up):
    sim.write("a", b"same")
    effect = {
        "edit": sim.edit("b", None, b"same"),
        "copy": sim.copy("a", "b", b"same"),
        "move": sim.move("a", "b"),
    }[kind]
    sim.killed_before(next_up, [effect])
    sim.write("b", b"same")
    moments = []
    sim.disk.before_step = lambda step, path: moments.append(sim.disk.after_kill())
    assert sim.recover().kept == []
    for again in (sim, *(Rig(disk, HOME) for disk in moments)):
        if again.journal.unfinished():
            again.recover()
        assert again.files() == {"a": b"same", "b": b"same"}


@pytest.mark.parametrize(
    ("now", "added"),
    [
        (b"one\nmine\n", b""),
        (b"one\nfirst\nmine\n", STAMP),
        (b"one\nfir\nmine\n", b""),
        (b"One\n", b""),
        (b"", b""),
    ],
    ids=["gone on", "gone on from ours", "gone on from a stub", "rewritten", "emptied"],
)
def test_no_turn_is_added_to_a_file_that_has_changed(sim, now, added):
    sim.write("text", b"one\n")
    sim.killed_before("stamped", [sim.add_turns("text", TURNS + STAMP)])
    sim.write("text", now)
    assert kept_names(sim, sim.recover()) == ["text"]
    assert without_source(sim) == {"text": now + added}


@pytest.mark.parametrize("now", [b"one\n" + STAMP, b"one\n\0\0\0", b"one\nfir\0\0\0"])
def test_bookkeeping_or_unwritten_space_is_not_a_conversation_going_on(sim, now):
    sim.write("text", b"one\n")
    sim.killed_before("stamped", [sim.add_turns("text", TURNS)])
    sim.write("text", now)
    assert sim.recover().kept == []
    assert without_source(sim) == {"text": now.removesuffix(b"\n") + b"\n" + TURNS}


def test_a_file_that_went_on_after_the_whole_append_is_left_alone(sim):
    sim.write("text", b"one\n")
    once_before(sim, "set_mtime", "text", kill)
    killed(sim, [sim.add_turns("text", TURNS)])
    sim.add("text", b"mine\n")
    assert sim.recover().kept == []
    assert without_source(sim) == {"text": b"one\n" + TURNS + b"mine\n"}


def test_a_turn_that_slips_in_before_ours_gets_the_last_word_once(sim):
    sim.write("text", b"one\n")
    effect, moments = sim.add_turns("text", TURNS), []

    def watch(step, path):
        if step == "write" and path == sim.path("text"):
            if not moments:
                sim.add("text", b"mine\nreply\n")
            moments.append(sim.disk.after_kill())

    sim.disk.before_step = watch
    sim.run([effect])
    assert without_source(sim) == {"text": b"one\nmine\nreply\n" + TURNS + b"mine\nreply\n"}
    for again in (Rig(disk, HOME) for disk in moments):
        again.recover()
        lines = again.files()["text"].splitlines()
        whole = [line for line in lines if line in (b"first", b"second", b"mine", b"reply")]
        assert whole[-2:] == [b"mine", b"reply"] and whole.count(b"mine") <= 2


class ForgetfulDisk(SimulatedDisk):
    """As Linux does, a failed sync marks the bytes as stored. Only a new write brings them back."""

    failing = None
    stranded = None

    def sync(self, paths):
        paths = list(paths)
        if self.failing in paths:
            self.stranded, self.failing = self.failing, None
            failing(errno.EIO)()
        super().sync(path for path in paths if path != self.stranded)

    def write_again(self, path, offset):
        self.stranded = None
        super().write_again(path, offset)


def test_lines_whose_sync_failed_are_written_again():
    rig = Rig(ForgetfulDisk(), HOME)
    rig.write("text", b"one\n")
    effect = rig.add_turns("text", TURNS)
    rig.disk.failing = rig.path("text")
    with pytest.raises(Stopped):
        rig.run([effect])
    assert rig.recover().kept == []
    assert without_source(after_power_loss(rig.disk)) == {"text": b"one\n" + TURNS}


@pytest.mark.parametrize("code", [errno.EACCES, errno.EROFS, errno.EIO, errno.ENOSPC])
@pytest.mark.parametrize("next_up", ["published", "committed", "retiring", "completed"])
@pytest.mark.parametrize("place", ["a", "b", "rows"])
def test_a_folder_that_refuses_for_good_blocks_no_later_change(sim, place, next_up, code):
    def refuse(step, path):
        if os.path.join(path, "").startswith(sim.path(place) + os.sep):
            failing(code)()

    effects = sim.every_effect()
    before = sim.files()
    sim.killed_before(next_up, effects)
    sim.disk.before_step = refuse
    log = sim.recover()
    assert log.finished and sim.run([sim.edit("other", None, b"new")]).state == "completed"
    kept = [*sim.files().values(), *sim.disk.files(log.folder).values()]
    assert all(any(each.startswith(data) for each in kept) for data in before.values())
    untidy = {name.partition("/")[0] for name in sim.files() if ".ccs-" in name}
    assert untidy <= {name.partition("/")[0] for name in kept_names(sim, log)}


def test_a_folder_that_is_missing_during_recovery_is_reported(sim):
    sim.write("source", b"one\n")
    sim.write("drive/other", b"")
    sim.killed_before("published", [sim.copy("source", "drive/new/copy", b"one\n")])
    sim.disk.rename(sim.path("drive"), sim.path("unplugged"))
    assert kept_names(sim, sim.recover()) == ["drive"]


@pytest.mark.parametrize("record", [False, True], ids=["alone", "with a record"])
def test_a_copy_that_is_rescued_from_unfinished_staging_outlasts_a_power_cut(sim, record):
    sim.write("source", TURNS)
    effects = [sim.edit("records/record", None, b"new")] * record
    effects.append(sim.copy("source", "copies/copy", TURNS))
    rescued = 0
    for *_, disk in moments_of(sim, lambda: sim.run(effects)):
        again = Rig(disk, HOME)
        if not any(not log.finished_staging for log in again.journal.unfinished()):
            continue
        again.disk.unlink(again.path("source"))
        for *_, later in moments_of(again, again.recover):
            left = after_power_loss(later).files()
            if "copies/copy" in left:
                rescued += 1
                assert left["copies/copy"] == TURNS
                assert (b"new" in left.values()) == record
    assert rescued
