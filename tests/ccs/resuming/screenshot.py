"""Draws the picker on made-up sessions: python -m tests.ccs.resuming.screenshot FILE [WORDS]."""

import argparse
import os
import tempfile
from pathlib import Path

from rich.cells import cell_len
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.ccs.resuming.resume_support import Desk, break_thread
from tests.support.terminal import Terminal

BACKGROUND, FOREGROUND = (24, 26, 33), (220, 223, 228)
COLOURS = [(24, 26, 33), (235, 111, 120), (152, 195, 121), (229, 192, 123), (97, 175, 239)]
COLOURS += [(198, 140, 231), (86, 192, 204), FOREGROUND]
ANSWER = """\
Found it: `charge()` takes a **connection** for each retry, and returns it only on success. \
After five timeouts the pool is empty.

```python
for attempt in range(retries):
    with pool.connection() as db:  # returned on any exit
        return gateway.charge(db, order)
```"""
SESSIONS = [
    ("Checkout hangs under load", "shop", 3, ["Why does the connection pool run dry?", ANSWER]),
    ("Move the orders table to Postgres 17", "shop", 30, "Size the connection pool for pgbouncer."),
    ("Flaky integration tests", "shop", 75, "Each test leaks a connection from the pool."),
    ("Dark mode for the basket", "shop", 8, "Use the system's colour scheme."),
    ("Redis timeouts in the worker", "billing", 900, "Is the connection pool shared after a fork?"),
    ("Rate limits for the public API", "gateway", 50, "Keep one pool, and a connection per host."),
    ("Invoice PDF layout", "billing", 120, "The totals overlap the footer."),
    ("Plan the load test", "infra", 400, "Watch the pool and the connection count."),
    ("Release notes for 2.4", "notes", 200, "Sum up the changes since 2.3."),
]


def made_up_desk(root):
    ann, laptop = Desk(root, "ann"), Desk(root, "laptop")
    for title, project, hours, said in SESSIONS:
        said = said if isinstance(said, list) else [said, "On it.", "Go on.", "Done."]
        with ann.begin(title, ann.project(project), said, hours).open("a") as file:
            print(f'{{"type":"custom-title","customTitle":"{title}"}}', file=file)
    broken, swept, travelled = (
        ann.path(s[0], ann.project(s[1])) for s in (SESSIONS[2], *SESSIONS[4:6])
    )
    break_thread(broken, "Go on.")
    ann.ccs.applied("backup", root / "library")
    swept.unlink()
    laptop.shop = laptop.project("gateway")
    laptop.ccs("library", "use", root / "library")
    laptop.ccs.applied("restore", travelled.stem)
    laptop.say("One more thing.", SESSIONS[5][0])
    laptop.ccs.applied("backup")
    return ann


def draw(screen, size, path):
    """Save what `tmux capture-pane -e` gave as an image."""
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtCore import QRect
    from PySide6.QtGui import QColor, QFont, QGuiApplication, QImage, QPainter

    _application = QGuiApplication.instance() or QGuiApplication([])
    theme, (wide, high, margin) = TerminalTheme(BACKGROUND, FOREGROUND, COLOURS), (9, 18, 14)
    shape = size[0] * wide + 2 * margin, size[1] * high + 2 * margin
    image = QImage(*shape, QImage.Format.Format_RGB32)
    image.fill(QColor(*BACKGROUND))
    with QPainter(image) as painter:
        for row, line in enumerate(Text.from_ansi(screen).split()):
            left, top = margin, margin + row * high
            for text, style, _ in line.render(Console()):
                style = style or Console().get_style("none")
                ink = QColor(*(style.color.get_truecolor(theme) if style.color else FOREGROUND))
                ink.setAlpha(135 if style.dim else 255)
                if style.reverse:
                    painter.fillRect(QRect(left, top, cell_len(text) * wide, high), ink)
                    ink = QColor(*BACKGROUND)
                font = QFont("DejaVu Sans Mono", weight=700 if style.bold else 400)
                font.setPixelSize(15)
                font.setItalic(bool(style.italic))
                font.setUnderline(bool(style.underline))
                font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
                painter.setFont(font)
                painter.setPen(ink)
                for character in text:
                    painter.drawText(left, top + 14, character)
                    left += cell_len(character) * wide
    shades = [_between(BACKGROUND, ink, step / 10) for ink in COLOURS[1:] for step in range(11)]
    image.convertToFormat(QImage.Format.Format_Indexed8, shades).save(str(path), quality=0)


def _between(first, second, share):
    """A colour between two others, as a number. A short palette makes a small file."""
    parts = zip(first, second, strict=True)
    return int.from_bytes(bytes([255, *(round(a + (b - a) * share) for a, b in parts)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("words", nargs="?", default="pool connection")
    parser.add_argument("--size", type=int, nargs=2, default=(88, 25))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ann = made_up_desk(Path(scratch).resolve())
        terminal = Terminal(ann.home, ann.bin, ann.shop, arguments.size)
        try:
            terminal.run("ccs resume")
            terminal.shows("[mend]")
            terminal.type(arguments.words)
            terminal.shows(arguments.words, "match 1" if arguments.words else "You")
            terminal.until(lambda screen: "searching" not in screen)
            draw(terminal.screen(styled=True), arguments.size, arguments.file)
        finally:
            terminal.close()


if __name__ == "__main__":
    main()
