"""`ccs repair`. `repaired` also runs it twice, asks `doctor`, and undoes it."""

import json
import os
import time
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from journal.disk.private_names import parse_private_name, private_name
from tests.support.cli import fields_of, python_module, run_child, snapshot

NULS = bytes(300)
TALK = ["One", "Two", "Three", "Four", "Five", "Six"]


@pytest.fixture
def work(machine):
    machine.sign_in("work")
    return machine.sidebar("work")


@pytest.fixture
def shop(machine):
    return machine.project("shop")


def idle(ccs, *flags):
    result = ccs("repair", *flags, "--apply", "--json")
    return (result.code, result.json["result"]) == (0, "nothing_to_do")


def mendable(ccs):
    findings = ccs("doctor", "--json").json["findings"]
    return [finding for finding in findings if finding["fix"].startswith("ccs repair")]


def contents(home):
    return {path: file.data for path, file in snapshot(home).items()}


def repaired(ccs, *flags, undo_is_exact=True):
    """Returns the text of the plan, and leaves the home mended."""
    before, plan = contents(ccs.home), ccs("repair", *flags).out
    assert contents(ccs.home) == before and mendable(ccs)
    ccs.applied("repair", *flags)
    assert idle(ccs, *flags) and not mendable(ccs) and ccs("doctor").code == 0
    if undo_is_exact:
        ccs.applied("undo")
        assert contents(ccs.home) == before
        ccs.applied("repair", *flags)
    return " ".join(plan.split())


def held(ccs):
    before = snapshot(ccs.home)
    result = ccs("repair", "--apply", "--json")
    assert result.code == 3 and snapshot(ccs.home) == before
    return json.dumps(result.json["held"])


def opened(sidebar):
    return sorted(fields_of(row)["cliSessionId"] for row in Path(sidebar).glob("local_*"))


def ids(*names):
    return sorted(map(made_up_id, names))


def test_an_empty_sidebar_gets_one_row_and_none_for_subagents(ccs, machine, work, shop):
    other = machine.sidebar("personal")
    side = machine.transcript("login", shop).removesuffix(".jsonl")
    lines = machine.turns("login", shop, ["Look"], isSidechain=True)
    machine.write(os.path.join(side, "subagents", "agent-a1.jsonl"), lines)
    machine.transcript("helper", shop, isSidechain=True)
    assert "built from its transcript" in repaired(ccs)
    assert (opened(work), opened(other)) == (ids("login"), [])


def test_terminal_sessions_and_other_sidebars_only_on_request(ccs, machine, work, shop):
    other = machine.sidebar("personal")
    machine.transcript("typed", shop, entrypoint="cli")
    machine.transcript("script", shop, entrypoint="sdk-py")
    assert idle(ccs)
    ccs.applied("repair", "--include-cli", "--store", made_up_id("personal"))
    assert (opened(work), opened(other)) == ([], ids("typed"))


@pytest.mark.parametrize("listed", [True, False])
def test_a_continued_transcript_gets_no_row(ccs, machine, work, shop, listed):
    for turns in (2, 4, 6):
        machine.transcript(f"part {turns}", shop, TALK[:turns])
    machine.transcript("fork", shop, [*TALK[:2], "Another way"])
    if listed:
        machine.row(work, "part 6", shop)
    repaired(ccs)
    assert opened(work) == ids("part 6", "fork")


@pytest.mark.parametrize("sign", ["marker here", "marker elsewhere", "release note"])
def test_a_deleted_session_stays_deleted(ccs, machine, work, shop, sign):
    transcript = machine.transcript("login", shop)
    if sign == "release note":
        machine.write(
            transcript.replace(".jsonl", ".desktop-released.json"), b'{"reason":"delete"}'
        )
    else:
        sidebar = work if sign == "marker here" else machine.sidebar("personal")
        machine.write(os.path.join(sidebar, f"deleted_{made_up_id('login')}"), b"1")
    assert idle(ccs, "--include-cli")


def test_the_unfinished_save_of_a_deleted_session_does_not_return(ccs, machine, work, shop):
    machine.transcript("login", shop)
    row = machine.row(work, "login", shop)
    os.rename(row, row + ".tmp")
    machine.write(os.path.join(work, f"deleted_{made_up_id('row login')}"), b"1")
    assert "was deleted" in repaired(ccs)
    assert opened(work) == []


@pytest.mark.parametrize("best", ["the row itself", "its copy in", "its .json.tmp"])
def test_a_damaged_row_is_restored_from_the_best_source(ccs, machine, work, shop, best):
    machine.transcript("login", shop)
    row = Path(machine.row(work, "login", shop, title="its .json.tmp"))
    fields = fields_of(row) | {"title": "the row itself"}
    row.rename(f"{row}.tmp")
    damaged = json.dumps(fields).encode("utf-16") if best == "the row itself" else NULS
    row.write_bytes(damaged)
    if best != "its .json.tmp":
        machine.row(machine.sidebar("personal"), "login", shop, title="its copy in")
    assert f"restored from {best}" in repaired(ccs)
    assert json.loads(row.read_text("utf-8"))["title"] == best and os.listdir(work) == [row.name]
    assert damaged in contents(Path(machine.home, ".ccs-journal")).values()


def test_a_damaged_row_is_rebuilt_under_the_name_that_leases_its_worktree(ccs, machine, work, shop):
    worktree = machine.project("shop/.claude/worktrees/fix")
    machine.transcript("login", worktree)
    row = Path(machine.write(machine.row_path(work, "login"), NULS))
    registry = {"worktrees": {"fix": {"path": worktree, "baseRepo": shop, "leasedBy": row.stem}}}
    machine.write(
        os.path.join(machine.data_dir, "git-worktrees.json"), json.dumps(registry).encode()
    )
    assert "restored from its transcript" in repaired(ccs)
    assert os.listdir(work) == [row.name] and opened(work) == ids("login")
    assert (fields_of(row)["cwd"], fields_of(row)["originCwd"]) == (worktree, shop)


def test_an_unfinished_save_becomes_the_row(ccs, machine, work, shop):
    machine.transcript("login", shop)
    row = Path(machine.row(work, "login", shop))
    saved = row.rename(f"{row}.tmp").read_bytes()
    repaired(ccs)
    assert os.listdir(work) == [row.name] and row.read_bytes() == saved


def test_a_row_with_no_source_is_held(ccs, machine, work):
    machine.write(machine.row_path(work, "login"), NULS)
    assert "cannot mend" in held(ccs)


@pytest.mark.parametrize("source", ["its copy", "its lineage", "a guess"])
def test_a_lost_pointer(ccs, machine, work, shop, source):
    guess = source == "a guess"
    machine.transcript("login", shop, hours_ago=1 - 2 / 3600 if guess else 5)
    lineage = ids("login") if source == "its lineage" else None
    row = machine.row(work, "login", shop, cliSessionId=None, priorCliSessionIds=lineage)
    if source == "its copy":
        machine.row(machine.sidebar("personal"), "login", shop)
    expected = fields_of(row) | {"cliSessionId": made_up_id("login")}
    plan = repaired(ccs)
    assert source in plan and ("guess" in plan) == guess
    assert fields_of(row) == expected and opened(work) == ids("login")


def test_a_lost_pointer_is_not_guessed_between_two(ccs, machine, work, shop):
    for name in ("one", "two"):
        machine.transcript(name, shop, entrypoint="cli")
    machine.row(work, "login", shop, cliSessionId=None)
    assert "ccs repoint" in held(ccs)


def test_a_row_whose_transcript_is_gone_is_reported_and_left(ccs, machine, work, shop):
    machine.sidebar("personal")
    machine.row(work, "login", shop)
    assert idle(ccs) and "transcript is gone" in ccs("doctor").out


def test_of_two_rows_for_one_conversation_the_starred_one_stays(ccs, machine, work, shop):
    machine.transcript("login", shop)
    starred = machine.row(work, "login", shop, hours_ago=9, isStarred=True)
    machine.row(work, "again", shop, opens="login")
    repaired(ccs)
    assert os.listdir(work) == [os.path.basename(starred)]


@pytest.mark.parametrize("kept", [1, 4], ids=["a prefix", "identical"])
def test_one_id_in_two_folders_keeps_the_file_that_holds_all(ccs, machine, work, shop, kept):
    whole = Path(machine.transcript("login", shop, TALK[:4]))
    data, part = whole.read_bytes(), Path(machine.transcript_path("login", machine.project("b")))
    machine.write(str(part), b"".join(data.splitlines(keepends=True)[:kept]))
    machine.write(str(part.with_suffix("") / "tool-results" / "r.txt"), b"result")
    machine.row(work, "login", shop)
    repaired(ccs)
    assert whole.read_bytes() == data and not part.exists()
    assert (whole.with_suffix("") / "tool-results" / "r.txt").read_bytes() == b"result"


def test_diverged_copies_both_stay(ccs, machine, work, shop):
    machine.transcript("login", shop, TALK[:4])
    machine.transcript("login", machine.project("b"), [*TALK[:2], "Else"])
    machine.row(work, "login", shop)
    reason = held(ccs)
    assert "2 messages of its own" in reason and "has 1." in reason


def test_the_copies_of_a_live_session_stay(ccs, machine, work, shop):
    data = Path(machine.transcript("login", shop)).read_bytes()
    machine.write(machine.transcript_path("login", machine.project("b")), data)
    machine.row(work, "login", shop)
    record = {"pid": os.getpid(), "sessionId": made_up_id("login"), "startedAt": time.time() * 1000}
    Path(machine.config, "sessions", f"{os.getpid()}.json").write_text(json.dumps(record))
    assert "is open in Claude Code" in held(ccs)


def test_several_mends_are_one_operation(ccs, machine, work, shop):
    for name in ("unlisted", "draft", "copied"):
        data = Path(machine.transcript(name, shop)).read_bytes()
    machine.write(machine.transcript_path("copied", machine.project("b")), data)
    row = machine.row(work, "draft", shop)
    os.rename(row, row + ".tmp")
    repaired(ccs)
    assert opened(work) == ids("unlisted", "draft", "copied")


@pytest.mark.parametrize("role", ["old", "out"])
def test_a_row_under_a_private_name_gets_its_name_back(ccs, machine, work, shop, role):
    machine.transcript("login", shop)
    row = machine.row(work, "login", shop)
    os.rename(row, private_name(row, "0123abcd", role))
    assert "given its name back" in repaired(ccs)
    assert os.listdir(work) == [os.path.basename(row)]


def test_a_transcript_under_a_private_name_gets_its_name_back(ccs, machine, work, shop):
    transcript = machine.transcript("login", shop)
    machine.row(work, "login", shop)
    before = contents(machine.home)
    os.rename(transcript, private_name(transcript, "0123abcd", "out"))
    repaired(ccs)
    assert contents(machine.home) == before


@pytest.mark.parametrize("phase", ["published", "committed", "retiring", "stamped"])
def test_what_an_abandoned_move_left_is_mended(ccs, machine, login, phase):
    child = run_child(python_module("ccs.demo.crash", machine.home, "login", login.new, phase))
    assert child.code != 0 and not child.err
    [log] = Path(machine.home).glob(".ccs-journal/ops/*/log.jsonl")
    log.write_bytes(log.read_bytes().replace(b"shop", b"shoe"))
    ccs.applied("recover", "--resolve", log.parent.name, "--abandon")
    assert any(map(parse_private_name, snapshot(machine.home)))

    repaired(ccs, undo_is_exact=False)

    assert not any(map(parse_private_name, snapshot(machine.home)))
    [transcript] = Path(machine.config).glob("projects/*/*.jsonl")
    assert transcript.read_bytes().startswith(login.original)
    looked_for = {machine.transcript_path("login", each) for each in login.row_directories}
    assert looked_for == {str(transcript)}

    # Staged copies are not made again, so there may be nothing to undo.
    assert ccs("undo", "--apply").code == 0
    assert transcript.read_bytes().startswith(login.original)
