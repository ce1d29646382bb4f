"""What holds for every command, and the demo."""

import os
import re
import shlex
from pathlib import Path

import pytest

from ccs import __file__ as package_file, __version__
from ccs.cli.main import main
from ccs.cli.parser import commands
from ccs.cli.parsing import parse
from tests.support.cli import Ccs

NAMES = [[command.name] for command in commands()]
NAMES += [[command.name, sub.name] for command in commands() for sub in command.subcommands]


def test_version_names_its_file(ccs):
    assert ccs("--version") == (0, f"ccs {__version__} ({package_file})\n", "")


def test_help_and_the_json_of_bare_ccs_name_every_command(ccs):
    names = [command.name for command in commands()]
    listed = re.findall(r"^  ([a-z-]+)  ", ccs("--help").out.partition("Three")[0], re.M)
    assert sorted(listed) == sorted(names) == sorted(ccs("--json").json["commands"])


@pytest.mark.parametrize("names", NAMES, ids=" ".join)
def test_every_help_has_an_example_that_parses(ccs, names):
    result = ccs(*names, "--help")
    examples = result.out.partition("example:")[2].strip().splitlines()
    assert result.code == 0 and examples
    for program, *example in map(shlex.split, examples):
        assert (program, example[: len(names)]) == ("ccs", names)
        assert parse(example).command.run


@pytest.mark.parametrize(
    "arguments",
    [["move"], ["list", "--archived", "--active"], ["list", "--apply"]],
    ids=" ".join,
)
def test_bad_usage_exits_2(ccs, arguments):
    result = ccs(*arguments)
    assert (result.code, result.out) == (2, "") and result.err.startswith("usage:")


def test_a_refusal_is_one_json_document(ccs, login):
    result = ccs("--json", "move", "nonesuch", login.new)
    expected = {"op_type": "move", "result": "refused", "op_id": None}
    expected |= {"changes": [], "held": [], "skipped": {}}
    assert result.code == 1 and {key: result.json[key] for key in expected} == expected


def test_a_named_folder_that_is_missing_is_an_error(ccs, tmp_path):
    absent = str(tmp_path / "absent")
    for result in (Ccs(absent)("list"), ccs("list", "--data-dir", absent)):
        assert result.code == 1 and "does not exist" in result.err


def test_the_environment_is_honoured_unless_home_is_given(
    ccs, machine, login, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", machine.config)
    monkeypatch.setenv("CCS_HOME", str(tmp_path / "own"))
    assert main(["list"]) == 0 and login.id[:8] in capsys.readouterr().out
    assert Ccs(str(tmp_path))("list", "--json").json == []
    op_id = ccs.applied(*login.move)["op_id"]
    own = Path(machine.home, ".ccs-journal")
    assert (own / "ops" / op_id / "log.jsonl").is_file()
    assert os.name == "nt" or own.stat().st_mode & 0o777 == 0o700


def test_a_suggested_command_stays_in_the_named_home(ccs, login):
    assert "`ccs undo --apply --home " in ccs(*login.move, "--apply").out
