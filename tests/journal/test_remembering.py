"""When the engine hands an operation's change of settings to its caller."""

import pytest

from tests.journal.simulated import refuse

with_and_without = pytest.mark.parametrize("settings", [{"a": 1}, {}], ids=["a change", "none"])


@pytest.fixture
def calls(sim):
    """The state of the log at each call."""
    states = []
    sim.journal.remember = lambda log: states.append(log.state)
    return states


@with_and_without
def test_a_change_is_handed_over_after_the_commit_even_with_no_files(sim, calls, settings):
    assert sim.run(kind="repair", settings=settings).state == "completed"
    assert calls == (["stamped"] if settings else [])


def test_a_rollback_that_leaves_nothing_behind_hands_over_nothing(sim, calls):
    log = sim.run([sim.edit("row", None, b"new")], guard=refuse, kind="repair", settings={"a": 1})
    assert (log.state, calls) == ("rolled_back", [])


@with_and_without
@pytest.mark.parametrize(
    "others", [[], ["row"]], ids=["by the rollback", "by a group held earlier"]
)
def test_a_rollback_hands_the_change_over_if_a_file_was_kept(sim, calls, others, settings):
    sim.write("a", b"all of it\n")
    log = sim.run(
        [sim.move("a", "b")],
        *([sim.edit(name, None, b"new")] for name in others),
        before={"published": lambda: sim.write("a", b"trimmed\n")},
        guard=refuse,
        kind="repair",
        settings=settings,
    )
    assert log.state == "rolled_back" and log.kept
    assert calls == (["aborting"] if settings else [])
