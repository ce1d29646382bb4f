"""A session that was moved while open: Claude Code went on in a new file under the old name."""

import json

import pytest

from ccs import api
from tests.ccs.library.share_support import FIRST, lines_of, said
from tests.support.killing import kill_after

LATER = ["And then?", "That is all."]


def go_on(machine, path, directory, texts, after):
    """Appends turns that continue the record `after`."""
    first, *rest = machine.turns("login", directory, texts, 0.5, 2).splitlines(keepends=True)
    first = json.dumps({**json.loads(first), "parentUuid": after["uuid"]}).encode() + b"\n"
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        file.writelines([first, *rest])


def fixes(ccs):
    findings = ccs("doctor", "--json").json["findings"]
    return [each["fix"] for each in findings if each["kind"] != "no_backup"]


@pytest.fixture
def split(ccs, machine, login):
    ccs.applied(*login.move)
    login.question, login.reply = lines_of(login.target)[:2]
    go_on(machine, login.source, login.old, LATER, after=login.reply)
    return login


def test_repair_joins_the_halves(ccs, split):
    first, second = split.target.read_bytes(), split.source.read_bytes()
    assert fixes(ccs) == ["ccs repair"]
    assert not ccs.applied("repair")["undoable"]
    assert split.target.read_bytes() == first + second + split.stamp(split.new)
    assert not split.source.exists() and fixes(ccs) == []
    assert split.row_directories == [split.new] * 2


def test_halves_that_both_went_on_both_stay(ccs, machine, split):
    go_on(machine, split.target, split.new, ["Something else", "Yes."], after=split.reply)
    before = split.source.read_bytes(), split.target.read_bytes()
    result = ccs("repair", "--apply", "--json")
    assert "neither continues the other" in result.json["held"][0]["why"]
    assert (split.source.read_bytes(), split.target.read_bytes()) == before


def test_a_half_that_branches_off_earlier_is_not_joined(ccs, machine, split):
    split.source.unlink()
    go_on(machine, split.source, split.old, LATER, after=split.question)
    assert ccs("repair", "--apply", "--json").json["held"]
    assert (said(split.target), said(split.source)) == (FIRST, LATER)


@pytest.mark.parametrize("half", ["source", "target"])
def test_a_join_that_is_recovered_late_loses_no_newer_turn(ccs, machine, split, half):
    kill_after("committed", machine.home, api.plan_repair)
    path = getattr(split, half)
    last = [line for line in lines_of(path) if "uuid" in line][-1]
    go_on(machine, path, split.old, ["Days later", "Still here."], after=last)
    assert ccs("recover", "--apply").code == 3
    assert said(path)[-2:] == ["Days later", "Still here."]
    assert said(split.source)[:2] == LATER
    ccs("repair", "--apply")
    if half == "source":
        assert said(split.target) == [*FIRST, *LATER, "Days later", "Still here."]
    assert split.source.exists() == (half == "target")


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda data: data.replace(b"\n", b"\r\n"), id="CRLF"),
        pytest.param(lambda data: b"\xef\xbb\xbf" + data, id="BOM"),
        pytest.param(lambda data: data.rstrip(b"\n"), id="no last newline"),
    ],
)
@pytest.mark.parametrize("half", ["source", "target"])
def test_a_half_that_an_editor_has_saved_is_joined_as_well(ccs, split, half, saved):
    path = getattr(split, half)
    path.write_bytes(saved(path.read_bytes()))
    ccs.applied("repair")
    lines = split.target.read_text("utf-8-sig").splitlines()
    assert len([record for record in map(json.loads, lines) if "uuid" in record]) == 4
    assert not split.source.exists()
