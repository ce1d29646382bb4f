from PySide6.QtCore import Qt

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.widgets import Reader, moment
from ccs.gui.work import Lane
from ccs.messages import count
from ccs.views.lines import GAP, SPEAKERS, Line

_MOST_CHARACTERS = 200_000


class Conversation(Reader):
    """The preview of the selected session's conversation, which is read off the main thread."""

    def __init__(self, desk: Desk) -> None:
        super().__init__("Conversation", "Select a session to read it.")
        self.setTextInteractionFlags(
            self.textInteractionFlags() | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self._desk, self._lane = desk, Lane(desk)
        self._wanted: api.SessionSummary | None = None

    def show_session(self, session: api.SessionSummary | None) -> None:
        """Read a session in the background and show it. None clears the preview."""
        if session == self._wanted:
            return
        self._wanted = session
        self.clear()

        def show(lines: list[Line]) -> None:
            if self._wanted is session:
                self.show_lines(lines)

        if session:
            self._lane.run(lambda: self._read(session), show, lambda why: show([("plain", why)]))

    def _read(self, session: api.SessionSummary) -> list[Line]:
        if self._wanted is not session:
            return []
        lines: list[Line] = [
            ("strong", session.title or "Untitled"),
            ("quiet", " · ".join(filter(None, (session.cwd, session.id)))),
            GAP,
        ]
        if isinstance(session, api.SearchResult):
            place = f"{session.match_count:,} of its messages" if session.matches else "its title"
            lines.append(("strong", f"Found in {place}"))
            lines += [*(("plain", match.excerpt) for match in session.matches), GAP]
        if session.size is None:
            lines.append(("plain", "Its transcript is not on this machine."))
        room, workspace = _MOST_CHARACTERS, self._desk.open_workspace()
        reading = api.reading(workspace, session, lambda why: lines.append(("quiet", why)))
        if others := len(reading.threads) - 1:
            rest = f"`ccs show` in a terminal lists {count(others, 'other thread')}."
            lines += [("quiet", f"This is the thread that a resume takes. {rest}"), GAP]
        for turn in reading.turns(1):
            speaker = SPEAKERS[turn.role]
            lines.extend([("strong", speaker), ("plain", turn.text[:room]), GAP])
            room -= len(turn.text)
            if room <= 0 or self._wanted is not session:
                rest = (
                    f"The preview ends at {moment(turn.at)}. `ccs show` in a terminal has it all."
                )
                lines.append(("quiet", rest))
                break
        return lines
