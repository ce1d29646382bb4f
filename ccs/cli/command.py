"""The parts from which a command is declared, and the `Call` that it is run with."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from ccs import api
from ccs.cli.output import Output
from ccs.cli.redaction import Redactor

T = TypeVar("T")
DONE = 0
REFUSED = 1
HELD = 3


class Call:
    """One run of one command: its arguments, its output and its workspace."""

    def __init__(self, argv: Sequence[str], args: Namespace, out: Output) -> None:
        self.argv, self.args, self.out = argv, args, out
        self.change: tuple[str, int] | None = None

    def made(self, what: str = "the setting is saved", exit_code: int = DONE) -> None:
        """Record that the change is made, so that failed output is not taken for its failure."""
        self.change = what, exit_code

    @cached_property
    def workspace(self) -> api.Workspace:
        """The workspace, opened on first use, which also gives the output its redactor."""
        workspace = api.Workspace(self.args.home, self.args.data_dir)
        self.out.redactor = Redactor.of(workspace, self.args)
        return workspace


class Option(NamedTuple):
    """An argument of a command, as argparse's `add_argument` takes it."""

    names: tuple[str, ...]
    settings: dict[str, Any]
    formerly: str = ""  # a flag that released programs give instead. Help leaves it out
    is_required: bool = False  # for an operand that has such a flag


class Command:
    """A command's name, help, options and handler. Options in one list exclude each other."""

    def __init__(
        self,
        name: str,
        help: str,
        example: str,
        *options: Option | list[Option],
        run: Callable[[Call], int] | None = None,
        aliases: Sequence[str] = (),
        subcommands: Sequence[Command] = (),
        more: str = "",
    ) -> None:
        """`more` follows `help` in the command's own help, with its lines as they are."""
        self.name, self.help, self.example, self.more = name, help, example, more
        self.options, self.run = options, run
        self.aliases, self.subcommands = aliases, subcommands

    @property
    def each_option(self) -> list[Option]:
        """Its options and operands, whether or not they exclude each other."""
        return [
            o for entry in self.options for o in (entry if isinstance(entry, list) else [entry])
        ]

    @property
    def operands_with_a_flag(self) -> list[Option]:
        """Those that were declared with `operand`."""
        return [each for each in self.each_option if each.formerly and each.names[0][0] != "-"]


def value(name: str, metavar: str, help: str, **settings: Any) -> Option:
    """Declare an option that takes a value, or a positional argument."""
    return Option((name,), {"metavar": metavar, "help": help, **settings})


def operand(name: str, metavar: str, help: str, *, formerly: str, required: bool = True) -> Option:
    """Declare a plain argument that can also be given after the flag `formerly`."""
    return Option((name,), {"metavar": metavar, "help": help, "nargs": "?"}, formerly, required)


def flag(name: str, help: str, **settings: Any) -> Option:
    """Declare an option that takes no value."""
    return Option((name,), {"action": "store_true", "help": help, **settings})


def options(kind: type[T], args: Namespace) -> T:
    """Build one of the API's options classes from the arguments named like its fields."""
    given = {name: getattr(args, name) for name in kind.__annotations__}
    return kind(**{name: value for name, value in given.items() if value is not None})


def days(text: str) -> float:
    """Parse an argument as a number of days, which must be finite and not negative."""
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise ArgumentTypeError("give a number of days, such as 30")


APPLY = flag("--apply", "make the change; without this, only the plan is shown")
AT_ONCE = flag("--apply", "not needed: this command acts at once")
OF_PROFILE = value("--profile", "NAME", "the copy in this profile, if several have one")
NAMES_A_SESSION = "an id, the start of one, or part of a title"
SESSION = value("session", "SESSION", NAMES_A_SESSION)
