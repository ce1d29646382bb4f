"""The pane that shows a conversation's text, with what was searched for marked."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRegularExpression, Qt, QUrl
from PySide6.QtGui import QColor, QFontDatabase, QImage, QTextCharFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QTextEdit

_MOST_MARKS = 500
_NOT_SAID = 1  # the user state of a block that the window wrote, in which nothing is marked
_SHEET = """
p, ul, table {{ margin-top: 6px; margin-bottom: 6px; }}
ol {{ margin-top: 2px; margin-bottom: 2px; }}
h1, h2, h3, h4, h5, h6 {{ margin-top: 10px; margin-bottom: 4px; font-weight: 600; }}
h1, h2 {{ font-size: large; }}
h3, h4, h5, h6 {{ font-size: medium; }}
code, pre {{ font-family: "{fixed}", monospace; white-space: pre-wrap; margin: 0; }}
code, th, .code {{ background-color: {tint}; }}
th {{ text-align: left; }}
blockquote {{ margin-left: 18px; color: {quiet}; }}
.grid {{ border-collapse: collapse; border-color: {line}; border-style: solid; }}
.title {{ font-size: large; font-weight: 600; margin-top: 0; margin-bottom: 2px; }}
.about, .language {{ color: {quiet}; margin-top: 0; margin-bottom: 2px; }}
.language {{ font-size: small; }}
.speaker {{ margin-top: 14px; margin-bottom: 0; }}
.title, .about, .speaker {{ -qt-user-state: {not_said}; }}
.user {{ color: {blue}; font-weight: 600; }}
.other {{ color: {orange}; font-weight: 600; }}
.quiet {{ color: {quiet}; }}
.keyword {{ color: {blue}; }}
.string {{ color: {green}; }}
.number, .removed {{ color: {orange}; }}
"""
_COLOURS = {  # in a light window, and in a dark one
    "quiet": ("#666666", "#a6a6a6"),
    "tint": ("#f0f1f3", "#383a3e"),
    "line": ("#cfd2d6", "#5a5d62"),
    "blue": ("#2560b0", "#82b4f5"),
    "green": ("#22703a", "#8fd19e"),
    "orange": ("#a84a1c", "#f0a074"),
}


class _SealedDocument(QTextDocument):
    """Loads nothing. Its HTML names no resource; this is a second guard, should that fail."""

    def loadResource(self, kind: int, name: QUrl | str) -> QImage:
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)  # given none, Qt opens the file itself
        blank.fill(Qt.GlobalColor.transparent)
        return blank


class Pane(QTextEdit):
    """Read-only text that can be selected and copied. Unlike QTextBrowser, it follows no link."""

    def __init__(self) -> None:
        super().__init__()
        self._html = ""
        self._phrases: Sequence[str] = ()
        self._marks: list[QTextCursor] = []
        self._current = 0
        self.setDocument(_SealedDocument(self))
        self.setAccessibleName("Conversation")
        self.setReadOnly(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        flags = Qt.TextInteractionFlag
        self.setTextInteractionFlags(flags.TextSelectableByMouse | flags.TextSelectableByKeyboard)
        self.document().setDocumentMargin(12)
        self.document().setIndentWidth(24)

    def show_html(self, html: str, phrases: Sequence[str] = ()) -> None:
        """Show HTML that `ccs.views.rich_text` made, and mark the phrases in any letter case."""
        self._html, self._phrases = html, phrases
        is_dark = self.palette().text().color().lightness() > 128
        colours = {name: pair[is_dark] for name, pair in _COLOURS.items()}
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()
        self.setExtraSelections([])
        self._marks, self._current = [], -1
        sheet = _SHEET.format(fixed=fixed, not_said=_NOT_SAID, **colours)
        self.document().setDefaultStyleSheet(sheet)
        self.setHtml(html)
        if phrases:
            self._find(phrases)
            self._paint_marks()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self._html:
            place = self.verticalScrollBar().value()
            self.show_html(self._html, self._phrases)
            self.verticalScrollBar().setValue(place)

    def go_to_next_mark(self) -> bool:
        """Scroll to the next marked phrase. False if there is no further one."""
        if self._current + 1 >= len(self._marks):
            return False
        self._current += 1
        self._paint_marks()
        cursor = QTextCursor(self._marks[self._current])
        cursor.clearSelection()
        self.setTextCursor(cursor)
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect().center().y() - self.viewport().height() // 2)
        return True

    def _find(self, phrases: Sequence[str]) -> None:
        spelt = (r"\s+".join(map(QRegularExpression.escape, each.split())) for each in phrases)
        pattern, document = QRegularExpression("|".join(spelt)), self.document()
        cursor = document.find(pattern)
        while not cursor.isNull() and len(self._marks) < _MOST_MARKS:
            if cursor.block().userState() != _NOT_SAID:
                self._marks.append(cursor)
            cursor = document.find(pattern, cursor)

    def _paint_marks(self) -> None:
        selections = []
        for number, cursor in enumerate(self._marks):
            selection, look = QTextEdit.ExtraSelection(), QTextCharFormat()
            look.setBackground(QColor("#ffb340" if number == self._current else "#ffe58a"))
            look.setForeground(QColor("black"))
            selection.cursor, selection.format = cursor, look
            selections.append(selection)
        self.setExtraSelections(selections)
