from pathlib import Path

import pytest

PHASES = ["planned", "staged", "published", "committed", "retiring", "stamped", "completed"]


def test_list_is_newest_first(ccs, login):
    move, undo = ccs.applied(*login.move)["op_id"], ccs.applied("undo")["op_id"]
    found = ccs("journal", "list", "--json").json
    assert [(each["op_id"], each["op_type"], each["state"]) for each in found] == [
        (undo, "undo", "completed"),
        (move, "move", "completed"),
    ]
    assert "completed, undone" in ccs("journal", "list").out.splitlines()[2]


def test_show_has_each_phase_and_what_changed_in_each_row(ccs, login):
    op_id = ccs.applied(*login.move)["op_id"]
    trail = ccs("journal", "show", "--json").json
    assert (trail["op_id"], trail["op_type"], trail["state"]) == (op_id, "move", "completed")
    assert [(event["seq"], event["phase"]) for event in trail["events"]] == list(enumerate(PHASES))
    edits = {each["path"]: each["fields"] for each in trail["changes"] if each["action"] == "edit"}
    change = {"before": login.old, "after": login.new}
    assert edits == {str(row): {"cwd": change, "originCwd": change} for row in login.rows}
    ccs.applied("undo")
    assert "Command: ccs move login" in ccs("journal", "show", op_id[:6]).out


def test_the_graph_marks_the_path_taken(ccs, login):
    ccs.applied(*login.move)
    graph = ccs("journal", "show", "--graph").out
    assert graph.startswith("stateDiagram") and "aborting --> rolled_back" in graph
    marked = " ".join(line for line in graph.splitlines() if line.strip().startswith("class "))
    assert all(phase in marked for phase in PHASES) and "rolled_back" not in marked


def test_an_empty_journal(ccs):
    assert ccs("journal", "list", "--json").json == []
    assert ccs("journal", "verify").code == 0
    assert ccs("journal", "show").code == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda lines: [],
        lambda lines: lines[:2] + lines[3:],
        lambda lines: [*lines[:-1], lines[-1].replace(b"completed", b"rolled_back")],
    ],
    ids=["emptied", "line missing", "line edited"],
)
def test_verify_finds_damage(ccs, machine, login, damage):
    op_id = ccs.applied(*login.move)["op_id"]
    assert ccs("journal", "verify", "--json").json == {"ok": True, "checked": 1, "damaged": []}
    log = Path(machine.home, ".ccs-journal", "ops", op_id, "log.jsonl")
    log.write_bytes(b"".join(damage(log.read_bytes().splitlines(keepends=True))))
    result = ccs("journal", "verify")
    assert result.code == 1 and f"{op_id} is damaged" in result.out
    assert ccs("journal", "show").code == 1
    assert op_id in ccs.refused("undo")
