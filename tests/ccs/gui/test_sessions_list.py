"""The Sessions view's columns, search and filters."""

import os
import re
from datetime import date, timedelta

import pytest

from ccs import api
from ccs.demo.made_up import made_up_id

LONG = "Find out why the connection pool runs dry whenever the nightly import overlaps a deploy"


@pytest.fixture
def fruit(machine):
    """Three sessions, a week apart, with no desktop app."""
    for weeks, (name, project) in enumerate(
        {"pear": "shop", "fig": "shop", "plum": "farm"}.items()
    ):
        said = [name, f"Give it {weeks + 1} days to ripen."]
        machine.transcript(name, machine.project(project), said, 1 + weeks * 168, gitBranch=name)


def headings(person):
    table = person.window.sessions.table
    shown = (n for n in range(table.model().columnCount()) if not table.isColumnHidden(n))
    return [table.model().columns[number].title for number in shown]


def search(person, text):
    person.type("Search", text)
    person.press("Search")


def fill_in(person, hint, text):
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QLineEdit

    person.type(hint, text)
    field = next(f for f in person.visible(QLineEdit) if f.placeholderText().startswith(hint))
    person.qtbot.keyClick(field, Qt.Key.Key_Return)
    if completer := field.completer():
        completer.popup().hide()
    person.wait()


def test_titles_have_the_room_with_four_accounts(open_window, machine):
    shop, names = machine.project("shop"), ["a", "b", "c", "d"]
    machine.transcript("pool", shop)
    sidebars = [machine.sidebar(name) for name in names]
    for sidebar in sidebars[:3]:
        machine.row(sidebar, "pool", shop, title=LONG, isArchived=sidebar == sidebars[2])
    machine.sign_in("a")
    person = open_window()
    table = person.window.sessions.table
    assert person.rows[0][2] == "2 of 4 accounts"
    assert table.columnWidth(0) > table.viewport().width() / 2
    person.select(LONG)
    listed, archived, unlisted = re.findall(
        r"(?i)(?:listed|archived) in (.*?)\.(?:\s|$)", person.sees
    )
    assert "a@example.com" in listed and made_up_id("b")[:8] in listed
    assert made_up_id("c")[:8] in archived and made_up_id("d")[:8] in unlisted
    person.window.resize(1, 1)
    person.qtbot.waitUntil(lambda: headings(person) == ["Title", "Listed in", "Last used"])
    assert table.columnWidth(0) > table.viewport().width() / 2


def test_without_the_desktop_app_nothing_speaks_of_it(open_window, fruit):
    person = open_window()
    from PySide6.QtWidgets import QAbstractButton, QComboBox

    person.press("Filters")
    person.select("pear")
    buttons = [each for each in person.visible(QAbstractButton) if each.text()]
    said = [person.sees, *(f"{each.text()} {each.toolTip()}" for each in buttons)]
    assert headings(person) == ["Title", "Folder", "Last used"]
    assert all(each.isEnabled() for each in buttons) and not person.visible(QComboBox)
    for action in ("Rename", "Move to folder"):
        person.press(action)
        said.append(person.sees)
        person.press("Cancel")
    words = r"\b(rows?|sidebars?|accounts?|archive|repoint|desktop|profiles?)\b|--"
    assert re.findall(words, " ".join(said).replace("&", ""), re.IGNORECASE) == []


def test_typing_narrows_by_title_and_enter_searches_what_was_said(open_window, fruit):
    person = open_window()
    person.type("Search", "SHOP fi")
    assert person.titles == ["fig"]
    person.type("Search", 'ripen "3 days"')
    assert person.titles == [] and "Press Enter to search what was said." in person.sees
    person.keys("Ctrl+F", "Return")
    assert person.titles == ["plum"] and "Found in 1 of its messages" in person.sees
    marks = person.window.sessions.conversation.pane.extraSelections()
    assert [mark.cursor.selectedText() for mark in marks] == ["3 days", "ripen"]
    person.type("Search", "")
    assert person.titles == ["pear", "fig", "plum"]


def test_a_search_that_finds_nothing_names_the_nearest_word(open_window, fruit):
    person = open_window()
    search(person, "ripem")
    assert person.titles == [] and "Did you mean “ripen”?" in person.sees


def test_the_filters_narrow_the_list_and_the_search(open_window, machine, fruit):
    person = open_window()
    assert "Branch" not in person.sees
    person.press("Filters")
    last_week = (date.today() - timedelta(3)).isoformat()
    for hint, text, titles in [
        ("Any folder", "Shop", ["pear", "fig"]),
        ("Any folder", machine.project("farm"), ["plum"]),
        ("Any git branch", "FIG", ["fig"]),
        ("2026-03-31", "10d", ["pear", "fig"]),
        ("2026-04-30", last_week, ["fig", "plum"]),
    ]:
        person.press("Clear filters")
        fill_in(person, hint, text)
        assert person.titles == titles
    person.press("Filters (1)")
    search(person, "days")
    assert person.titles == ["fig", "plum"]
    person.keys("F5")
    assert person.titles == ["fig", "plum"]


def test_edited_files_and_tool_output(open_window, fruit, talk):
    edit = {"file_path": os.path.join(talk.directory, "src", "app.py"), "content": "x"}
    call = {"type": "tool_use", "id": "t1", "name": "Write", "input": edit}
    result = {"type": "tool_result", "tool_use_id": "t1", "content": "wrote a kumquat"}
    talk.user("write it").reply("call", [call]).user("result", [result]).reply("Done.").save()
    person = open_window()
    person.press("Filters")
    fill_in(person, "Any file", "src/app.py")
    assert person.titles == ["write it"]
    search(person, "kumquat")
    assert person.titles == [] and "search tool output too" in person.sees
    person.press("Search tool output too")
    person.select("write it")
    assert "Tool: wrote a kumquat" in person.sees


def test_a_filter_that_makes_no_sense_says_what_to_do(open_window, fruit):
    person = open_window()
    person.press("Filters")
    for hint, text, advice in [
        ("Any folder", "<b>attic", "no session's folder is called “<b>attic”. Choose one"),
        ("Any git branch", "none such", "No session passes the filters."),
        ("2026-03-31", "soon", "Used since: “soon” is not a time. Type a date such as"),
    ]:
        person.press("Clear filters")
        fill_in(person, hint, text)
        assert advice in person.sees
    fill_in(person, "2026-03-31", "1d")
    fill_in(person, "2026-04-30", "2w")
    assert "ends before it starts. Swap the two times." in person.sees
    person.press("Clear filters")
    assert len(person.titles) == 3 and "Swap" not in person.sees


def test_a_session_that_only_the_backup_has_is_found_and_restored(open_window, ccs, machine, fruit):
    ccs.applied("backup")
    os.unlink(path := machine.transcript_path("plum", machine.project("farm")))
    person = open_window()
    assert [row[2] for row in person.rows] == ["This machine", "This machine", "Backup only"]
    search(person, '"3 days"')
    assert "Only the backup has this" in person.sees and "Give it 3 days" in person.sees
    person.press("Restore")
    assert not os.path.exists(path)
    person.apply()
    assert os.path.exists(path) and "Where" not in headings(person)


def test_profiles_get_a_column_a_filter_and_a_hand_over(open_window, machine, fruit):
    os.makedirs(os.path.join(work := os.path.join(machine.home, ".claude-work"), "projects"))
    api.add_profile(api.Workspace(machine.home), work)
    person = open_window()
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QGuiApplication
    from PySide6.QtWidgets import QComboBox

    person.select("pear", "plum")
    person.press("Hand over", "Continue")
    person.apply()
    assert [row[2] for row in person.rows] == ["work", "default", "work"]
    person.press("Filters")
    person.qtbot.keyClick(person.visible(QComboBox)[0], Qt.Key.Key_End)
    person.wait()
    assert person.titles == ["pear", "plum"]
    person.select("plum")
    person.press("Copy resume command")
    assert f"CLAUDE_CONFIG_DIR={work} " in QGuiApplication.clipboard().text()
