"""What cannot work is held before anything changes."""

import errno

import pytest

from journal.disk.private_names import NEW, OLD, private_name
from journal.records import Drop, Group
from tests.journal.simulated import failing, simulated_rig


@pytest.fixture
def sim():
    rig = simulated_rig()
    for name in "a/text", "b/text", "keeper":
        rig.write(name, b"one\n")
    return rig


def objection(rig, effect):
    before = rig.disk.tree()
    held = rig.journal.preflight([Group("files", (effect,))])
    assert rig.disk.tree() == before
    return "".join(each.why for each in held)


EFFECTS = {
    "move out": lambda rig: rig.move("a/text", "b/new"),
    "move in": lambda rig: rig.move("b/text", "a/new"),
    "copy": lambda rig: rig.copy("keeper", "a/new", b"one\n"),
    "edit": lambda rig: rig.edit("a/text", b"one\n", b"two\n"),
    "append": lambda rig: rig.append("a/text", 4, b"two\n"),
    "drop": lambda rig: rig.drop("a/text", "keeper"),
}


@pytest.mark.parametrize("kind", EFFECTS)
def test_a_folder_that_cannot_be_written(sim, kind):
    effect = EFFECTS[kind](sim)
    assert objection(sim, effect) == ""
    sim.disk.can_write = lambda path: path != sim.path("a")
    assert objection(sim, effect) == f"{sim.path('a')} is not writable"


@pytest.mark.parametrize("kind", ["move out", "edit", "drop"])
@pytest.mark.parametrize("change", ["grown", "rewritten"])
def test_a_file_that_changed_since_the_plan(sim, kind, change):
    effect = EFFECTS[kind](sim)
    sim.write("a/text", b"one\nmore\n" if change == "grown" else b"two\n")
    if change == "rewritten":
        sim.disk.set_mtime(sim.path("a/text"), 1)
    assert sim.path("a/text") in objection(sim, effect)


@pytest.mark.parametrize("kind", ["move out", "edit", "drop"])
def test_a_file_that_is_gone(sim, kind):
    effect = EFFECTS[kind](sim)
    sim.disk.unlink(sim.path("a/text"))
    assert sim.path("a/text") in objection(sim, effect)


def test_a_target_that_exists(sim):
    assert objection(sim, sim.move("a/text", "b/text")).endswith("already exists")


def test_a_source_that_cannot_be_read(sim):
    sim.disk.open = failing(errno.EACCES)
    assert "denied" in objection(sim, sim.move("a/text", "b/new"))


def test_a_transcript_that_is_read_only(sim):
    sim.write("a/text", b"one\n", 0o444)
    assert objection(sim, sim.append("a/text", 4, b"two\n")).endswith("is read-only")


@pytest.mark.parametrize(("over", "held"), [(0, False), (1, True)])
def test_a_name_too_long_for_its_private_names(sim, over, held):
    look = sim.disk.stat
    limit = len(private_name(sim.path("name"), "0123abcd", NEW))
    sim.disk.stat = lambda path: (failing(errno.ENAMETOOLONG) if len(path) > limit else look)(path)
    assert bool(objection(sim, sim.edit("name" + "x" * over, None, b"new"))) == held


@pytest.mark.parametrize(
    ("role", "data", "goes"),
    [(NEW, b"", True), (NEW, b"half", False), (OLD, b"", False), (None, b"", False)],
)
def test_only_a_blank_staging_file_is_dropped_without_a_keeper(sim, role, data, goes):
    name = private_name("row", "0123abcd", role) if role else "row"
    sim.write(name, data)
    drop = Drop(sim.path(name), None)
    assert bool(objection(sim, drop)) != goes
    sim.run([drop])
    assert (name not in sim.files()) == goes
