"""Uses the window as a person does: by what is visible and enabled."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTextEdit,
)

from ccs.gui.attention import BADGE
from ccs.gui.health.cards import Card
from ccs.gui.table import Table
from ccs.gui.window import Window
from ccs.gui.work import Lane

LEFT = Qt.MouseButton.LeftButton


class Person:
    def __init__(self, qtbot, open_workspace):
        self.qtbot, self.window = qtbot, Window(open_workspace)
        qtbot.addWidget(self.window)
        self.window.show()
        self.wait()

    def wait(self):
        lanes = self.window.findChildren(Lane)
        self.qtbot.waitUntil(
            lambda: not self.window.isVisible() or not any(lane.pending for lane in lanes),
            timeout=30_000,
        )
        QApplication.sendPostedEvents()  # by which Qt shows what was added to a layout

    def visible(self, kind):
        front = QApplication.activeModalWidget() or self.window
        return [widget for widget in front.findChildren(kind) if widget.isVisible()]

    @property
    def sees(self):
        texts = [label.text() for label in self.visible(QLabel)]
        boxes = self.visible(QPlainTextEdit) + self.visible(QTextEdit)
        return "\n".join(texts + [box.toPlainText() for box in boxes])

    @property
    def reads(self):
        """What is seen, and the words of the buttons and fields too."""
        buttons = [each.text().replace("&", "") for each in self.visible(QAbstractButton)]
        fields = [f"{f.placeholderText()} {f.displayText()}" for f in self.visible(QLineEdit)]
        return "\n".join([self.sees, *buttons, *fields])

    @property
    def badges(self):
        views = self.window.navigation
        items = map(views.item, range(views.count()))
        return {item.text(): item.data(BADGE) for item in items if item.data(BADGE)}

    @property
    def rows(self):
        model = self.visible(Table)[0].model()
        columns = range(model.columnCount())
        return [[model.index(r, c).data() for c in columns] for r in range(model.rowCount())]

    @property
    def titles(self):
        return [row[0] for row in self.rows]

    def button(self, text):
        buttons = self.visible(QAbstractButton)
        return next(b for b in buttons if b.text().replace("&", "").rstrip("…") == text)

    def press(self, *texts, wait=True):
        for text in texts:
            button = self.button(text)
            assert button.isEnabled(), f"{text} is disabled:\n{self.sees}"
            self.qtbot.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
            if wait:
                self.wait()

    def press_in(self, title, text):
        """Press a button of the card in Health whose heading starts so."""
        [card] = [each for each in self.visible(Card) if each.accessibleName().startswith(title)]
        [button] = [b for b in card.findChildren(QAbstractButton) if b.text() == f"{text}…"]
        self.qtbot.mouseClick(button, LEFT)
        self.wait()

    def apply(self):
        self.press("Apply")
        assert "Done" in self.sees
        self.press("Close")

    def go(self, title):
        views = self.window.navigation
        [item] = views.findItems(title, Qt.MatchFlag.MatchExactly)
        self.qtbot.mouseClick(views.viewport(), LEFT, pos=views.visualItemRect(item).center())
        self.wait()

    def select(self, *titles):
        table, keys = self.visible(Table)[0], Qt.KeyboardModifier.NoModifier
        for title in titles:
            cell = table.visualRect(table.model().index(self.titles.index(title), 0))
            self.qtbot.mouseClick(table.viewport(), LEFT, keys, cell.center())
            keys = Qt.KeyboardModifier.ControlModifier
        self.wait()

    def type(self, hint, text):
        field = next(f for f in self.visible(QLineEdit) if f.placeholderText().startswith(hint))
        field.clear()
        self.qtbot.keyClicks(field, text)
        self.wait()

    def choose(self, path):
        box = self.visible(QComboBox)[0]
        assert box.findData(path) >= 0
        box.setCurrentIndex(box.findData(path))

    def keys(self, *sequences):
        for sequence in sequences:
            front = QApplication.activeModalWidget() or self.window
            front.activateWindow()
            self.qtbot.waitUntil(front.isActiveWindow)
            self.qtbot.keySequence(front.focusWidget() or front, sequence)
            # Qt holds a button down for a moment when its letter is typed.
            self.qtbot.waitUntil(lambda: not any(b.isDown() for b in self.visible(QAbstractButton)))
            self.wait()
