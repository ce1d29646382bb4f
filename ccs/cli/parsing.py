"""Reads a command line, with operands and options in any order, and answers a mistyped one."""

import argparse
import re
import sys
from collections.abc import Sequence

from ccs.cli.command import Command, Option
from ccs.cli.parser import EVERYWHERE, build_parser, commands, destination
from ccs.cli.redaction import printable

_LEVELS = 4  # as in `ccs library hook install`
_WRONG_USAGE = 2
_OPTION = re.compile(r"-(?!\d*\.?\d+$)[^ ]+")  # as argparse tells one from an operand
_PASS_ON = "Put Claude's own options last, after `--`, as in `ccs resume login -- --model opus`."


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments. The options of every command may come before or after its name."""
    # Building the parsers of all commands takes longer than most commands do.
    named = next((each for each in commands() if list(argv[:1]) == [each.name]), None)
    if named is None or named.subcommands:
        _require_commands(argv, [named] if named else list(commands()))
    parser = build_parser([named] if named else None)
    args, unknown = parser.parse_known_args(argv)
    if name := _words_operand(args.command):
        args, unknown = _parse_words(parser, argv, name, passes_on="passed_on" in args)
    elif operands := args.command and args.command.operands_with_a_flag:
        args, unknown = _parse_operands(parser, argv, operands)
    elif unknown and getattr(args, "directory", "") is None and not _OPTION.fullmatch(unknown[0]):
        # Before Python 3.12.7, argparse gives up on an optional operand at the first option.
        args.directory = unknown.pop(0)
    if unknown:  # argparse would show the usage of `ccs`, not that of the command
        listed = printable(" ".join(unknown))
        args.usage_error(f"unrecognized arguments: {listed}{_advice(args, unknown)}")
    # Each level parses into a namespace of its own, so these are gathered by level and merged.
    for option in EVERYWHERE:
        name = destination(option.names[0])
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


def _require_commands(argv: Sequence[str], among: Sequence[Command]) -> None:
    """Exit with one suggestion if a word is not a command. argparse would list them all."""
    with_a_value = [each.names[0] for each in EVERYWHERE if "metavar" in each.settings]
    parent = "ccs"
    for at, word in enumerate(argv):
        if not among or word in ("-h", "--help"):
            return
        if word.startswith("-") or (at and argv[at - 1] in with_a_value):
            continue
        found = next((each for each in among if word in (each.name, *each.aliases)), None)
        if found is None:
            from ccs.cli.near_words import advice_for

            advice = advice_for(argv, at, among, parent)
            print(f"{parent}: there is no command {printable(word)!r}. {advice}", file=sys.stderr)
            raise SystemExit(_WRONG_USAGE)
        parent, among = f"{parent} {found.name}", found.subcommands


def _advice(args: argparse.Namespace, unknown: Sequence[str]) -> str:
    from ccs.cli.near_words import about_option, about_word

    own = args.command.each_option if args.command else [Option(("--version",), {})]
    names = [*(name for each in (*own, *EVERYWHERE) for name in each.names), "--help"]
    typed = next(filter(_OPTION.fullmatch, unknown), None)
    if typed is None:
        return f"\n{about_word(unknown[0], names)}"
    advice = [about_option(typed, names), _PASS_ON * ("passed_on" in args)]
    return "".join(f"\n{each}" for each in advice if each)


def _parse_operands(
    parser: argparse.ArgumentParser, argv: Sequence[str], operands: Sequence[Option]
) -> tuple[argparse.Namespace, list[str]]:
    """Give the plain words, in order, to the operands that no flag gave. Also gives the rest."""
    end = argv.index("--") if "--" in argv else len(argv)
    args, left = parser.parse_known_args(argv[:end])
    words = [word for each in operands if (word := getattr(args, each.names[0])) is not None]
    words += [*(each for each in left if not _OPTION.fullmatch(each)), *argv[end + 1 :]]
    unknown, missing = [each for each in left if _OPTION.fullmatch(each)], []
    for each in operands:
        given = vars(args).pop(each.formerly)
        given = words.pop(0) if given is None and words else given
        setattr(args, each.names[0], given)
        missing += [each.settings["metavar"]] * (given is None and each.is_required)
    if missing and not unknown:
        args.usage_error(f"the following arguments are required: {', '.join(missing)}")
    return args, [*unknown, *words]


def _words_operand(command: Command | None) -> str | None:
    """The name of the command's operand that takes any number of words, if it has one."""
    options = (each for each in (command.options if command else ()) if isinstance(each, Option))
    many = (each.names[0] for each in options if each.settings.get("nargs") in ("*", "+"))
    return next((name for name in many if not name.startswith("-")), None)


def _parse_words(
    parser: argparse.ArgumentParser, argv: Sequence[str], name: str, *, passes_on: bool
) -> tuple[argparse.Namespace, list[str]]:
    """Parse a command whose words may have options between them. Also gives the unknown options.

    Where argparse puts the later words, and what it makes of `--`, depends on Python's version.
    """
    end = argv.index("--") if "--" in argv else len(argv)
    rest = list(argv[end + 1 :])
    stand_in = ["word"] if rest and not passes_on else []  # since a word may be required
    args, left = parser.parse_known_args([*argv[:end], *stand_in])
    words = [*getattr(args, name), *(getattr(args, "passed_on", None) or ())]
    words += [each for each in left if not _OPTION.fullmatch(each)]
    if passes_on:
        args.passed_on = rest
    setattr(args, name, [*words[:-1], *rest] if stand_in else words)
    return args, [each for each in left if _OPTION.fullmatch(each)]
