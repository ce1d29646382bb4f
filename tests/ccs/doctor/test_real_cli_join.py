"""The real CLI splits a session that is moved while open, and says whether `repair` joined it."""

import json
import uuid

import pytest

from tests.support.cli import Ccs
from tests.support.mock_api import REPLY
from tests.support.real_cli import RealCli, why_unavailable


@pytest.fixture
def claude(tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    return RealCli(tmp_path / "home")


@pytest.fixture
def ccs(claude):
    return Ccs(str(claude.home))


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    return tmp_path.resolve() / "old"


@pytest.fixture
def new(tmp_path):
    (tmp_path / "new").mkdir()
    return tmp_path.resolve() / "new"


@pytest.fixture
def split(claude, ccs, old, new):
    def move_after_the_first_turn(*later_prompts, killed=False):
        with claude.hold_open(old) as session:
            session.say("first")
            claude.wait_until_idle(session)
            [record] = claude.home.glob(".claude/sessions/*.json")
            record.unlink()
            ccs.applied("move", session.session_id, new)
            for prompt in later_prompts:
                session.say(prompt)
            if killed:
                claude.wait_until_idle(session)
                session.kill()
        assert len(claude.transcripts(session.session_id)) == 2
        return session.session_id

    return move_after_the_first_turn


def add_a_notice_as_the_leaf(transcript):
    """As a CLI does that shows a notice, and exits with no turn taken."""
    records = map(json.loads, transcript.read_bytes().splitlines())
    last = [record for record in records if "uuid" in record][-1]
    notice = {key: last[key] for key in ("sessionId", "cwd", "timestamp", "isSidechain")}
    notice |= {"type": "system", "subtype": "informational", "content": "", "level": "info"}
    notice |= {"uuid": str(uuid.uuid4()), "parentUuid": last["uuid"]}
    leaf = {"type": "last-prompt", "leafUuid": notice["uuid"], "sessionId": last["sessionId"]}
    with transcript.open("a") as file:
        file.writelines(json.dumps(each, separators=(",", ":")) + "\n" for each in (notice, leaf))


each_ending = pytest.mark.parametrize("killed", [False, True], ids=["exited", "killed"])


@each_ending
def test_a_joined_session_resumes_with_every_turn(claude, ccs, new, split, killed):
    session_id = split("second", "third", killed=killed)

    ccs.applied("repair")

    turn = claude.ask(new, "last", "--continue")
    assert (turn.session_id, turn.prompts) == (session_id, ["first", "second", "third", "last"])
    assert turn.texts("assistant") == [REPLY] * 3
    assert len(claude.transcripts(session_id)) == 1


@each_ending
def test_a_half_that_starts_with_a_compaction_is_joined(claude, ccs, new, split, killed):
    session_id = split("/compact", "second", killed=killed)

    ccs.applied("repair")

    turn = claude.ask(new, "last", "--continue")
    assert (turn.session_id, turn.prompts[-2:]) == (session_id, ["second", "last"])
    assert len(claude.transcripts(session_id)) == 1


@each_ending
def test_a_visit_to_the_moved_half_does_not_hide_the_joined_turns(claude, ccs, new, split, killed):
    session_id = split("second", killed=killed)
    [moved] = claude.home.glob(f".claude/projects/*-new/{session_id}.jsonl")
    add_a_notice_as_the_leaf(moved)

    ccs.applied("repair")

    assert claude.ask(new, "last", "--continue").prompts == ["first", "second", "last"]


def test_halves_that_both_went_on_stay_apart(claude, ccs, old, new, split):
    session_id = split("in the old")
    claude.ask(new, "in the new", "--continue")

    [held] = ccs("repair", "--apply", "--json").json["held"]

    assert "neither continues the other" in held["why"]
    resume = ("last", "--resume", session_id)
    assert claude.ask(new, *resume).prompts == ["first", "in the new", "last"]
    assert claude.ask(old, *resume).prompts == ["in the old", "last"]
