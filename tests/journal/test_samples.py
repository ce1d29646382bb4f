"""Files as released versions wrote them. They are never regenerated: a new format adds a folder."""

import json
from pathlib import Path

from journal import codec
from journal.disk.real import real_disk
from journal.engine import Journal
from journal.records import Append, Copy, Drop, Edit, Kept, LeftOut, Move
from protocols import PROTOCOLS

SAMPLES = Path(__file__).parents[1] / "samples" / "format-1"


def operations():
    journal = Journal(real_disk(), str(SAMPLES), PROTOCOLS, [])
    return {operation.op_id: operation for operation in journal.operations()}


def test_a_format_1_log_opens_whole():
    log = operations()["0a1b2c3d"]
    written = [json.loads(line)["entry"] for line in Path(log.path).read_bytes().splitlines()]
    assert json.loads(codec.encode(log.entries)) == written  # no field was dropped
    assert log.state == "completed"
    assert {type(e) for e in log.intent.groups[0].effects} == {Move, Copy, Edit, Append, Drop}
    assert log.intent.groups[0].label == "Cut emoji \ud83d"
    assert log.held == [LeftOut(1, "/example/rows/busy.json was changed by another program")]
    assert log.kept == [Kept("/example/old/spare.jsonl", "no other file holds all of it")]


def test_a_format_1_rollback_opens_with_its_reason():
    log = operations()["1b2c3d4e"]
    assert (log.state, log.reason) == ("rolled_back", "it was interrupted before its commit")


def test_a_format_1_abandoned_operation_blocks_nothing():
    operation = operations()["2c3d4e5f"]
    assert (operation.state, operation.finished) == ("abandoned", True)
