"""The docs must keep up with the code."""

import argparse
import re
from pathlib import Path

import pytest

from ccs import api
from ccs.cli.parser import EVERYWHERE, build_parser
from ccs.library.overview import LibraryOverview, LibrarySession
from ccs.library.store import records
from ccs.sidebars import row_fields
from ccs.status import SidebarStatus
from ccs.stored import Stored, StoredFiles
from journal import PackRecord, Piece
from protocols import PROTOCOLS

CHECKOUT = Path(__file__).resolve().parents[1]
PAGES = sorted(CHECKOUT.glob("docs/*.md"))
COMMON_FLAGS = {"--apply", "--help", *(name for option in EVERYWHERE for name in option.names)}


def read(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


INDEX = read("docs/commands.md").partition("\n## ")[0]
COMMAND_PAGES = {f"docs/{name}" for name in ("commands.md", *re.findall(r"\((\w+\.md)", INDEX))}


def section(heading):
    """The text from this heading to the next of its level, on the one page that has it."""
    pattern = re.compile(rf"^## {heading}$(.*?)(?=^## |\Z)", re.M | re.S)
    found = [text for page in COMMAND_PAGES for text in pattern.findall(read(page))]
    assert len(found) == 1, f"{len(found)} pages of docs/commands.md's index have '## {heading}'"
    return found[0]


def anchors_of(page):
    """The names that GitHub gives to a page's headings."""
    prose = re.sub(r"```.*?```", "", read(page), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def flags_in(text):
    return set(re.findall(r"--[a-z][a-z-]*", text))


def flags_of(parser):
    names = (name for action in parser._actions for name in action.option_strings)
    return {name for name in names if name.startswith("--")}


def commands_of(parser):
    """Every command and subcommand, with its own parser."""
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in dict.fromkeys(action.choices.values()):  # an alias repeats its parser
                yield command
                yield from commands_of(command)


@pytest.mark.parametrize("command", list(commands_of(build_parser())), ids=lambda c: c.prog)
def test_each_command_is_documented_with_its_flags(command):
    name = command.prog.split()[1]
    text = section(f"`{name}`")

    assert f"[`{name}`](" in INDEX
    assert command.prog in text
    hidden = {n for a in command._actions if a.help == argparse.SUPPRESS for n in a.option_strings}
    assert flags_of(command) - COMMON_FLAGS - hidden - flags_in(text) == set()
    assert hidden <= flags_in(
        read("docs/commands.md").partition("| For | Also |")[2].partition("\n\n")[0]
    )


def test_the_common_flags_are_documented():
    wanted = COMMON_FLAGS | flags_of(build_parser())

    assert wanted - flags_in(section("Every command")) == set()


@pytest.mark.parametrize(
    "shape",
    [
        api.Outcome,
        api.Glance,
        api.Change,
        api.SessionSummary,
        api.AuditTrail,
        api.Account,
        api.Finding,
        api.SearchResult,
        api.Match,
        api.SessionDetail,
        api.Turn,
        api.Thread,
        api.FileGroup,
        api.Export,
        api.LeftOut,
        api.Status,
        SidebarStatus,
        api.AgentChange,
        api.AgentOptions,
        api.AgentRun,
        api.AgentStatus,
        api.Verification,
        api.Damage,
        LibraryOverview,
        LibrarySession,
    ],
)
def test_json_keys_are_documented(shape):
    text = "".join(map(read, COMMAND_PAGES))

    assert [key for key in shape.__struct_fields__ if f"`{key}`" not in text] == []


def test_every_api_function_is_documented():
    text = read("docs/api.md")

    assert [name for name in api.__all__ if name.islower() and f"`{name}(" not in text] == []


def test_the_table_of_findings_is_what_doctor_can_find():
    source = "".join(map(read, CHECKOUT.glob("ccs/doctor/*.py")))
    documented = re.findall(r"^\| `(\w+)` \|", section("`doctor`"), re.M)

    assert set(documented) == set(re.findall(r'Diagnosis\(\s*"(\w+)"', source))


def test_the_allow_list_is_the_one_in_use():
    table = read("docs/claude-files.md").partition("| Group | Fields |")[2].partition("\n\n")[0]

    assert set(re.findall(r"`(\w+)`", table)) == row_fields.ALLOWED


LIBRARY_FILES = {records.MachineFile: records.MACHINE_NAME, records.Record: records.RECORD_NAME}


@pytest.mark.parametrize("kind", LIBRARY_FILES)
def test_the_librarys_files_are_documented_with_their_format_and_keys(kind):
    text = read("docs/library-format.md")

    assert f"| `{LIBRARY_FILES[kind]}` | Format {records.FORMAT}:" in text
    assert [key for key in kind.__struct_fields__ if f"`{key}`" not in text] == []


@pytest.mark.parametrize("kind", [PackRecord, Piece, records.Marker])
def test_the_keys_of_a_pack_are_documented(kind):
    text = read("docs/library-format.md")

    assert [key for key in kind.__struct_fields__ if f"`{key}`" not in text] == []


@pytest.mark.parametrize("kind", [k for k in Stored.__subclasses__() if k not in LIBRARY_FILES])
def test_each_stored_file_is_documented_with_its_format(kind):
    name = StoredFiles(None, "").path(kind)

    assert f"| `{name}` | Format {kind().format}:" in read("docs/journal.md")


def test_the_diagram_is_the_declared_machine():
    diagram = f"```mermaid\n{PROTOCOLS['move'].mermaid()}\n```"

    assert diagram in read("docs/journal.md"), f"put this in docs/journal.md:\n{diagram}"


def test_the_readme_links_to_every_page():
    readme = read("README.md")

    assert [page.name for page in PAGES if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", [CHECKOUT / "README.md", *PAGES], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    links = re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", read(page))
    targets = [(page.parent / (name or page.name), anchor) for name, anchor in links]

    assert [path for path, _ in targets if not path.exists()] == []
    assert [
        (p.name, anchor) for p, anchor in targets if anchor and anchor not in anchors_of(p)
    ] == []
