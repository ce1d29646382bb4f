"""What the window shows, and how it starts."""

import os
import sys

import pytest

from ccs.claude.running.processes import ProcessListError
from ccs.core.workspace import DEMO_MARK
from ccs.gui.main import main
from tests.support.cli import fields_of, run_child


@pytest.fixture
def three(machine):
    work, personal = machine.sidebar("work"), machine.sidebar("personal")
    machine.sign_in("work")
    for hours, name in enumerate(["pear", "Quince", "apple"], 1):
        directory = machine.project("orchard" if name == "apple" else "shop")
        machine.transcript(name, directory, ["Is it ripe?", f"Give it {hours} days."], hours)
        machine.row(work, name, directory, hours_ago=hours)
    machine.row(personal, "apple", directory, hours_ago=3, isArchived=True)
    return work


def test_the_keyboard_alone_sorts_and_archives(open_window, machine, three):
    person = open_window()
    person.keys("Ctrl+F", "Return", "Down", "Up", "Ctrl+S")
    assert person.titles == ["apple", "pear", "Quince"]
    person.keys("Alt+H")
    assert "Archive 1 session" in person.sees
    person.keys("Return")
    assert not fields_of(machine.row_path(three, "pear"))["isArchived"]
    person.keys("Alt+H", "Alt+A")
    assert fields_of(machine.row_path(three, "pear"))["isArchived"]
    person.keys("Esc", "Ctrl+5")
    assert "1 operation" in person.sees


def test_find_works_from_any_view_and_enter_picks_the_first_match(open_window, three):
    person = open_window()
    person.keys("Ctrl+3", "Ctrl+F", "Q", "U", "Return")
    assert person.titles == ["Quince"]
    assert "Give it 2 days." in person.sees


def test_the_list_has_the_room_until_a_session_is_read(open_window, three):
    person = open_window()
    page = person.window.sessions
    assert page.table.height() > 2 * page.conversation.height()
    person.select("pear")
    person.qtbot.waitUntil(lambda: page.table.height() < page.conversation.height())


def test_markup_is_shown_as_text(open_window, machine):
    markup, shop = "<h1>big</h1> &amp; <img src=x>", machine.project("shop")
    machine.transcript("odd", shop, [markup])
    machine.row(machine.sidebar("work"), "odd", shop, title=markup)
    person = open_window()
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QLabel

    person.select(markup)
    assert person.sees.count(markup) == 2  # the title, and what was said
    for action in ("Move to folder", "Archive"):
        person.press(action)
        assert markup in person.sees
        assert {label.textFormat() for label in person.visible(QLabel)} == {Qt.TextFormat.PlainText}
        person.press("Cancel")


def test_an_empty_machine_is_explained(open_window, machine):
    person = open_window()
    assert "No sessions yet" in person.sees and machine.config in person.sees
    for view, words in [
        ("Accounts", "1 profile"),
        ("Health", "All is well"),
        ("Backup", "Nothing to back up"),
        ("History", "No changes yet"),
    ]:
        person.go(view)
        assert words in person.sees


def test_health_puts_problems_first(open_window, machine, three):
    machine.transcript("lost", machine.project("shop"), entrypoint="cli")
    machine.write(machine.row_path(three, "pear"), b"{")
    person = open_window()
    person.go("Health")
    assert person.sees.index("Damaged entry") < person.sees.index("Good to know")
    assert person.sees.index("Good to know") < person.sees.index("Started outside")


def test_the_banner_gives_the_guard_s_words_and_apply_is_off(open_window, machine, three):
    def hidden(system):
        raise ProcessListError("no access")

    os.unlink(os.path.join(machine.home, DEMO_MARK))
    person = open_window(processes=hidden)
    assert "the Claude desktop app may be open" in person.sees
    person.select("pear")
    person.press("Archive")
    assert "the Claude desktop app may be open" in person.sees
    assert not person.button("Apply").isEnabled()


def test_without_qt_it_says_how_to_install_it(machine):
    program = (
        "import sys; sys.modules['PySide6'] = None; "
        "from ccs.gui.main import main; sys.exit(main(sys.argv[1:]))"
    )
    result = run_child([sys.executable, "-c", program, "--home", machine.home])
    assert result.code == 1
    assert "pip install" in result.err and "Traceback" not in result.err


def test_a_missing_home_is_shown_in_a_window(open_window, tmp_path, capsys, monkeypatch):
    from PySide6.QtCore import QTimer

    person, absent, seen = open_window(), tmp_path / "absent", []

    def look_and_quit():
        seen.append(person.sees)
        person.press("Try again")
        seen.append(person.sees)
        person.press("Quit")

    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr("ccs.gui.window.follow_system", lambda application: None)
    QTimer.singleShot(0, look_and_quit)
    assert main(["--home", str(absent)]) == 1
    assert [f"The home folder {absent} does not exist." in each for each in seen] == [True, True]
    assert "absent" in capsys.readouterr().err


def test_with_no_display_a_home_that_does_not_exist_is_refused(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("ccs.gui.main._has_a_display", lambda: False)
    assert main(["--home", str(tmp_path / "absent")]) == 1
    assert "absent" in capsys.readouterr().err


def test_the_shortcut_options(machine, capsys):
    assert main(["--home", machine.home, "--install-shortcut"]) == 0
    path = capsys.readouterr().out.removeprefix("Wrote ").strip()
    assert path.startswith(machine.home) and os.path.exists(path)
    assert main(["--home", machine.home, "--remove-shortcut"]) == 0
    assert not os.path.exists(path)
