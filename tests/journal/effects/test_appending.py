"""What an append adds, and leaves out, when another program writes to the same file."""

import pytest

from journal.records import Drop
from tests.journal.rig import LONG_AGO_NS, STAMP
from tests.journal.simulated import kept_names

TURNS = b"first\nsecond\n"
MINE = b"mine\nreply\n"


def recover_on(rig, effect, now):
    """The file has become `now` between the commit and the append. Returns what it ends as."""
    rig.killed_before("stamped", [effect])
    rig.write("text", now)
    log = rig.recover()
    return rig.files()["text"], kept_names(rig, log)


@pytest.mark.parametrize(("before", "separator"), [(b"", b""), (b"{", b"\n")])
def test_turns_start_a_line_even_in_the_shortest_files(sim, before, separator):
    sim.write("text", before)
    assert sim.run([sim.add_turns("text", TURNS)]).kept == []
    assert sim.files()["text"] == before + separator + TURNS


def test_a_rewrite_of_the_same_size_before_the_commit_rolls_back(sim):
    sim.write("text", b"one\n")
    effect = sim.add_turns("text", TURNS)
    log = sim.run([effect], before={"published": lambda: sim.write("text", b"One\n")})
    assert (log.state, sim.files()["text"]) == ("rolled_back", b"One\n")


def test_a_file_that_went_on_without_our_turns_is_not_written_to(sim):
    sim.write("text", b"one\n")
    now = b"one\n" + MINE
    assert recover_on(sim, sim.add_turns("text", TURNS), now) == (now, ["text"])
    assert sim.stat("text").mtime_ns == LONG_AGO_NS


def test_one_more_byte_on_a_torn_line_is_the_conversation_going_on(sim):
    sim.write("text", b"tor")
    assert recover_on(sim, sim.add_turns("text", TURNS), b"torn") == (b"torn", ["text"])


def test_a_file_that_shrank_gets_no_turns_even_if_the_plan_has_no_digest_of_it(sim):
    sim.write("text", b"one\ntwo\n")
    text, kept = recover_on(sim, sim.append("text", 8, TURNS), b"one\n")
    assert text == b"one\n" and "text" in kept


@pytest.mark.parametrize(
    ("since", "added"),
    [(b"", MINE), (MINE[:2], MINE[2:]), (MINE, b""), (b"on\n", b"")],
    ids=["not yet", "cut short", "already", "overtaken"],
)
def test_a_buried_turn_is_said_again_once_unless_a_newer_one_follows(sim, since, added):
    sim.write("text", b"one\n")
    now = b"one\n" + MINE + TURNS + since
    assert recover_on(sim, sim.add_turns("text", TURNS), now) == (now + added, [])


@pytest.mark.parametrize("now", [b"one\n" + MINE + STAMP, b"One\n" + STAMP])
def test_a_stamp_that_is_there_is_not_repeated_and_buries_no_turn(sim, now):
    sim.write("text", b"one\n")
    assert recover_on(sim, sim.add_turns("text", STAMP), now) == (now, [])


@pytest.mark.parametrize("turns", [TURNS, b""], ids=["keeps the turns", "drops them"])
def test_a_rewrite_right_after_the_append_is_not_taken_for_a_buried_turn(sim, turns):
    sim.write("text", b"one\n")
    effect, append = sim.add_turns("text", TURNS), sim.disk.append
    rewritten = b"title\none\n" + turns

    def append_and_rewrite(path, chunks):
        append(path, chunks)
        if path == sim.path("text"):
            sim.disk.append = append
            sim.write("text", rewritten)

    sim.disk.append = append_and_rewrite
    assert bool(sim.run([effect]).kept) == (not turns)
    assert sim.files()["text"] == rewritten


def test_a_file_may_be_dropped_for_a_keeper_that_holds_it_only_once_appended(sim):
    sim.write("text", b"one\n")
    effect = sim.add_turns("text", TURNS)
    sim.write("other.jsonl", TURNS)
    sim.run([effect, Drop(sim.path("other.jsonl"), sim.path("text"), once_appended=True)])
    assert sim.files() == {"text": b"one\n" + TURNS, "source": TURNS}
