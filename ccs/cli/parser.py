"""Builds the argument parser from the declared commands."""

import argparse
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module

from ccs.cli.command import Command, flag, value

# The modules that declare COMMANDS, in the order in which a bare `ccs` lists them.
_MODULES = (
    "listing searching resuming reading exporting backup move sidebars mirror doctor history "
    "agent library completion demo"
)
_LEVELS = 4  # as in `ccs library hook install`
# Without a fixed width, argparse imports shutil and its compressors on every run.
_HELP = partial(argparse.RawDescriptionHelpFormatter, width=80)
EVERYWHERE = [
    value("--home", "DIR", "use DIR as the home folder, and ignore the environment's locations"),
    value("--data-dir", "DIR", "a folder of the desktop app (repeatable)", action="append"),
    flag("--json", "print one unredacted JSON document"),
    flag("--verbose", "print paths and ids in full"),
    flag("--anonymize", "replace titles, projects and emails in text output"),
]


def commands() -> Iterator[Command]:
    """Yield every top-level command, in the order of the overview."""
    for module in _MODULES.split():
        yield from import_module(f"ccs.cli.{module}").COMMANDS


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments. The options of every command may come before or after its name."""
    # Building the parsers of all commands takes longer than most commands do.
    named = next((each for each in commands() if list(argv[:1]) == [each.name]), None)
    parser = build_parser([named] if named else None)
    args, unknown = parser.parse_known_args(argv)
    if "passed_on" in args and "--" in argv:  # argparse would take those for operands
        end = argv.index("--")
        args, unknown = parser.parse_known_args(argv[:end])
        args.passed_on = list(argv[end + 1 :])
    elif getattr(args, "passed_on", None):
        unknown += args.passed_on
    if unknown:  # argparse would show the usage of `ccs`, not that of the command
        args.usage_error(f"unrecognized arguments: {' '.join(unknown)}")
    # Each level parses into a namespace of its own, so these are gathered by level and merged.
    for option in EVERYWHERE:
        name = _destination(option.names[0])
        given = [
            v
            for depth in range(_LEVELS)
            if (v := vars(args).pop(f"{name}{depth}", None)) is not None
        ]
        if name == "data_dir":
            setattr(args, name, [folder for folders in given for folder in folders])
        else:
            setattr(args, name, given[-1] if given else None)
    return args


def build_parser(only: Sequence[Command] | None = None) -> argparse.ArgumentParser:
    """Build the parser for all commands, or for `only` these."""
    parser = argparse.ArgumentParser(
        prog="ccs",
        description="Move, find and restore Claude Code sessions.",
        epilog="example:\n  ccs list",
        formatter_class=_HELP,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="store_true", help="print the version and its file")
    parser.set_defaults(command=None, usage_error=parser.error)
    _add_common(parser, 0)
    _add_commands(parser, only or list(commands()), 1)
    return parser


def _destination(flag_name: str) -> str:
    return flag_name.removeprefix("--").replace("-", "_")


def _add_common(parser: argparse.ArgumentParser, depth: int) -> None:
    group = parser.add_argument_group("options of every command")
    for names, settings in EVERYWHERE:
        group.add_argument(
            *names, **settings, dest=f"{_destination(names[0])}{depth}", default=None
        )


def _add_commands(
    parent: argparse.ArgumentParser, commands: Sequence[Command], depth: int, required: bool = False
) -> None:
    subparsers = parent.add_subparsers(title="commands", metavar="COMMAND", required=required)
    for command in commands:
        parser = subparsers.add_parser(
            command.name,
            aliases=command.aliases,
            help=command.help,
            description=command.help[0].upper() + command.help[1:] + ".",
            epilog=f"example:\n  {command.example}",
            formatter_class=_HELP,
            allow_abbrev=False,
        )
        parser.set_defaults(command=command, usage_error=parser.error)
        for option in command.options:
            if isinstance(option, list):
                rivals = parser.add_mutually_exclusive_group()
                for names, settings in option:
                    rivals.add_argument(*names, **settings)
            else:
                parser.add_argument(*option.names, **option.settings)
        _add_common(parser, depth)
        if command.subcommands:
            _add_commands(parser, command.subcommands, depth + 1, required=command.run is None)
