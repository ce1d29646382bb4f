from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication

_SHEET = """
#navigation { background: rgba(128, 128, 128, 22); border: none; padding: 12px 8px; outline: 0; }
#navigation::item { padding: 9px 12px; margin: 1px 0; border: 1px solid transparent;
    border-radius: 6px; }
#navigation::item:selected { background: rgba(128, 128, 128, 60); color: palette(text); }
#navigation::item:focus { border-color: palette(highlight); }
#card { background: palette(base); border: 1px solid rgba(128, 128, 128, 70); border-radius: 8px; }
#notice { background: rgba(230, 160, 30, 45); border: 1px solid rgba(230, 160, 30, 130);
    border-radius: 8px; }
#pressing { background: palette(base); border: 1px solid rgba(128, 128, 128, 70);
    border-left: 4px solid #f0b13c; border-radius: 8px; }
QScrollArea, #scrolled { background: transparent; border: none; }
#cardbar:vertical { background: transparent; width: 16px; margin-left: 8px; }
#cardbar::handle:vertical { background: rgba(128, 128, 128, 130);
    border-radius: 4px; min-height: 24px; }
#cardbar::add-line, #cardbar::sub-line { height: 0; }
#cardbar::add-page, #cardbar::sub-page { background: none; }
QTableView, QPlainTextEdit { border: 1px solid rgba(128, 128, 128, 70); }
QTableView { outline: 0; }
QLineEdit:focus, QTableView:focus, QPlainTextEdit:focus { border-color: palette(highlight); }
QTableView::item { padding: 0 5px; border: none; }
QTableView::item:selected { background: #2f6fc4; color: white; }
QTableView::item:focus { background: #285fa8; color: white; }
QLineEdit { border: 1px solid rgba(128, 128, 128, 110); border-radius: 5px; }
QCheckBox::indicator:unchecked:enabled { border: 1px solid rgba(128, 128, 128, 200);
    border-radius: 2px; width: 12px; height: 12px; }
QHeaderView::section { background: palette(base); padding: 6px 8px; border: none;
    border-bottom: 1px solid rgba(128, 128, 128, 70); }
QPushButton { padding: 6px 12px; background: rgba(128, 128, 128, 28); border-radius: 6px;
    border: 1px solid rgba(128, 128, 128, 90); }
QPushButton:hover, QPushButton:pressed { background: rgba(128, 128, 128, 60); }
QPushButton:focus { border-color: palette(highlight); }
QPushButton#primary:enabled { background: #2f6fc4; border-color: #2f6fc4; color: white; }
QPushButton#primary:hover { background: #285fa8; }
QPushButton#primary:focus { border-color: palette(text); }
QPushButton:disabled { background: transparent; border-color: rgba(128, 128, 128, 50); }
QPushButton#link { background: transparent; border-color: transparent; padding: 1px 0;
    text-decoration: underline; }
QPushButton#link:focus { border-color: palette(highlight); }
QSplitter::handle { background: transparent; }
QPushButton:checked { background: rgba(128, 128, 128, 90); }
QTextEdit { border: 1px solid rgba(128, 128, 128, 70); }
QTextEdit:focus { border-color: palette(highlight); }
"""


def follow_system(application: QApplication) -> None:
    """Style the application in the system's light or dark colours, their tints and one blue."""
    application.setStyle("Fusion")  # takes the system's light or dark palette everywhere
    _restyle(application)
    # A sheet reads the palette once, so set it again. Queued: the palette changes after the signal.
    application.styleHints().colorSchemeChanged.connect(
        lambda: _restyle(application), Qt.ConnectionType.QueuedConnection
    )


def _restyle(application: QApplication) -> None:
    # Qt's own colour for dimmed text is too faint for sentences that are meant to be read.
    text = application.palette().text().color()
    quiet = f"#quiet {{ color: rgba({text.red()}, {text.green()}, {text.blue()}, 170); }}"
    # Fusion draws a ticked box in a darker shade of the window's colour, which a dark card hides.
    boxes = QPalette(application.palette())
    if text.lightness() > 128:
        boxes.setColor(QPalette.ColorRole.Window, text.darker(150))
    application.setPalette(boxes, "QCheckBox")  # type: ignore[arg-type]  # it takes no bytes
    application.setStyleSheet(_SHEET + quiet)
