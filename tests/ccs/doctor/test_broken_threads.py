"""`doctor` finds a conversation that a resume would cut short, and `repair` mends it."""

import codecs
import json
import os
import time
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.conversation.resume import LARGE
from tests.support.cli import file_at
from tests.support.killing import kill_after
from tests.support.records import TALK, exchanges, findings, sent, texts

STUB = b'{"parentUuid":"1f","type":"assistant","message":{"content":[{"type":"text","text":"Wal'


def hung_from_progress(talk):
    talk.exchange(1).record("progress", "hook", after="ask 1", data={}).exchange(2)


def hung_from_a_hook(talk):
    talk.user("ask 1").record("attachment", "hook", attachment={"type": "hook_success"})
    talk.reply("answer 1", after="ask 1").exchange(2, after="hook")


def hung_from_a_duration(talk):
    talk.exchange(1).record("system", "took", after="ask 1", subtype="turn_duration").exchange(2)


def under_lost_progress(talk):
    talk.exchange(1).record("progress", "hook", after="lost").exchange(2)


def in_a_loop(talk):
    talk.exchange(1).exchange(2, after="answer 2")


def from_an_old_leaf(talk):
    talk.exchange(1).exchange(2).raw(talk.lines[1]).leaf("answer 1")


# Each with the turns at stake, and words of the finding.
BROKEN = {
    "missing parent": (lambda talk: talk.exchange(1).exchange(2, after="lost"), 2, "is missing"),
    "stub": (lambda talk: talk.exchange(1).raw(STUB).exchange(2), 3, "damaged line"),
    "zeros": (lambda talk: talk.exchange(1).raw(bytes(99)).exchange(2), 3, "damaged line"),
    "progress": (hung_from_progress, 1, "beside the reply"),
    "hook": (hung_from_a_hook, 1, "beside the reply"),
    "duration": (hung_from_a_duration, 1, "beside the reply"),
    "lost progress": (under_lost_progress, 2, "is missing"),
    "loop": (in_a_loop, 2, "circle"),
    "old leaf": (from_an_old_leaf, 2, "wrong message"),
}


@pytest.fixture
def broken(talk):
    return talk.exchange(1).exchange(2, after="lost").save()


@pytest.mark.parametrize("damage", BROKEN)
def test_it_is_found_shown_whole_and_mended_once_by_appending(ccs, talk, damage):
    write, at_stake, cause = BROKEN[damage]
    write(talk)
    before = file_at(talk.save())
    listed = ccs("list", "--json").json

    [finding] = findings(ccs)
    assert (finding["turns"], finding["severity"]) == (at_stake, "problem")
    assert f"{at_stake} of 4 turns" in finding["message"] and cause in finding["message"]
    assert ccs("doctor").code == 1
    assert texts(ccs, "--thread", 1) == exchanges(1, 2) != sent(talk.path)
    assert "ccs repair" in ccs("show", TALK).err

    ccs.applied("repair")

    after = file_at(talk.path)
    assert after.data.startswith(before.data) and after[1:] == before[1:]
    assert texts(ccs) == exchanges(1, 2) == sent(talk.path)
    assert ccs("list", "--json").json == [listed[0] | {"size": len(after.data)}]
    assert findings(ccs) == []
    assert ccs("repair", "--apply", "--json").json["result"] == "nothing_to_do"


def test_a_break_that_the_cli_bridges_is_no_finding(ccs, talk):
    talk.exchange(1).exchange(2, after="lost", seconds=2).save()

    assert findings(ccs) == [] and texts(ccs, "--thread", 1) == exchanges(1, 2)


def test_a_torn_last_line_is_no_finding_but_show_names_it(ccs, talk):
    talk.exchange(1).raw(STUB).save()

    assert findings(ccs) == []
    assert "line 3 is damaged" in ccs("show", TALK).err
    assert "damaged line" in ccs("search", "wal").err


def test_a_mend_starts_on_a_line_of_its_own(ccs, talk):
    talk.exchange(1).exchange(2, after="lost").raw(STUB).save()

    ccs.applied("repair")

    assert sent(talk.path) == exchanges(1, 2)


def test_forks_of_a_lost_record_stay_forks(ccs, talk):
    talk.exchange(1).exchange(2, after="lost").exchange(3, after="lost").save()

    ccs.applied("repair")

    assert sent(talk.path) == exchanges(1, 3)
    assert texts(ccs, "--thread", 2) == exchanges(1, 2)


def test_damage_before_a_compaction_costs_a_resume_nothing(ccs, talk):
    talk.exchange(1).exchange(2, after="lost").compaction("So far").exchange(3).save()

    assert findings(ccs) == []
    assert texts(ccs, "--thread", 1) == [*exchanges(1, 2), "So far", *exchanges(3)]


def test_a_late_error_note_does_not_cut_off_a_compaction(ccs, talk):
    talk.exchange(1).compaction("So far").record("system", "late", "ask 1", subtype="api_error")
    talk.exchange(2).save()

    ccs.applied("repair")

    assert sent(talk.path) == ["So far", *exchanges(2)]


def test_a_mend_keeps_to_a_rewind(ccs, talk):
    talk.exchange(1).exchange(2).leaf("answer 1", explicit=True).exchange(3, after="lost").save()

    ccs.applied("repair")

    assert sent(talk.path) == exchanges(1, 3)


def test_a_lost_summary_is_noted(ccs, talk):
    talk.exchange(1).compaction("So far").exchange(2).save()
    assert findings(ccs, "lost_summary") == []

    del talk.lines[3]
    talk.save()
    assert [each["severity"] for each in findings(ccs, "lost_summary")] == ["note"]


def test_a_bom_hides_the_first_record_only_of_a_large_file(ccs, talk):
    talk.raw(codecs.BOM_UTF8).exchange(1).save()
    assert findings(ccs) == []

    talk.note("padding", text="x" * LARGE).save()
    assert [each["turns"] for each in findings(ccs)] == [1]


def test_zeros_hide_no_record_of_a_large_file(ccs, talk):
    talk.note("padding", text="x" * LARGE).exchange(1).raw(bytes(99)).exchange(2).save()

    assert findings(ccs) == []


def test_an_open_session_is_held(ccs, machine, broken):
    record = {"pid": os.getpid(), "sessionId": TALK, "startedAt": time.time() * 1000}
    Path(machine.config, "sessions", f"{os.getpid()}.json").write_text(json.dumps(record))
    before = file_at(broken)

    result = ccs("repair", "--apply", "--json")

    assert result.code == 3 and "open in Claude Code" in result.json["held"][0]["why"]
    assert file_at(broken) == before


def test_a_turn_taken_after_the_plan_is_not_buried(machine, talk, broken):
    workspace = api.Workspace(machine.home)
    plan = api.plan_repair(workspace)
    before = talk.exchange(3).save().read_bytes()

    outcome = api.apply(workspace, plan)

    assert "was changed" in outcome.refusal and broken.read_bytes() == before


@pytest.mark.parametrize("damage", ["missing parent", "old leaf"])
def test_a_turn_taken_before_recovery_is_not_buried(ccs, machine, talk, damage):
    BROKEN[damage][0](talk)
    talk.save()
    kill_after("committed", machine.home, api.plan_repair)
    talk.exchange(3, after=sent(talk.path)[-1]).save()

    ccs("recover", "--apply")

    assert sent(talk.path)[-2:] == exchanges(3)


def test_the_title_and_directory_stay_within_the_clis_reach(ccs, machine, talk):
    talk.exchange(1).user("a" * 100_000, after="lost").reply("answer")
    talk.note("custom-title", customTitle="Walrus").note("relocated", relocatedCwd=talk.directory)
    talk.save()

    ccs.applied("repair")

    end = talk.path.read_bytes()[-1000:]
    assert b'"customTitle":"Walrus"' in end and b'"relocatedCwd"' in end


def test_undo_leaves_a_mend_and_says_so(ccs, broken):
    assert not ccs.applied("repair")["undoable"]
    mended = broken.read_bytes()

    result = ccs("undo", "--apply")

    assert broken.read_bytes() == mended and "only ever grows" in result.out + result.err


def test_a_misfiled_and_broken_session_is_whole_after_the_repairs_asked_for(ccs, machine, broken):
    machine.write(machine.transcript_path("talk", machine.project("zoo")), broken.read_bytes()[:99])

    if held := ccs("repair", "--apply", "--json").json["held"]:
        assert "again" in held[0]["why"]
        ccs.applied("repair")

    assert sent(broken) == exchanges(1, 2)


@pytest.mark.parametrize("left", [b"", bytes(500)], ids=["empty", "zeros"])
def test_an_emptied_transcript_is_found_and_restored(ccs, machine, talk, left):
    talk.exchange(1).save()
    ccs.applied("backup", Path(machine.home, "library"), "--yes")
    machine.write(str(talk.path), left)

    [finding] = findings(ccs, "empty_transcript")
    assert "ccs restore" in finding["fix"]
    ccs.applied("restore", TALK)

    assert sent(talk.path) == exchanges(1)
    assert findings(ccs, "empty_transcript") == findings(ccs) == []


def test_an_empty_file_that_nothing_points_to_is_no_finding(ccs, talk):
    talk.note("mode", mode="normal").save()

    assert findings(ccs, "empty_transcript") == []


@pytest.mark.parametrize("is_swept", [False, True])
def test_a_staged_mend_is_kept_only_as_the_last_copy_of_a_turn(ccs, machine, broken, is_swept):
    kill_after("staged", machine.home, api.plan_repair)
    if is_swept:
        broken.unlink()

    ccs("recover", "--apply")

    left = [path.read_bytes() for path in broken.parent.iterdir() if path != broken]
    assert [b"ask 2" in each for each in left] == [True] * is_swept


def test_a_file_with_no_parents_is_read_but_not_mended(ccs, talk):
    before = file_at(talk.raw(STUB).user("ask").reply("answer", after=None).save())

    assert ccs("repair", "--apply").code == 3 and file_at(talk.path) == before
    assert texts(ccs) == ["ask", "answer"]


def test_a_lone_prompt_behind_a_stub_is_mended(ccs, talk):
    talk.raw(STUB).user("ask").save()
    assert "would fail" in findings(ccs)[0]["message"]

    ccs.applied("repair")

    assert sent(talk.path) == ["ask"]


def test_a_record_with_a_number_that_json_lacks_is_mended_for_good(ccs, talk):
    talk.exchange(1).user("ask 2", cost=float("nan"), cut="\ud83d").reply("answer 2").save()

    ccs.applied("repair")

    assert findings(ccs) == []
