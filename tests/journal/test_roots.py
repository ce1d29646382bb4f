"""Which paths outside the journal's own roots a plan or a log may name."""

import os

from journal.records import Edit, Group
from tests.journal.rig import STAMP, digest
from tests.journal.simulated import HOME

LIBRARY = os.path.join(HOME, "library")


def test_the_roots_that_a_plan_was_given_count_only_until_it_is_finished(sim):
    sim.contents[digest(b"new")] = b"new"
    effect = Edit(os.path.join(LIBRARY, "record"), None, digest(b"new"))
    log = sim.killed_before("completed", [effect], roots=(LIBRARY,))
    assert sim.journal.objection(log) is None
    assert "is outside" in sim.journal.objection(sim.recover())


def test_lines_may_not_come_from_a_file_outside_the_roots(sim):
    sim.write("text", b"")
    group = Group("import", (sim.append("text", 0, STAMP, source=os.path.join(LIBRARY, "text")),))
    assert sim.journal.preflight([group], [LIBRARY]) == []
    assert "is outside" in sim.journal.preflight([group])[0].why
