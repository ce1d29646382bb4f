"""`ccs completion`: shell scripts, generated from the commands that the parser is built from."""

import shlex
from collections.abc import Iterable, Iterator

from ccs.cli.command import DONE, Call, Command, Option, value
from ccs.cli.parser import EVERYWHERE, commands

_PROGRAMS = "ccs claude-code-sessions"

# `typed` takes only the words that name a command or subcommand, and so skips options' values.
_BASH = """\
_ccs_words() {{
    case $1 in
{cases}
        *) return 1 ;;
    esac
}}
_ccs() {{
    local typed=ccs word
    for word in "${{COMP_WORDS[@]:1:$((COMP_CWORD-1))}}"; do
        _ccs_words "$typed $word" >/dev/null && typed="$typed $word"
    done
    COMPREPLY=()
    for word in $(_ccs_words "$typed"); do
        [[ $word == "${{COMP_WORDS[COMP_CWORD]}}"* ]] || continue
        [[ $word != -* || -n ${{COMP_WORDS[COMP_CWORD]}} ]] && COMPREPLY+=("$word")
    done
    return 0
}}
complete -o default -F _ccs {programs}
"""
_ZSH = "autoload -U +X bashcompinit && bashcompinit\n"


def _levels(
    path: str, options: list[Option], below: Iterable[Command]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each command path, as in "ccs agent", with the words that may follow and their help."""
    below = list(below)
    words = {name: each.help for each in below for name in (each.name, *each.aliases)}
    for names, settings, *_ in (*options, *EVERYWHERE):
        offered = names if names[0].startswith("-") else settings.get("choices", ())
        words |= dict.fromkeys(offered, settings["help"])
    yield path, words | {"--help": "show what it does, with an example"}
    for each in below:
        for name in (each.name, *each.aliases):
            yield from _levels(f"{path} {name}", each.each_option, each.subcommands)


def _bash() -> str:
    cases = (
        f"        {shlex.quote(path)}) echo {shlex.quote(' '.join(words))} ;;"
        for path, words in _levels("ccs", [], commands())
    )
    return _BASH.format(cases="\n".join(cases), programs=_PROGRAMS)


def _fish() -> str:
    lines = []
    for path, words in _levels("ccs", [], commands()):
        seen = [f"__fish_seen_subcommand_from {name}" for name in path.split()[1:]]
        deeper = " ".join(word for word in words if not word.startswith("-"))
        here = "; and ".join(seen + [f"not __fish_seen_subcommand_from {deeper}"] * bool(deeper))
        for word, text in words.items():
            name = word.lstrip("-")
            what = {name: "-f -a", f"-{name}": "-s", f"--{name}": "-l"}[word] + f" {name}"
            lines.append(f"complete -c ccs -n {shlex.quote(here)} {what} -d {shlex.quote(text)}")
    return "\n".join([*lines, "complete -c claude-code-sessions -w ccs", ""])


_SCRIPTS = {"bash": _bash, "zsh": lambda: _ZSH + _bash(), "fish": _fish}


def _completion(call: Call) -> int:
    script = _SCRIPTS[call.args.shell]()
    call.out.document({"shell": call.args.shell, "script": script})
    call.out.prepared(script.rstrip())
    return DONE


COMMANDS = [
    Command(
        "completion",
        "print a script with which a shell completes commands and options",
        "ccs completion bash",
        value("shell", "SHELL", "bash, zsh or fish", choices=list(_SCRIPTS)),
        run=_completion,
    )
]
