"""A conversation that went more than one way."""

import pytest

from tests.support.cli import snapshot
from tests.support.records import TALK, exchanges, findings, texts


def in_two_terminals(talk):
    return talk.exchange(0).exchange(1).exchange(2).exchange(3).exchange(4, after="answer 0")


def test_show_follows_the_resumed_thread_and_lists_the_other(ccs, talk):
    in_two_terminals(talk).save()

    out = ccs("show", TALK, "--all").out

    assert "ask 4" in out and "ask 2" not in out
    assert "Thread 2 (6 turns of its own" in out and "“ask 1”" in out
    assert texts(ccs, "--thread", 1) == exchanges(0, 4)
    assert texts(ccs, "--thread", 2) == exchanges(0, 1, 2, 3)
    assert f"`ccs resume {TALK[:8]} --thread 2" in ccs("show", TALK, "--thread", 2).out


def test_json_has_every_turn_with_its_thread(ccs, talk):
    in_two_terminals(talk).save()

    shown = ccs("show", TALK, "--all", "--json").json

    assert [turn["thread"] for turn in shown["turns"]] == [1, 1, *[2] * 6, 1, 1]
    assert [(t["number"], t["turns"]) for t in shown["threads"]] == [(1, 4), (2, 6)]
    assert (shown["turn_count"], shown["turns_at_stake"]) == (10, 0)


def test_a_named_leaf_decides_which_is_resumed(ccs, talk):
    in_two_terminals(talk).leaf("answer 3").save()

    assert texts(ccs, "--thread", 1) == exchanges(0, 1, 2, 3)
    assert findings(ccs) == []


def test_a_thread_that_is_not_there_is_refused(ccs, talk):
    in_two_terminals(talk).save()

    for number in (0, 3):
        result = ccs("show", TALK, "--thread", number)
        assert result.code == 1 and "has 2 threads" in result.err


def test_a_fork_is_no_finding_and_is_not_touched(ccs, talk, machine):
    in_two_terminals(talk).save()
    before = snapshot(machine.home)

    assert findings(ccs) == []
    assert ccs("repair", "--apply", "--json").json["result"] == "nothing_to_do"
    assert snapshot(machine.home) == before


def test_a_rewind_with_nothing_typed_since_is_no_finding(ccs, talk):
    talk.exchange(1).exchange(2).leaf("answer 1", explicit=True).save()

    assert findings(ccs) == []
    assert texts(ccs, "--thread", 1) == exchanges(1)
    assert texts(ccs, "--thread", 2) == exchanges(1, 2)


def took(talk, name):
    return talk.record("system", name, subtype="turn_duration")


PICTURE = [{"type": "image", "source": {}}]
HEALTHY = {
    "a blocked prompt after a rewind": lambda talk: talk.exchange(2).record(
        "system", "blocked", "answer 1", subtype="informational"
    ),
    "a rewind past a picture": lambda talk: (
        took(talk, "took").user("look", PICTURE).reply("seen").exchange(2, after="took")
    ),
    "a rewind past a compaction": lambda talk: (
        took(talk, "took").exchange(2).compaction("So far").exchange(3, after="took")
    ),
    "an error that starts afresh": lambda talk: talk.reply(
        "Failed", after=None, isApiErrorMessage=True
    ).exchange(2),
}


@pytest.mark.parametrize("shape", HEALTHY)
def test_what_a_person_did_on_purpose_is_no_finding(ccs, talk, shape):
    HEALTHY[shape](talk.exchange(1)).save()

    assert findings(ccs) == []


def test_what_came_before_a_compaction_is_on_the_same_thread(ccs, talk):
    talk.exchange(1).compaction("So far").exchange(2).save()

    assert texts(ccs, "--thread", 1) == [*exchanges(1), "So far", *exchanges(2)]
    assert "Thread" not in ccs("show", TALK).out
