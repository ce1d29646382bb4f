"""Builds the argument parser from the declared commands."""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

from ccs.cli.command import Command, Option, flag, value

# The modules that declare COMMANDS, the most used first: they are loaded until one is found.
_MODULES = (
    "listing searching resuming reading exporting backup move profiles sidebars mirror doctor "
    "history agent library completion demo"
)
# Without a fixed width, argparse imports shutil and its compressors on every run.
_HELP = partial(argparse.RawDescriptionHelpFormatter, width=80)
_INTRODUCTION = """\
ccs finds, keeps and moves Claude Code sessions. Alone, it says what it found.
A command shows its plan, and changes Claude's files only if you add --apply."""
EVERYWHERE = [
    value("--home", "DIR", "use DIR as the home folder, and ignore the environment's locations"),
    value("--data-dir", "DIR", "a folder of the desktop app (repeatable)", action="append"),
    flag("--json", "print one unredacted JSON document"),
    flag("--verbose", "print paths and ids in full"),
    flag("--anonymize", "replace titles, projects and emails in text output"),
]


def commands() -> Iterator[Command]:
    """Yield every top-level command."""
    for module in _MODULES.split():
        yield from import_module(f"ccs.cli.{module}").COMMANDS


def build_parser(only: Sequence[Command] | None = None) -> argparse.ArgumentParser:
    """Build the parser for all commands, or for `only` these."""
    parser = argparse.ArgumentParser(
        prog="ccs",
        usage="ccs [COMMAND] [options]",
        description=_INTRODUCTION + ("" if only else _all_by_job()),
        epilog="`ccs COMMAND --help` has its options, and an example.",
        formatter_class=_HELP,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version and its file")
    parser.set_defaults(command=None, usage_error=parser.error)
    _add_common(parser, 0)
    _add_commands(parser, only or list(commands()), 1)
    return parser


def destination(flag_name: str) -> str:
    """The attribute in which argparse keeps a flag's value."""
    return flag_name.removeprefix("--").replace("-", "_")


def _add_common(parser: argparse.ArgumentParser, depth: int) -> None:
    group = parser.add_argument_group("options of every command")
    for names, settings, *_ in EVERYWHERE:
        group.add_argument(*names, **settings, dest=f"{destination(names[0])}{depth}", default=None)


def _all_by_job() -> str:
    from ccs.cli.guide import all_by_job

    return "\n" + all_by_job(commands())


def _usage(command: Command) -> str:
    """The operands first and the options unlisted, where argparse would do the opposite."""
    words = ["%(prog)s"]
    for names, settings, _, is_required in command.each_option:
        is_flag, number = names[0].startswith("-"), settings.get("nargs")
        if is_flag and settings.get("required"):
            words += [names[0], settings["metavar"]]
        elif not is_flag:
            name = settings["metavar"] + "..." * (number in ("*", "+"))
            words.append(name if is_required or number in (None, "+") else f"[{name}]")
    if command.subcommands:
        words.append("[COMMAND]" if command.run else "COMMAND")
    return " ".join([*words, "[options]"])


def _add_option(parser: argparse.ArgumentParser, option: Option) -> None:
    action = parser.add_argument(*option.names, **option.settings)
    if option.formerly:
        # An operand's flag is kept apart, so that the plain words go to the other operands.
        kept_in = action.dest if action.option_strings else option.formerly
        parser.add_argument(option.formerly, dest=kept_in, help=argparse.SUPPRESS)


def _add_commands(
    parent: argparse.ArgumentParser, commands: Sequence[Command], depth: int, required: bool = False
) -> None:
    shown: dict[str, Any] = {"title": "commands"} if depth > 1 else {"help": argparse.SUPPRESS}
    subparsers = parent.add_subparsers(
        prog=parent.prog, metavar="COMMAND", required=required, **shown
    )
    for command in commands:
        parser = subparsers.add_parser(
            command.name,
            aliases=command.aliases,
            help=command.help,
            usage=_usage(command),
            description=command.help[0].upper() + command.help[1:] + f".\n\n{command.more}",
            epilog=f"example:\n  {command.example}",
            formatter_class=_HELP,
            allow_abbrev=False,
        )
        parser.set_defaults(command=command, usage_error=parser.error)
        for option in command.options:
            if isinstance(option, list):
                rivals = parser.add_mutually_exclusive_group()
                for names, settings, *_ in option:
                    rivals.add_argument(*names, **settings)
            else:
                _add_option(parser, option)
        _add_common(parser, depth)
        if command.subcommands:
            _add_commands(parser, command.subcommands, depth + 1, required=command.run is None)
