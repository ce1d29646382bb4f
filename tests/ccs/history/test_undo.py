from pathlib import Path

import pytest

from tests.support.cli import edit_row, fields_of, snapshot


@pytest.fixture
def moved(ccs, login):
    return ccs.applied(*login.move)["op_id"]


def test_everything_goes_back_and_the_transcript_only_gains_stamps(ccs, machine, login):
    machine.write(str(login.source.with_suffix("") / "result.txt"), b"side")
    login.rows[0].write_bytes(login.rows[0].read_bytes().replace(b",", b",\r\n  "))
    expected = snapshot(machine.home)
    ccs.applied(*login.move)
    after_move = snapshot(machine.home)
    assert ccs("undo", "--json").json["result"] == "planned"
    assert snapshot(machine.home) == after_move
    ccs.applied("undo")
    data = login.original + login.stamp(login.new) + login.stamp(login.old)
    expected[str(login.source)] = expected[str(login.source)]._replace(data=data)
    assert snapshot(machine.home) == expected


def test_turns_and_side_files_added_since_come_back_too(ccs, machine, login, moved):
    grown = login.target.read_bytes() + machine.turns("login", login.new, ["And then?"], first=2)
    login.target.write_bytes(grown)
    machine.write(str(login.target.with_suffix("") / "new.txt"), b"new")
    ccs.applied("undo")
    assert login.source.read_bytes() == grown + login.stamp(login.old)
    assert (login.source.with_suffix("") / "new.txt").read_bytes() == b"new"
    assert not login.target.parent.exists()


def test_fields_edited_since_are_kept(ccs, login):
    before = fields_of(login.rows[0])
    ccs.applied(*login.move)
    edit_row(login.rows[0], title="renamed", isStarred=True)
    ccs.applied("undo")
    assert fields_of(login.rows[0]) == {**before, "title": "renamed", "isStarred": True}


def test_a_held_row_keeps_its_transcript(ccs, machine, login, moved):
    edit_row(login.rows[0], cwd=machine.project("third"))
    before = snapshot(machine.home)
    result = ccs("undo", "--apply", "--json")
    assert result.code == 3 and "cwd changed again" in result.json["held"][0]["why"]
    assert snapshot(machine.home) == before
    edit_row(login.rows[0], cwd=login.new)
    ccs.applied("undo")
    assert login.source.exists() and login.row_directories == [login.old] * 2


def test_a_row_made_since_follows_and_a_deleted_one_stays_deleted(ccs, machine, login, moved):
    login.rows[0].unlink()
    newcomer = machine.row(machine.sidebar("third"), "login", login.new)
    ccs.applied("undo")
    assert fields_of(newcomer)["cwd"] == login.old and not login.rows[0].exists()


def test_a_transcript_that_the_row_went_on_to_comes_back_too(ccs, machine, login, moved):
    later = Path(machine.transcript("later", login.new))
    edit_row(login.rows[0], cliSessionId=later.stem, preClearCliSessionId=login.id)
    ccs.applied("undo")
    assert {path.stem for path in login.source.parent.iterdir()} == {login.id, later.stem}


def test_repeated_undo_walks_back(ccs, machine, login, moved):
    second = ccs.applied("move", "login", machine.project("third"))["op_id"]
    assert [each["op_id"] for each in ccs("undo", "--list", "--json").json] == [second, moved]
    out_of_turn = ccs("undo", "--id", moved, "--apply")
    assert out_of_turn.code == 3 and "moved again" in out_of_turn.out
    for directory in (login.new, login.old):
        ccs.applied("undo")
        assert login.row_directories == [directory] * 2
        assert Path(machine.transcript_path("login", directory)).exists()
    last = ccs("undo", "--apply", "--json")
    assert (last.code, last.json["result"]) == (0, "nothing_to_do")


def test_an_older_move_is_held_when_the_later_one_shares_its_folder(ccs, machine, login):
    first, second = machine.project("my_app"), machine.project("my.app")
    for row in login.rows:
        row.unlink()
    older = ccs.applied("move", "login", first)["op_id"]
    ccs.applied("move", "login", second)
    result = ccs("undo", "--id", older, "--apply")
    assert result.code == 3 and "moved again" in result.out
    assert ccs("list", "--json").json[0]["cwd"] == second


def test_naming_an_undo_redoes(ccs, login, moved):
    undo = ccs.applied("undo")["op_id"]
    ccs.applied("undo", "--id", undo)
    assert login.target.read_bytes().endswith(login.stamp(login.new))
    assert login.row_directories == [login.new] * 2
    assert [each["op_id"] for each in ccs("undo", "--list", "--json").json] == [moved]


def test_a_move_is_undone_after_its_copies_have_expired(ccs, machine, login, moved):
    copies = list(Path(machine.home, ".ccs-journal", "ops", moved).glob("*.copy"))
    assert copies
    for copy in copies:
        copy.unlink()
    ccs.applied("undo")
    assert login.source.exists() and login.row_directories == [login.old] * 2


def test_undo_never_overwrites(ccs, machine, login, moved):
    machine.transcript("login", login.old, ["A different conversation"])
    assert "never overwrites" in ccs.refused("undo")


def test_a_transcript_deleted_since_is_held(ccs, login, moved):
    login.target.unlink()
    result = ccs("undo", "--apply")
    assert result.code == 3 and "is gone" in result.out
    assert login.row_directories == [login.new] * 2


@pytest.mark.parametrize(("op_id", "cause"), [("xyz", "No operation has"), ("", "blank")])
def test_an_unknown_or_blank_operation(ccs, moved, op_id, cause):
    assert cause in ccs.refused("undo", "--id", op_id)
