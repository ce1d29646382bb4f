import hashlib
import json
import os
from pathlib import Path

import pytest

from journal.engine import Unfinished, UnreadableLog
from journal.log import Damaged, Log
from journal.records import Edit, Group, Move, Reached
from protocols import PROTOCOLS
from tests.journal.rig import AFTER, BEFORE, digest

FORWARD = ["planned", "staged", "published", "committed", "retiring", "stamped", "completed"]


def lines_of(log):
    return Path(log.path).read_bytes().splitlines(keepends=True)


def entries_of(log):
    return [json.loads(line)["entry"] for line in lines_of(log)]


def chained(entries):
    """The format, written without the code under test."""
    checksum, lines = "", []
    for entry in entries:
        body = json.dumps(entry, separators=(",", ":"), ensure_ascii=False)
        checksum = hashlib.sha256((checksum + body).encode()).hexdigest()[:16]
        lines.append(f'{{"sum":"{checksum}","entry":{body}}}\n'.encode())
    return lines


def rewrite(log, lines):
    Path(log.path).write_bytes(b"".join(lines))


def reopen(rig, log):
    return Log.open(rig.disk, log.folder, PROTOCOLS)


def read_as(rig, log, data):
    """The log that these bytes read as, or None for damage."""
    with open(log.path, "r+b") as file:
        file.write(data)
        file.truncate()
    try:
        return reopen(rig, log)
    except Damaged:
        return None


@pytest.fixture
def log(rig):
    return rig.run([rig.edit("row", None, b"new")])


def test_records_are_numbered_and_chained(rig, log):
    assert lines_of(log) == chained(entries_of(log))
    assert [(entry.seq, entry.phase) for entry in reopen(rig, log).entries] == [*enumerate(FORWARD)]


def test_a_torn_tail_is_ignored_and_recovery_cuts_it_off(rig):
    log = rig.killed_before("committed", rig.every_effect())
    rewrite(log, [*lines_of(log), b'{"sum":"' + b"0" * 2000])
    assert reopen(rig, log).state == "published"
    assert rig.recover().state == "rolled_back"
    assert lines_of(log) == chained(entries_of(log))
    assert rig.files() == BEFORE


@pytest.mark.parametrize(
    ("harm", "why"),
    [
        (lambda lines: [], "no complete record"),
        (lambda lines: [lines[0][:-1]], "no complete record"),
        (lambda lines: lines[1:], "line 1"),
        (lambda lines: [*lines[:2], *lines[3:]], "line 3"),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], "line 2"),
        (lambda lines: [*lines, lines[-1]], "line 8"),
        (lambda lines: [*lines, b"\n"], "line 8"),
        (lambda lines: [*lines[:-1], lines[-1][:40] + b"\n"], "line 7"),
    ],
)
def test_damage_is_named_and_blocks_new_operations(rig, log, harm, why):
    rewrite(log, harm(lines_of(log)))
    damaged = lines_of(log)
    (found,) = rig.journal.unfinished()
    assert found.state == "damaged"
    assert why in found.why
    with pytest.raises(Unfinished, match=log.op_id):
        rig.run([rig.edit("other", None, b"x")])
    assert (rig.files(), lines_of(log)) == ({"row": b"new"}, damaged)


def test_abandoning_unblocks_and_touches_nothing(rig):
    log = rig.killed_before("committed", rig.every_effect())
    rewrite(log, [*lines_of(log), b"junk\n"])
    files, lines = rig.files(), lines_of(log)
    rig.journal.abandon(log.op_id)
    assert rig.run([rig.edit("other", None, b"x")]).state == "completed"
    assert (rig.files(), lines_of(log)) == (files | {"other": b"x"}, lines)
    assert {op.state for op in rig.journal.operations()} == {"abandoned", "completed"}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (lambda e: e[0]["record"].update(format=5, intent=7), "format 5, which needs a newer ccs"),
        (lambda e: e[0]["record"].update(version=9), "of version 9 needs a newer ccs"),
        (lambda e: e[0]["record"]["intent"].update(op_type="fly"), "'fly' .* needs a newer ccs"),
        (lambda e: e[0]["record"].update(op_id="0000000g"), "belongs to operation 0000000g"),
        (lambda e: e[2].update(seq=5), "line 3: it is out of order"),
        (lambda e: e[1].update(record=e[0]["record"]), "line 2: it is out of order"),
    ],
)
def test_sound_checksums_do_not_make_a_log_trusted(rig, log, change, why):
    entries = entries_of(log)
    change(entries)
    rewrite(log, chained(entries))
    with pytest.raises(Damaged, match=why):
        reopen(rig, log)


@pytest.mark.parametrize(
    ("next_up", "event"),
    [
        ("staged", "committed"),
        ("staged", "planned"),
        ("published", "staged"),
        ("committed", "rolled_back"),
        ("committed", "no such phase"),
        ("retiring", "aborting"),
        ("retiring", "completed"),
    ],
)
def test_an_illegal_event_can_be_neither_written_nor_replayed(rig, next_up, event):
    log = rig.killed_before(next_up, [rig.edit("row", None, b"new")])
    lines, entries = lines_of(log), entries_of(log)
    with pytest.raises(Damaged, match="cannot go through"):
        log.append(Reached(event))
    assert lines_of(log) == lines

    def forged(phase):
        last = {"seq": len(entries), "at": 1, "record": {"type": "reached", "phase": phase}}
        return chained([*entries, last])

    rewrite(log, forged(next_up))
    assert reopen(rig, log).state == next_up
    rewrite(log, forged(event))
    with pytest.raises(Damaged, match="cannot go through"):
        reopen(rig, log)


def test_lone_surrogates_survive_in_the_plan_and_in_later_records(rig):
    cut = "cut \ud83d, whole \U0001f600, raw byte \udcff"
    group = Group(cut, (rig.edit("row", None, b"new"),), about={cut: [cut]})
    log = rig.killed_before("staged", group, summary=cut)
    log.append(Reached("aborting", reason=cut))
    log = reopen(rig, log)
    assert (log.intent.summary, log.intent.groups, log.reason) == (cut, (group,), cut)


@pytest.mark.parametrize("parts", [["elsewhere"], ["files-2", "x"], ["files", "..", "x"]])
def test_a_path_outside_the_roots_is_held_in_a_plan(rig, tmp_path, parts):
    stray = os.path.join(tmp_path, *parts)
    groups = [
        Group("target", (Edit(stray, None, digest(b"x")),)),
        Group("source", (Move(rig.path("x"), stray, 0, 0),)),
        Group("folder", (), vacate=(stray,)),
    ]
    held = rig.journal.preflight(groups)
    assert [each.why.startswith(f"{stray} is outside") for each in held] == [True] * 3


def test_a_path_outside_the_roots_is_not_recovered(rig):
    log = rig.killed_before("completed", rig.every_effect())
    files, lines = rig.files(), lines_of(log)
    rig.journal.roots = [rig.path("a"), rig.path("b")]
    with pytest.raises(Damaged, match="is outside the folders"):
        rig.recover()
    assert (rig.files(), lines_of(log)) == (files, lines)
    rig.journal.roots = [rig.root]
    assert (rig.recover().state, rig.files()) == ("completed", AFTER)


def test_a_missing_log_beside_copies_is_damage(rig):
    log = rig.run(rig.every_effect())
    os.unlink(log.path)
    (found,) = rig.journal.unfinished()
    assert isinstance(found, UnreadableLog)


def test_every_cut_reads_as_its_whole_records(rig, log):
    data = b"".join(lines_of(log))
    for length in range(len(data) + 1):
        found = read_as(rig, log, data[:length])
        assert (found.entries if found else []) == log.entries[: data[:length].count(b"\n")]


@pytest.mark.parametrize(
    "state",
    ["retiring", *(pytest.param(s, marks=pytest.mark.slow) for s in ("stamped", "completed"))],
)
def test_no_flipped_bit_changes_the_decision_once_retiring(rig, log, state):
    count = FORWARD.index(state) + 1
    data = b"".join(lines_of(log)[:count])
    readable = []
    for bit in range(len(data) * 8):
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        if found := read_as(rig, log, flipped):
            readable.append(bit // 8)
            assert found.entries == log.entries[: count - 1]
            assert found.protocol.next_phase(found.replayed, interrupted=True) == state
    # Only a harmed last newline can pass for a torn tail.
    assert readable == [len(data) - 1] * 8
