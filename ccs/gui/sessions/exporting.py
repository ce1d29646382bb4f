"""Asks where to export a conversation, writes it, and says what the file holds."""

import os
import re
from collections.abc import Callable

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QWidget

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.widgets import button, column, heading, label, row
from ccs.messages import count

_KINDS = {  # the file's ending, and whether tool calls go in
    "Web page (*.html)": ("html", False),
    "Web page with tool calls (*.html)": ("html", True),
    "Markdown (*.md)": ("md", False),
    "Markdown with tool calls (*.md)": ("md", True),
}
_LONGEST_NAME = 60


def ask_to_export(parent: QWidget, desk: Desk, session: api.SessionSummary, file: str = "") -> None:
    """Open a save dialog, at `file` or else in the documents folder, and export on Save."""
    dialog = QFileDialog(parent, "Export the conversation")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)  # an export never overwrites
    dialog.setNameFilters(list(_KINDS))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setDirectory(os.path.dirname(file) or _usual_folder())
    words = re.findall(r"\w+", session.title or "")
    dialog.selectFile(os.path.basename(file) or "-".join(words)[:_LONGEST_NAME] or "conversation")

    def save() -> None:
        path, (ending, tools) = dialog.selectedFiles()[0], _KINDS[dialog.selectedNameFilter()]
        if not path.lower().endswith((".html", ".htm", ".md")):
            path += f".{ending}"

        def write() -> api.Export:
            return api.export(desk.open_workspace(), session, path, tools=tools)

        def done(export: api.Export) -> None:
            calls = f" and {count(export.tool_calls, 'tool call')}" * tools
            wrote = f"Wrote {count(export.turns, 'message')}{calls} to {export.path}"
            _Report(parent, "Exported", "\n\n".join([wrote, *export.notes]))

        def failed(why: str) -> None:
            _Report(parent, "Not exported", why, lambda: ask_to_export(parent, desk, session, path))

        desk.lane.run(write, done, failed)

    dialog.accepted.connect(save)
    dialog.open()


def _usual_folder() -> str:
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return documents if os.path.isdir(documents) else os.path.expanduser("~")


class _Report(QDialog):
    """Says how an export went. With `again`, it offers another try."""

    def __init__(
        self, parent: QWidget, title: str, text: str, again: Callable[[], object] | None = None
    ) -> None:
        super().__init__(parent)
        buttons = [button("Close", self.reject)]
        if again:
            buttons.append(button("Choose another name…", self.accept, primary=True))
            self.accepted.connect(again)
        layout = column(heading(title), label(text), row(None, *buttons))
        layout.setContentsMargins(20, 18, 20, 18)
        self.setLayout(layout)
        buttons[-1].setDefault(True)
        self.setWindowTitle(title)
        self.setMinimumWidth(560)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.open()
