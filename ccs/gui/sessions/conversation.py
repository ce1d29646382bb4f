"""The selected session's conversation, which is read and rendered off the main thread."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from ccs import api
from ccs.gui.page import Desk
from ccs.gui.sessions.columns import title_of
from ccs.gui.sessions.pane import Pane
from ccs.gui.sessions.parts import Passage, parts_of
from ccs.gui.widgets import button, column, label, moment, row
from ccs.gui.wording import IN_WINDOW
from ccs.gui.work import Lane
from ccs.messages import count
from ccs.views.lines import SPEAKERS


class Subject(NamedTuple):
    """A session to show, what to say under its title, and the phrases to mark."""

    session: api.SessionSummary
    about: Sequence[str]
    phrases: Sequence[str]


class _Text(NamedTuple):
    """A conversation that has been read."""

    subject: Subject
    notes: list[str]
    parts: list[list[Passage]]
    matching: list[int]  # the parts that have a phrase


class Conversation(QWidget):
    """The pane, and under it the buttons that go to another part or to the next match."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._lane = desk, Lane(desk)
        self._wanted: Subject | None = None
        self._text: _Text | None = None
        self._part = 0
        self.pane, self._place = Pane(), label(quiet=True)
        self._earlier = button("&Earlier", lambda: self._turn_to(self._part - 1))
        self._later = button("&Later", lambda: self._turn_to(self._part + 1))
        self._next = button("Next m&atch", self._go_to_next_match)
        self._bar, buttons = QWidget(), row(self._place, self._earlier, self._later, self._next)
        buttons.setStretch(0, 1)
        self._bar.setLayout(buttons)
        self._bar.hide()
        self.setLayout(column(self.pane, self._bar))

    def show_subject(self, subject: Subject | None, otherwise: str) -> None:
        """Read a session in the background and show it. With None, show the words `otherwise`."""
        self.pane.setPlaceholderText("Reading…" if subject else otherwise)
        if subject == self._wanted:
            return
        self._wanted, self._text = subject, None
        self.pane.show_html("")

        def show(text: _Text | None) -> None:
            if text and self._wanted is subject:
                self._text = text
                self._turn_to(next(iter(text.matching), 0), to_match=bool(text.matching))

        if subject:
            self._lane.run(partial(self._read, subject), show, partial(self._fail, subject))
        else:
            self._bar.hide()

    def _fail(self, subject: Subject, why: str) -> None:
        if self._wanted is subject:
            self._bar.hide()
            self.pane.setPlainText(why)

    def _read(self, subject: Subject) -> _Text | None:
        if self._wanted is not subject:
            return None
        session, notes = subject.session, list[str]()
        reading = api.reading(self._desk.open_workspace(), session, notes.append)
        notes = list(map(IN_WINDOW.text, notes))
        if session.size is None:
            notes.append("Its conversation is not on this machine.")
        if others := len(reading.threads) - 1:
            rest = count(others, "other thread")
            notes.append(f"This is the thread that a resume takes. The session has {rest}.")
        parts = parts_of(reading.turns(1))
        phrases = [phrase.casefold() for phrase in subject.phrases]
        matching = [n for n, part in enumerate(parts) if phrases and _has_any(part, phrases)]
        if isinstance(session, api.SearchResult) and session.matches and not matching:
            notes.append("Found outside the conversation below:")
            notes += (f"{SPEAKERS[match.role]}: {match.excerpt}" for match in session.matches)
        return _Text(subject, notes, parts, matching)

    def _turn_to(self, part: int, *, to_match: bool = False) -> None:
        if not (text := self._text) or not 0 <= part < len(text.parts):
            return
        self._part = part

        def is_wanted() -> bool:
            return self._text is text and self._part == part

        def render() -> str:
            return "".join(_html(text, part)) if is_wanted() else ""

        def show(html: str) -> None:
            if is_wanted():
                self._show_bar(text)
                self.pane.show_html(html, text.subject.phrases)
                if to_match:
                    self.pane.go_to_next_mark()

        self._lane.run(render, show, partial(self._fail, text.subject))

    def _show_bar(self, text: _Text) -> None:
        session, total = text.subject.session, len(text.parts)
        said = [f"Part {self._part + 1:,} of {total:,}"] if total > 1 else []
        if isinstance(session, api.SearchResult):
            place = f"{session.match_count:,} of its messages" if session.matches else "its title"
            said.append(f"Found in {place}")
        self._place.setText(" · ".join(said))
        for each, leads_on in (self._earlier, self._part), (self._later, total - 1 - self._part):
            each.setVisible(total > 1)
            each.setEnabled(bool(leads_on))
        self._next.setVisible(bool(text.matching))
        self._bar.setVisible(bool(said))

    def _go_to_next_match(self) -> None:
        if self._text and self._text.matching and not self.pane.go_to_next_mark():
            later = (part for part in self._text.matching if part > self._part)
            self._turn_to(next(later, self._text.matching[0]), to_match=True)


def _has_any(part: list[Passage], phrases: list[str]) -> bool:
    said = " ".join(" ".join(passage.text for passage in part).casefold().split())
    return any(phrase in said for phrase in phrases)


def _html(text: _Text, part: int) -> Iterator[str]:
    from ccs.views.rich_text import rich_text, verbatim  # not before the window is on the screen

    yield verbatim(" ".join(title_of(text.subject.session).split()), "title")
    yield from (verbatim(line, "about") for line in text.subject.about)
    yield from map(verbatim, text.notes)
    role = None
    for passage in text.parts[part]:
        if passage.turn.role != role:
            role = passage.turn.role
            who = f'<span class="{"user" if role == "user" else "other"}">{SPEAKERS[role]}</span>'
            when = f'<span class="quiet">{moment(passage.turn.at)}</span>'
            yield f'<p class="speaker">{who} {when}</p>'
        yield rich_text(passage.text) if passage.is_whole else verbatim(passage.text)
