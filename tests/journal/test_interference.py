"""Other programs' writes at awkward moments, and repeated steps."""

import errno
import os

import pytest

from journal.engine import Stopped
from tests.journal.rig import BEFORE, LONG_AGO_NS, STAMP, Rig
from tests.support.simulated_disk import SimulatedDisk


@pytest.fixture
def rig():
    return Rig(SimulatedDisk(), os.sep + "h")


def test_a_repeated_append_adds_each_of_two_equal_lines(rig):
    rig.write("t", b"one\n")
    rig.killed_before("stamped", [rig.append("t", 4, b"x\nx\n")])
    rig.add("t", b"x\n")
    assert not rig.recover().kept
    assert rig.files() == {"t": b"one\nx\nx\n"}


def test_a_stamp_leaves_another_programs_unfinished_line(rig):
    rig.write("t", b"one\n")
    effects = [rig.append("t", 4, STAMP)]
    log = rig.run(effects, before={"stamped": lambda: rig.add("t", b"their half")})
    assert rig.files() == {"t": b"one\ntheir half\n" + STAMP}
    assert log.kept == []
    assert rig.stat("t").mtime_ns != LONG_AGO_NS


def test_files_go_back_even_where_overwriting_needs_space(rig):
    def full(step, path):
        if step in ("write", "create"):
            raise OSError(errno.ENOSPC, "No space left on device", path)

    effects = rig.every_effect()
    with pytest.raises(Stopped):
        rig.run(effects, before={"published": lambda: setattr(rig.disk, "before_step", full)})
    with pytest.raises(Stopped):
        rig.recover()
    assert rig.files() == BEFORE


def test_a_rollback_leaves_another_programs_equal_file(rig):
    rig.write("a", b"same")
    log = rig.run([rig.move("a", "b")], before={"published": lambda: rig.write("b", b"same")})
    assert (log.state, rig.files()) == ("rolled_back", {"a": b"same", "b": b"same"})
