"""Answers a word that is no command, or no option, with the one that was likely meant."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from ccs.cli.command import Command
from ccs.cli.redaction import printable
from ccs.messages import argument

_LIKE = {
    "list": "ls ll dir sessions",
    "search": "find grep",
    "resume": "continue open pick attach",
    "show": "cat view read info",
    "retitle": "rename title",
    "move": "mv relocate",
    "backup": "save keep",
    "restore": "import undelete",
    "sync": "copy cp",
    "share": "push pull publish",
    "doctor": "check health",
    "repair": "fix mend",
    "undo": "revert rollback",
    "journal": "log history",
    "tidy": "archive",
    "accounts": "whoami",
    "remove": "rm delete",
    "install": "start on enable",
    "uninstall": "stop off disable",
}
_OPTION_LIKE = {"--n": "--limit", "--html": "--output", "--y": "--apply", "--v": "--version"}
_WHY_NOT = {
    "rm delete del remove erase purge clean": (
        "ccs deletes no session, since this may be its only copy. "
        "`ccs show SESSION --files` lists the files to delete yourself."
    ),
    "login logout switch auth use": (
        "ccs does not sign in or out. `ccs profiles` shows the accounts that it covers. "
        "(The account switcher from npm is another program of this name.)"
    ),
    "gui window ui": "The window is a program of its own: `ccs-gui`.",
    "init setup": "There is nothing to set up. `ccs` says what it found, and what to do next.",
}


def advice_for(argv: Sequence[str], at: int, among: Sequence[Command], parent: str) -> str:
    """One suggestion for `argv[at]`, which is none of these commands of `parent`, or why not."""
    word, rest = argv[at].lower(), argv[at + 1 :]
    if word in ("help", "version"):
        return _did_you_mean([*argv[:at], *(rest if word == "help" else ()), f"--{word}"])
    for words, reason in _WHY_NOT.items():
        if parent == "ccs" and word in words.split():
            return reason
    meanings = dict(_meanings(among))
    if not (near := get_close_matches(word, meanings, n=1, cutoff=0.7)):
        near = [each for each in meanings if len(word) > 2 and each.startswith(word)]
    if near:
        meant = meanings[near[0]]
        if meant in (["move"], ["retitle"]) and _are_two_paths(rest):
            meant = ["move", "--project"]
        return _did_you_mean([*argv[:at], *meant, *rest])
    if parent != "ccs":
        if word in ("ls", "list", "show", "status"):  # which such a command does by itself
            return _did_you_mean([*argv[:at], *rest])
        return f"`{parent} --help` lists them."
    return f"`ccs` lists them. To look for a session, run {_typed(['search', *argv[at:]])}."


def about_option(typed: str, known: Sequence[str]) -> str:
    """Advice on an option that the command did not take, given its arguments' names. May be ""."""
    name = typed.partition("=")[0]
    if name in known:
        return f"Put {name} after the command."
    if name in ("--dry-run", "--plan") and "--apply" in known:
        return "Without --apply, it only shows its plan."
    long, options = "--" + name.lstrip("-").lower(), [each for each in known if each[:2] == "--"]
    near = [each for each in options if each == _OPTION_LIKE.get(long)]
    near += [each for each in options if len(long) > 3 and each.startswith(long)]
    near += get_close_matches(long, options, n=1, cutoff=0.75)
    return f"Did you mean {near[0]}?" if near else ""


def about_word(typed: str, known: Sequence[str]) -> str:
    """Advice on a plain argument that the command did not take, given its arguments' names."""
    if "--output" in known and "." in typed:
        return "Name the file with -o."
    if all(name.startswith("-") for name in known):
        return "This command takes only options."
    return "A name or a title with spaces needs quotes round it."


def _meanings(commands: Sequence[Command]) -> Iterator[tuple[str, list[str]]]:
    """Each word that could stand for a command, with that command. Later ones take precedence."""
    for each in commands:
        yield from ((inner.name, [each.name, inner.name]) for inner in each.subcommands)
    for each in commands:
        yield from ((word, [each.name]) for word in _LIKE.get(each.name, "").split())
    for each in commands:
        yield from ((word, [each.name]) for word in (each.name, *each.aliases))


def _are_two_paths(words: Sequence[str]) -> bool:
    return len(words) > 1 and all("/" in word or "\\" in word for word in words[:2])


def _typed(words: Sequence[str]) -> str:
    return printable(f"`ccs {' '.join(map(argument, words))}`")


def _did_you_mean(words: Sequence[str]) -> str:
    return f"Did you mean {_typed(words)}?"
