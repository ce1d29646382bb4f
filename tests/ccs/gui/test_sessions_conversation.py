"""A conversation is laid out as Markdown, and nothing in it is more than text."""

import pytest


@pytest.fixture
def read(open_window, machine):
    """Opens a session with these replies, and gives the person and the pane."""

    def read_them(*replies, title="talk"):
        said = [text for reply in replies for text in (title, reply)]
        machine.transcript("talk", machine.project("shop"), said)
        person = open_window()
        person.select(person.titles[0])
        return person, person.window.sessions.conversation.pane

    return read_them


def formats_in(pane):
    block = pane.document().begin()
    while block.isValid():
        yield from (each.format for each in block.textFormats())
        block = block.next()


def test_markdown_is_laid_out(read):
    person, pane = read(
        "# Plan\n\n**Bold** `span` [docs](https://example.com/a)\n\n3. third\n7. seventh\n\n"
        "| name |\n|---|\n| cell |\n\n```python\nimport  os\n```"
    )
    at = pane.document().find
    assert not set("#*`|[") & set(pane.toPlainText())
    assert at("Plan").blockFormat().headingLevel() == 1
    assert at("Bold").charFormat().fontWeight() > at("docs").charFormat().fontWeight()
    assert at("seventh").currentList().itemText(at("seventh").block()) == "7."
    assert at("cell").currentTable().rows() == 2
    assert at("import").charFormat().foreground() != at("  os").charFormat().foreground()
    assert "docs (https://example.com/a)" in person.sees


def test_hostile_text_stays_text(read, tmp_path):
    picture = (tmp_path / "picture.png").as_uri()
    attacks = [
        f'<img src="{picture}"> <a href="{picture}">a</a> <h1>b</h1> &lt; <!-- c -->',
        f'</td></table></pre><style>p {{ display: none }}</style><body background="{picture}">',
        f"![d]({picture}) [e]({picture}) [f](javascript:alert(1))",
    ]
    places = ["{}", "`{}`", "# {}", "> - {}", "|{}|\n|-|", "```html\n{}\n```", "```{}\nx\n```"]
    replies = [place.format(attack) for attack in attacks for place in places]
    link = '![g](https://example.com/"><img/src=x>) <https://example.com/h>'
    person, pane = read(*replies, link)
    assert [pane.toPlainText().count(attack) for attack in attacks] == [len(places)] * 3
    assert 'https://example.com/"><img/src=x>' in person.sees
    assert not any(f.isImageFormat() or f.isAnchor() for f in formats_in(pane))
    assert "<img" not in pane.toHtml() and 'href="' not in pane.toHtml()


def test_the_pane_would_not_load_a_picture_even_if_asked(read, tmp_path):
    _, pane = read("Hello")
    from PySide6.QtGui import QImage

    picture = QImage(50, 3000, QImage.Format.Format_RGB32)
    path = str(tmp_path / "tall.png")
    assert picture.save(path)
    pane.show_html(f'<img src="{path}"><img src="file://{path}">')
    assert pane.document().size().height() < picture.height()


def test_control_characters_and_tooltips_are_harmless(read):
    person, pane = read("a\x1b[31mb\x00c\u202ed\ufdd0e\ufffcf\x07", title="<img src=x>\u202e")
    from PySide6.QtCore import Qt
    from PySide6.QtGui import QTextDocumentFragment

    assert "ab\ufffdc\ufffdd\ufffde\ufffdf\ufffd" in pane.toPlainText()
    tip = person.window.sessions.table.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert QTextDocumentFragment.fromHtml(tip).toPlainText() == "<img src=x>\ufffd"
    assert person.titles == ["<img src=x>\ufffd"]


def test_a_huge_message_comes_in_parts_and_a_search_goes_to_each_match(read):
    filler = "many words on a line of their own\n" * 4000
    person, pane = read(f"{filler}first quince\n{filler}second quince")
    assert "Part 1 of" in person.sees and len(pane.toPlainText()) < len(filler) / 2
    person.press("Later")
    assert "Part 2 of" in person.sees
    person.type("Search", "quince")
    person.press("Search")
    for expected in ("first quince", "second quince", "first quince"):
        assert pane.textCursor().block().text() == expected
        assert pane.viewport().rect().contains(pane.cursorRect())
        person.press("Next match")


def test_only_what_was_said_is_marked(read):
    person, pane = read("Ask claude about the shop", title="Claude's shop")
    person.type("Search", "CLAUDE shop")
    person.press("Search")
    lines = [mark.cursor.block().text() for mark in pane.extraSelections()]
    assert lines == ["Claude's shop"] * 2 + ["Ask claude about the shop"] * 2


def test_a_table_of_mostly_empty_cells_is_not_laid_out(read):
    table = "|a" * 50 + "|\n" + "|-" * 50 + "|\n" + "|x|\n" * 50
    assert table.strip() in read(table)[1].toPlainText()


@pytest.mark.parametrize("text", ["x" * 200_000, "\n" * 9000 + "x", "word " * 40_000], ids=len)
def test_the_parts_hold_all_of_a_message(open_window, text):
    from ccs import api
    from ccs.gui.sessions.parts import parts_of

    parts = parts_of([api.Turn("user", None, text)])
    assert len(parts) > 1 and "".join(each.text for part in parts for each in part) == text
