"""How a command is declared."""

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
    """One run of one command."""

    def __init__(self, argv: Sequence[str], args: Namespace, out: Output) -> None:
        self.argv = argv
        self.args = args
        self.out = out
        self.change: tuple[str, int] | None = None

    def made(self, what: str, exit_code: int) -> None:
        """From here on, output that fails must not read as a change that failed."""
        self.change = what, exit_code

    @cached_property
    def workspace(self) -> api.Workspace:
        workspace = api.Workspace(self.args.home, self.args.data_dir)
        self.out.redactor = Redactor.of(workspace, self.args)
        return workspace

    def options(self, kind: type[T]) -> T:
        """A NamedTuple of the API's, filled from the arguments of the same names."""
        return kind(*(getattr(self.args, name) for name in kind.__annotations__))


class Option(NamedTuple):
    names: tuple[str, ...]
    settings: dict[str, Any]


class Command(NamedTuple):
    name: str
    help: str
    example: str
    run: Callable[[Call], int] | None = None
    # A list within the list holds options that exclude each other.
    options: Sequence[Option | list[Option]] = ()
    changes: bool = False  # takes --apply
    aliases: Sequence[str] = ()
    subcommands: Sequence[Command] = ()


def value(name: str, metavar: str, help: str, **settings: Any) -> Option:
    return Option((name,), {"metavar": metavar, "help": help, **settings})


def flag(name: str, help: str, **settings: Any) -> Option:
    return Option((name,), {"action": "store_true", "help": help, **settings})


def days(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise ArgumentTypeError("give a number of days, such as 30")


AT_ONCE = flag("--apply", "not needed: this command acts at once")
SESSION = value("session", "SESSION", "an id, the start of one, or part of a title")
