"""What each kind of operation may do, and the machine that it goes through."""

import pytest

from journal.records import Append, Copy, Discard, Drop, Edit, Move, Pack
from protocols import PROTOCOLS, phases
from protocols.declaring import adds, creates, declare, remembering

EFFECTS = {
    "move": Move("b", "a", 0, 0),
    "copy": Copy("b", "a", 0, "digest", 0),
    "append": Append("a", 0, "digest"),
    "drop": Drop("a", "keeper"),
    "create": Edit("a", None, "after"),
    "replace": Edit("a", "before", "after"),
    "remove": Edit("a", "before", None),
    "pack": Pack("a", ()),
    "discard": Discard("a", keepers={"name": "keeper"}),
    "discard-merged": Discard("a", successor="b"),
}
ALLOWED = {
    "move": "move copy append drop replace",
    "sync new-row": "create",
    "repoint tidy": "replace",
    "retitle": "append replace",
    "update hook": "create replace",
    "mirror": "create replace remove",
    "restore": "copy append create replace",
    "share": "copy append create replace pack",
    "backup": "create replace pack",
    "merge": "pack discard-merged",
    "library-move": "copy create replace",
    "prune exclude": "drop remove discard discard-merged",
    "repair undo": " ".join(EFFECTS),
}


@pytest.mark.parametrize("name", PROTOCOLS)
def test_an_operation_admits_only_its_own_effects(name):
    (allowed,) = [effects for names, effects in ALLOWED.items() if name in names.split()]
    admitted = [kind for kind, effect in EFFECTS.items() if PROTOCOLS[name].admits(effect)]
    assert admitted == allowed.split()


def test_a_machine_cannot_admit_what_none_of_its_phases_performs():
    with pytest.raises(ValueError, match="no phase that performs them"):
        declare("example", adds)
    assert declare("example", adds, stamped=phases.append).admits(EFFECTS["append"])


# A line is never changed or taken out: logs of that version exist. A new machine adds one.
RELEASED = {
    (1, "move undo repair share restore"): "stamped",
    (1, "sync update repoint new-row retitle mirror tidy hook prune exclude library-move"): "",
    (1, "backup merge"): "remembered",
    (2, "repair share restore"): "stamped remembered",
    (2, "prune exclude library-move"): "remembered",
    (2, "retitle"): "stamped",
}


def test_every_released_machine_stays_as_it_was():
    before, after = "planned staged published committed retiring", "completed aborting rolled_back"
    expected = {
        (name, version): tuple(f"{before} {own} {after}".split())
        for (version, names), own in RELEASED.items()
        for name in names.split()
    }
    machines = [each for protocol in PROTOCOLS.values() for each in protocol.versions.values()]
    assert {(each.name, each.version): each.phases for each in machines} == expected


def test_remembering_adds_a_last_phase_under_the_next_version_and_keeps_the_earlier_one():
    first = declare("example", adds, stamped=phases.append)
    second = remembering(first)
    assert second.versions == {1: first, 2: second}
    assert second.phases[4:8] == ("retiring", "stamped", "remembered", "completed")
    assert second.work == {**first.work, "remembered": phases.remember}


def test_a_machine_that_admits_no_append_needs_no_phase_of_its_own():
    assert declare("example", creates).phases[4:6] == ("retiring", "completed")


def test_a_declared_machine_has_the_shared_phases_and_its_own():
    protocol = declare("example", creates, stamped=phases.append)
    assert (protocol.name, protocol.admits) == ("example", creates)
    assert protocol.work["stamped"] is phases.append
    assert [line.strip() for line in protocol.mermaid().splitlines()] == [
        "stateDiagram-v2",
        "[*] --> planned",
        "planned --> staged: advance",
        "staged --> published: advance",
        "published --> committed: advance",
        "committed --> retiring: advance",
        "retiring --> stamped: advance",
        "stamped --> completed: advance",
        "planned --> aborting: abort",
        "staged --> aborting: abort",
        "published --> aborting: abort",
        "aborting --> rolled_back: abort",
    ]


def test_a_diagram_marks_the_phases_that_were_visited():
    *_, style, marked = PROTOCOLS["sync"].mermaid(["planned", "staged"]).splitlines()
    assert style.split()[:2] == ["classDef", "visited"]
    assert marked.split() == ["class", "planned,staged", "visited"]
