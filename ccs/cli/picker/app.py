"""Opens the picker on the terminal, and binds its keys."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from prompt_toolkit.application import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.filters import Condition
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import (
    BufferControl,
    FormattedTextControl,
    HSplit,
    Layout,
    VSplit,
    Window,
)
from prompt_toolkit.layout.processors import (
    AfterInput,
    ConditionalProcessor,
    Processor,
    Transformation,
    TransformationInput,
)
from prompt_toolkit.output import create_output
from prompt_toolkit.styles import Style

from ccs import api
from ccs.cli.picker.cells import Line, steady
from ccs.cli.picker.choice import Choice
from ccs.cli.picker.screen import STYLES, Panes, key_help, tally
from ccs.cli.picker.worker import Job, Worker
from ccs.cli.redaction import Redactor, printable

_ESCAPE_SECONDS = 0.05  # an Esc that nothing follows so soon is the key itself
# Python's usual 5 ms would be paid after each system call, while the worker is busy.
_THREAD_SWITCH_SECONDS = 0.0005


class Picker:
    """Lets a person choose a session. It draws on stderr, so that stdout can be captured."""

    def __init__(
        self,
        workspace: api.Workspace,
        candidates: api.Candidates,
        redactor: Redactor,
        action: str,
        warnings: Sequence[str],
    ) -> None:
        """`action` says what Enter does. `warnings` are shown, also those that a search adds."""
        self._worker = Worker(lambda error: self._post(partial(self._close, error)))
        self._choice = Choice(workspace, candidates, redactor, self._worker, self._post)
        self._panes = Panes(self._choice, warnings)
        self._typed = Buffer(multiline=False, on_text_changed=lambda b: self._choice.type(b.text))
        self._app: Application[api.SessionSummary | None] = Application(
            self._layout(action),
            Style.from_dict(STYLES),
            include_default_pygments_style=False,
            key_bindings=self._keys(),
            full_screen=True,
            max_render_postpone_time=None,
            output=create_output(sys.stderr),
        )
        self._app.ttimeoutlen = self._app.timeoutlen = _ESCAPE_SECONDS

    @property
    def words(self) -> Sequence[str]:
        """The words that the sessions shown were found by."""
        return self._choice.words

    def pick(self, text: str, found: Sequence[api.SessionSummary]) -> api.SessionSummary | None:
        """Open with `text` typed and its results shown. None if the person leaves."""
        text = printable(text)
        self._choice.begin_with(text, found)
        self._typed.text, self._typed.cursor_position = text, len(text)
        self._app.after_render += self._start_working
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_THREAD_SWITCH_SECONDS)
        try:
            return self._app.run()
        finally:
            sys.setswitchinterval(usual)
            self._worker.stop()

    def _start_working(self, _: object) -> None:
        """Only once the sessions are on the screen, which the worker would otherwise delay."""
        self._app.after_render -= self._start_working
        self._worker.start()

    def _post(self, job: Job) -> None:
        def run() -> None:
            job()
            self._app.invalidate()

        with suppress(RuntimeError):  # the picker has just closed
            if loop := self._app.loop:
                loop.call_soon_threadsafe(run)

    def _close(self, result: api.SessionSummary | Exception | None = None) -> None:
        if self._app.is_running and not self._app.is_done:
            if isinstance(result, Exception):
                self._app.exit(exception=result)
            else:
                self._app.exit(result=result)

    def _accept(self) -> None:
        if self._choice.selected:
            self._close(self._choice.selected)

    def _paste(self, event: KeyPressEvent) -> None:
        self._typed.insert_text(printable(event.data))

    def _keys(self) -> KeyBindings:
        choice, keys = self._choice, KeyBindings()
        actions: dict[str, Job] = {
            "enter c-j": partial(choice.when_settled, self._accept),
            "escape c-c c-g <sigint>": self._close,
            "up c-p": partial(choice.move, -1),
            "down c-n": partial(choice.move, 1),
            "pageup": lambda: choice.move(-self._panes.page),
            "pagedown": lambda: choice.move(self._panes.page),
            "tab": partial(choice.skip, 1),
            "s-tab": partial(choice.skip, -1),
        }
        for names, action in actions.items():
            for name in names.split():
                keys.add(name)(partial(_ignoring_event, action))
        keys.add(Keys.BracketedPaste)(self._paste)
        return keys

    def _layout(self, action: str) -> Layout:
        hint = AfterInput("Type a few words of the conversation", "dim")
        if_empty = ConditionalProcessor(hint, Condition(lambda: not self._typed.text))
        field = Window(BufferControl(self._typed, [_Steady(), if_empty]), height=1)
        prompt = _label(lambda: [("class:prompt", "> ")])
        top = VSplit([prompt, field, _label(partial(tally, self._choice))])
        bottom = Window(FormattedTextControl(lambda: [*key_help(self._choice, action)]), height=1)
        return Layout(HSplit([top, Window(self._panes), bottom]), field)


class _Steady(Processor):
    """Shows what is typed as the rows would. It is still searched for whole."""

    def apply_transformation(self, line: TransformationInput) -> Transformation:
        text = line.document.text
        return Transformation([("", steady(text))], lambda place: len(steady(text[:place])))


def _label(line: Callable[[], Line]) -> Window:
    return Window(FormattedTextControl(lambda: [*line()]), height=1, dont_extend_width=True)


def _ignoring_event(action: Job, _: KeyPressEvent) -> None:
    action()
