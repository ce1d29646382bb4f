"""The generated scripts, run by the real shells."""

import shutil
import subprocess

import pytest

CASES = [
    ("ccs mi", ["mirror"]),
    ("ccs mirror --d", ["--data-dir", "--deletions"]),
    ("ccs converge --u", ["--update"]),
    ("ccs --home there library ho", ["hook"]),
    ("ccs library hook install --ap", ["--apply"]),
    ("ccs completion z", ["zsh"]),
]


def in_shell(shell, script):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    done = subprocess.run([shell, "-c", script], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return sorted(line.partition("\t")[0] for line in done.stdout.splitlines())


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_bash(ccs, typed, offered):
    ask = f"COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; _ccs; "
    ask += 'printf "%s\\n" "${COMPREPLY[@]}"'
    assert in_shell("bash", ccs("completion", "bash").out + ask) == offered


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_fish(ccs, typed, offered):
    words = in_shell("fish", ccs("completion", "fish").out + f"complete -C '{typed}'")
    # fish 4 adds loose matches of its own.
    assert [word for word in words if word.startswith(typed.split()[-1])] == offered


@pytest.mark.parametrize(("typed", "offered"), CASES)
def test_zsh(ccs, typed, offered):
    ask = f"COMP_WORDS=({typed}); COMP_CWORD={typed.count(' ')}; compgen -F _ccs"
    script = "autoload -U compinit; compinit -u -D\n" + ccs("completion", "zsh").out + ask
    assert in_shell("zsh", script) == offered
