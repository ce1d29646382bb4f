"""Sessions whose rows do not line up, and sidebars that cannot be looked at."""

import errno

from tests.support.cli import edit_row, fields_of


def test_rows_that_do_not_line_up_are_held_and_a_second_run_is_the_same(machine, ccs):
    a, b, directory = machine.sidebar("a"), machine.sidebar("b"), machine.project("app")
    machine.transcript("login", directory)
    machine.row(a, "login", directory, isArchived=True)
    machine.row(a, "twin", directory, "login")
    row = machine.row(b, "login", directory, hours_ago=2)
    for _ in range(2):
        result = ccs("mirror", "--update", "--apply", "--json")
        assert (result.code, result.json["result"]) == (3, "nothing_to_do")
        assert "do not line up" in result.json["held"][0]["why"]
    assert fields_of(row)["isArchived"] is False


def test_an_unreadable_sidebar_blocks_overwriting_but_not_adding(machine, ccs, monkeypatch):
    a, b, closed = map(machine.sidebar, "abc")
    directory = machine.project("app")
    for name in ("login", "new"):
        machine.transcript(name, directory)
        machine.row(a, name, directory)
    row = machine.row(b, "login", directory, hours_ago=2)
    edit_row(machine.row_path(a, "login"), title="Renamed")
    names = type(machine.disk).names

    def refusing(disk, folder):
        if folder == closed:
            raise PermissionError(errno.EACCES, "Permission denied", folder)
        return names(disk, folder)

    monkeypatch.setattr(type(machine.disk), "names", refusing)
    result = ccs("mirror", "--update", "--apply", "--json")
    assert result.code == 3
    assert [change["path"] for change in result.json["changes"]] == [machine.row_path(b, "new")]
    assert fields_of(row)["title"] == "login"
