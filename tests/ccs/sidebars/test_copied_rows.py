"""Rows whose names and conversations do not line up between two sidebars."""

import os
from pathlib import Path

import pytest

from ccs.demo.made_up import made_up_id
from tests.support.cli import fields_of


@pytest.fixture
def sides(machine):
    machine.sign_in("a")
    directory = machine.project("app")
    for name in ("login", "billing"):
        machine.transcript(name, directory)
    return machine.sidebar("a"), machine.sidebar("b"), directory


def opened(sidebar):
    return sorted(fields_of(path)["cliSessionId"] for path in Path(sidebar).glob("local_*.json"))


def test_retitle_leaves_a_namesake_that_is_another_session(machine, ccs, sides):
    a, b, directory = sides
    login = machine.row(a, "login", directory)
    renamed = machine.row(a, "billing", directory), machine.row(b, "login", directory, "billing")
    ccs.applied("retitle", "--only", made_up_id("billing"), "--title", "X")
    assert [fields_of(row)["title"] for row in (login, *renamed)] == ["login", "X", "X"]


def test_retitle_holds_a_damaged_copy(machine, ccs, sides):
    a, b, directory = sides
    machine.write(machine.row_path(a, "login"), b"")
    machine.row(b, "login", directory)
    assert ccs("retitle", "--only", "login", "--title", "X", "--apply").code == 3


def test_one_update_relists_the_conversation_that_it_displaces(machine, ccs, sides):
    a, b, directory = sides
    machine.row(a, "login", directory)
    machine.row(a, "billing", directory)
    machine.row(b, "login", directory, "billing")
    assert "until --update" in ccs("sync").out
    ccs.applied("sync", "--update")
    assert opened(b) == opened(a)
    assert ccs("sync", "--update", "--json").json["result"] == "nothing_to_do"


def test_a_row_without_a_pointer_can_be_given_its_namesakes(machine, ccs, sides):
    a, b, directory = sides
    row = machine.row(a, "login", directory, cliSessionId=None)
    machine.row(b, "login", directory)
    ccs.applied("repoint", "--only", "login", "--to", made_up_id("login"))
    assert fields_of(row)["cliSessionId"] == made_up_id("login")


def test_new_row_finds_a_free_name_after_a_repoint(ccs, sides):
    login, billing = map(made_up_id, ("login", "billing"))
    ccs.applied("new-row", "--to", login)
    ccs.applied("repoint", "--only", login, "--to", billing)
    ccs.applied("new-row", "--to", login)
    assert opened(sides[0]) == sorted([login, billing])


def test_a_lone_unfinished_save_is_named_and_not_doubled(machine, ccs, sides):
    row = machine.row(sides[0], "login", sides[2])
    os.rename(row, row + ".tmp")
    assert ccs("sync", "--json").json["held"][0]["subject"] == row + ".tmp"
    assert "ccs repair" in ccs.refused("new-row", "--to", made_up_id("login"))


def test_a_printed_sidebar_is_accepted_back_with_its_email(ccs, sides):
    name = ccs("accounts", "--json").json[0]["name"]
    assert ccs("list", "--account", f"{name} (a@example.com)").code == 0
