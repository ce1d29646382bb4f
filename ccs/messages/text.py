"""Sentences that recommend a command, and how each front end words them.

Code below the front ends writes `"Run " + suggest("recover", apply=True) + " first."`, with the
API's names. `Wording` spells that for the command line; the window names its own buttons instead.
"""

from typing import NamedTuple

from msgspec import Struct

from ccs.messages.which_shell import argument

Value = bool | str | tuple[str, ...]
_FLAGS = {"source": "from", "store": "account"}  # where the flag is not the API's name


class Suggestion(NamedTuple):
    """A command to run or, with no `command`, options to give the one that is running."""

    command: str
    operands: tuple[str, ...]
    options: dict[str, Value]
    typed: bool = True  # to be typed as it stands, so it is quoted and set in backticks
    of: str = ""  # whose options they are, where a front end needs to know

    @property
    def arguments(self) -> list[str]:
        """The words that follow `ccs` on the command line, with option names turned into flags."""
        found = [*self.command.split(), *self.operands]
        for name, value in self.options.items():
            if value:
                found.append("--" + _FLAGS.get(name, name).replace("_", "-"))
                found += [value] if isinstance(value, str) else () if value is True else value
        return found


class Text(Struct, frozen=True):
    """Plain words and suggestions, joined with `+`."""

    parts: tuple[str | Suggestion, ...]

    def __add__(self, other: "Words") -> "Text":
        return Text((*self.parts, *_parts(other)))

    def __radd__(self, other: str) -> "Text":
        return Text((other, *self.parts))

    def __str__(self) -> str:
        return COMMAND_LINE.text(self)


Words = str | Text


def _parts(words: Words) -> tuple[str | Suggestion, ...]:
    return words.parts if isinstance(words, Text) else (words,)


def suggest(command: str, *operands: str, **options: Value) -> Text:
    """Name a ccs command in a message."""
    return Text((Suggestion(command, operands, options),))


def option(*, typed: bool = False, of: str = "", **options: Value) -> Text:
    """Name options of the running command in a message."""
    return Text((Suggestion("", (), options, typed, of),))


class Wording:
    """Spells suggestions as command lines, for the terminal, `ccs.api`, JSON and the logs."""

    def text(self, words: Words) -> str:
        """The words as one string."""
        return "".join(p if isinstance(p, str) else self.mention(p) for p in _parts(words))

    def fix(self, words: Words) -> str:
        """As `text`, but a suggestion with no words around it becomes an instruction."""
        first, *rest = _parts(words)
        return self.text(words) if rest or isinstance(first, str) else self.instruction(first)

    def mention(self, suggestion: Suggestion) -> str:
        """Spell a suggestion for use inside a sentence."""
        if not suggestion.typed:
            return " ".join(suggestion.arguments)
        return f"`{Wording.instruction(self, suggestion)}`"

    def instruction(self, suggestion: Suggestion) -> str:
        """Spell a suggestion that stands alone, as a line to type."""
        return " ".join(["ccs"] * bool(suggestion.command) + [*map(argument, suggestion.arguments)])


COMMAND_LINE = Wording()
