"""Resume, export and move, from the Sessions view."""

import os
from pathlib import Path

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id
from tests.support.cli import snapshot
from tests.support.records import TALK, exchanges, sent

KEY = "sk-ant-" + "a1" * 12


@pytest.fixture
def clipboard(open_window, request):
    board = request.getfixturevalue("qapp").clipboard()
    board.setText("untouched")
    return board


def save_as(person, path, kind=None):
    from PySide6.QtWidgets import QApplication, QLineEdit

    dialog = QApplication.activeModalWidget()
    if kind:
        dialog.selectNameFilter(next(each for each in dialog.nameFilters() if kind in each))
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    person.press("Save")


def test_a_session_that_is_ready_has_its_command_copied(open_window, clipboard, machine, talk):
    talk.exchange(1).save()
    before, person = snapshot(machine.home), open_window()
    person.select("ask 1")
    person.press("Copy resume command")
    assert (
        clipboard.text().endswith(f"claude --resume {TALK}") and talk.directory in clipboard.text()
    )
    assert "Paste it into a terminal" in person.sees and snapshot(machine.home) == before


def test_a_broken_session_is_mended_first(open_window, clipboard, talk):
    path = talk.exchange(1).exchange(2, after="missing").save()
    person = open_window()
    person.select("ask 1")
    person.press("Copy resume command", "Cancel")
    assert clipboard.text() == "untouched" and sent(path) == exchanges(2)
    person.press("Copy resume command")
    person.apply()
    assert clipboard.text().endswith(TALK) and sent(path) == exchanges(1, 2)
    assert "Paste it into a terminal" in person.sees


def test_a_deleted_session_is_restored_first(open_window, clipboard, ccs, talk):
    path = talk.exchange(1).save()
    ccs.applied("backup")
    path.unlink()
    person = open_window()
    person.select("ask 1")
    person.press("Copy resume command")
    person.apply()
    assert clipboard.text().endswith(TALK) and sent(path) == exchanges(1)


def test_a_reason_not_to_resume_is_put_as_a_question(open_window, clipboard, machine, talk):
    path = talk.exchange(1).save()
    machine.write(machine.transcript_path("talk", machine.project("other")), path.read_bytes())
    person = open_window()
    person.select("ask 1")
    person.press("Copy resume command")
    assert "it is in 2 folders" in person.sees and clipboard.text() == "untouched"
    person.press("Continue")
    assert clipboard.text().endswith(TALK)


def test_nothing_is_copied_if_the_folder_is_gone(open_window, clipboard, talk):
    talk.exchange(1).save()
    os.rmdir(talk.directory)
    person = open_window()
    person.select("ask 1")
    person.press("Copy resume command")
    assert f"is gone: {talk.directory}" in person.sees and clipboard.text() == "untouched"


def test_export_masks_says_so_and_never_overwrites(open_window, talk, tmp_path):
    call = {"type": "tool_use", "id": "t1", "name": "Bash", "input": {"command": "make tea"}}
    talk.user("ask").reply("call", [call]).reply(f"Use {KEY}").save()
    page, person = tmp_path / "talk.html", open_window()
    person.select("ask")
    person.press("Export")
    save_as(person, tmp_path / "talk")
    assert "Masked 1 secret." in person.sees and "Left out: 1 tool call." in person.sees
    written = page.read_text("utf-8")
    assert written.startswith("<!DOCTYPE html>") and KEY not in written
    person.press("Close", "Export")
    save_as(person, page, "page with tool calls")
    assert "is never overwritten" in person.sees and page.read_text("utf-8") == written
    person.press("Choose another name")
    save_as(person, tmp_path / "talk", "Markdown with tool calls")
    assert "make tea" in (tmp_path / "talk.md").read_text("utf-8")
    person.press("Close")


def test_several_sessions_move_with_one_undo(open_window, machine):
    old, new = machine.project("notes"), machine.project("shop")
    paths = [Path(machine.transcript(name, old, [name])) for name in ("a", "b", "stays")]
    machine.row(machine.sidebar("work"), "bare", old)
    person = open_window()
    person.select("a", "b", "bare")
    person.press("Move to folder")
    person.type("The project's folder", " ")
    assert not person.button("Continue").isEnabled()
    person.type("The project's folder", new)
    person.press("Continue")
    assert "Held back (1)" in person.sees and made_up_id("bare")[:8] in person.sees
    person.apply()
    assert {row[0] for row in person.rows if row[1] == "shop"} == {"a", "b"}
    assert len(api.operations(api.Workspace(machine.home))) == 1
    person.go("History")
    person.press("Undo")
    person.apply()
    assert all(path.exists() for path in paths)


def test_a_session_that_no_account_lists_is_renamed(open_window, talk):
    path = talk.exchange(1).save()
    before, person = path.read_bytes(), open_window()
    person.select("ask 1")
    person.press("Rename")
    person.type("The new title", "Tea")
    person.press("Continue")
    person.apply()
    assert person.titles == ["Tea"] and path.read_bytes().startswith(before)
