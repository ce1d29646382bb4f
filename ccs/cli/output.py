import errno
import io
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TextIO

import msgspec

from ccs.cli.console import is_terminal, redirect_as_utf8
from ccs.cli.redaction import Anonymizer, Redactor
from journal import Progress, quiet

_STYLES = {"plain": "", "strong": "bold", "quiet": "dim", "warning": "yellow"}
_GAP = "  "
_NARROWEST = 12
_PROGRESS_AFTER_SECONDS = 0.3


class Output:
    """Prints all that a command says: as text for a person, or as one JSON document."""

    def __init__(self, args: Namespace) -> None:
        self.json = bool(args.json)
        self.verbose = bool(args.verbose)
        self.redactor = Anonymizer() if args.anonymize else Redactor(verbose=True)
        # Started without a stream, as by `>&-` or pythonw, Python has None for it.
        self.stream: TextIO = sys.stdout or io.StringIO()
        self._errors: TextIO = sys.stderr or io.StringIO()
        self.closed = False
        redirect_as_utf8()
        self.on_terminal = is_terminal(self.stream)
        self._colour = self.on_terminal and not os.environ.get("NO_COLOR")
        self._colour &= os.environ.get("TERM") != "dumb"
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="replace")
        if args.json and args.anonymize:
            self.warn("--anonymize does not apply to --json: this output is not anonymous.")

    def document(self, value: Any) -> None:
        """Print `value` as the command's JSON document. Does nothing without --json."""
        if self.json:
            import json

            # Escaped to ASCII, so that it survives any stdout encoding.
            self._write(json.dumps(msgspec.to_builtins(value)) + "\n")

    def line(self, text: str = "", style: str = "", *, shorten: bool = True) -> None:
        """Print a line, through the redactor if `shorten`. Does nothing with --json."""
        if not self.json:
            self.prepared(self.styled(self.redactor.message(text) if shorten else text, style))

    def lines(self, lines: Iterable[tuple[str, str]]) -> None:
        """Print the styled lines that `ccs.views` makes."""
        for style, text in lines:
            self.line(text, _STYLES[style])

    def prepared(self, text: str) -> None:
        """Print text as it is: the caller has already put its parts through the redactor."""
        if not self.json:
            self._write(text + "\n")

    def paged(self, lines: Iterable[str]) -> None:
        """Print redacted lines, through the pager if they overflow a terminal."""
        if self.on_terminal and not self.json:
            import shutil

            rest, height = iter(lines), shutil.get_terminal_size().lines
            screenful = list(islice(rest, height))
            lines = chain(screenful, rest)
            if len(screenful) == height and is_terminal(sys.stdin):
                from ccs.cli.pager import page

                if page(lines):
                    return
        for line in lines:
            self.prepared(line)

    def warn(self, text: str, details: Sequence[str] = ()) -> None:
        """Print a warning and its details to stderr, with --json too."""
        self.flush()
        for line in (f"ccs: {text}", *(f"  {detail}" for detail in details)):
            self._write(self.redactor.message(line) + "\n", self._errors)

    def styled(self, text: str, style: str) -> str:
        """The text with a style's escape codes, where the terminal takes colour."""
        if not (style and self.takes_colour):
            return text
        from rich.style import Style

        return Style.parse(style).render(text)

    @property
    def takes_colour(self) -> bool:
        """Whether escape codes for styles may be printed."""
        if not self._colour:
            return False
        from rich.console import detect_legacy_windows

        return not detect_legacy_windows()

    def table(
        self, heads: Sequence[str], rows: Sequence[Sequence[str]], elastic: Sequence[int] = ()
    ) -> None:
        """Print redacted cells as a table. To fit a terminal, `elastic` columns are cut first."""
        if self.json:
            return
        measure, fit = len, str.ljust
        if self.on_terminal:
            from rich.cells import cell_len, set_cell_size

            measure, fit = cell_len, set_cell_size  # type: ignore[assignment]
        widths = [max(map(measure, column)) for column in zip(heads, *rows, strict=True)]
        if self.on_terminal and elastic:
            _narrow(widths, elastic)

        def lay_out(row: Sequence[str]) -> str:
            cells = (
                fit(cell, width) if measure(cell) <= width else fit(cell, width - 1) + "…"
                for cell, width in zip(row, widths, strict=False)
            )
            return _GAP.join(cells).rstrip()

        lines = [self.styled(lay_out(heads), "bold"), *map(lay_out, rows)]
        # The newest come first, so on a terminal a long table would scroll them away.
        self.paged(lines if self.on_terminal else ["\n".join(lines)])

    @contextmanager
    def progress(self) -> Iterator[Progress]:
        """Yield a callback that draws slow work's progress on a terminal. Phase "" hides it."""
        if not is_terminal(self._errors):
            yield quiet
            return
        from rich.console import Console
        from rich.progress import Progress as Bars

        bars = Bars(console=Console(stderr=True), transient=True, redirect_stdout=False)
        task, show_at = bars.add_task(""), time.monotonic() + _PROGRESS_AFTER_SECONDS

        def advance(phase: str, done: int, total: int) -> None:
            bars.update(task, description=phase, completed=done, total=total)
            if not phase and bars.live.is_started:
                bars.stop()
            elif phase and time.monotonic() > show_at:
                bars.start()

        try:
            yield advance
        finally:
            if bars.live.is_started:
                bars.stop()

    def flush(self) -> None:
        """Write out what is buffered, unless the reader has gone."""
        with self._tolerating_closed(self.stream):
            self.stream.flush()

    def _write(self, text: str, stream: TextIO | None = None) -> None:
        with self._tolerating_closed(stream or self.stream):
            (stream or self.stream).write(text)

    @contextmanager
    def _tolerating_closed(self, stream: TextIO) -> Iterator[None]:
        """Ignore a closed pipe, as after `head`, so that the work and the exit code stand."""
        try:
            yield
        except OSError as error:
            self.closed |= stream is self.stream
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            # Windows reports a closed pipe as an invalid argument.
            if error.errno not in (errno.EPIPE, errno.EINVAL):
                raise OSError(error.errno, error.strerror, "the output") from None


def _narrow(widths: list[int], elastic: Sequence[int]) -> None:
    """Shrink the elastic columns to fit the terminal, then leave out the last columns."""
    import shutil

    def excess() -> int:
        return sum(widths) + len(_GAP) * (len(widths) - 1) - shutil.get_terminal_size().columns

    for _ in range(excess()):
        widest = max(elastic, key=widths.__getitem__)
        widths[widest] -= widths[widest] > _NARROWEST
    while excess() > 0 and len(widths) > 1:
        widths.pop()
