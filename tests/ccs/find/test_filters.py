"""The filters of `ccs list` and `ccs search`."""

import json
import time
from datetime import date, datetime, timedelta
from pathlib import Path

import pytest

from ccs import api


@pytest.fixture(params=["list", "search"])
def passing(ccs, request):
    """The titles that pass some filters. Every session says "Here"."""

    def titles(*filters):
        command = ["search", "here"] if request.param == "search" else ["list"]
        result = ccs(*command, *filters, "--json")
        assert result.code == 0, result
        return [session["title"] for session in result.json]

    return titles


def line(role, *content, **extra):
    record = {
        "type": role,
        "uuid": repr((content, extra)),
        "message": {"content": content},
        **extra,
    }
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def call(tool, path, key="file_path", **extra):
    block = {"type": "tool_use", "id": f"call {path}", "name": tool, "input": {key: path}}
    return line("assistant", block, **extra)


def failure(path):
    return line("user", {"type": "tool_result", "tool_use_id": f"call {path}", "is_error": True})


def session(machine, title, *lines, hours_ago=1):
    path = Path(machine.transcript(title, machine.project("shop"), [title, "Here"], hours_ago))
    machine.write(str(path), path.read_bytes() + b"".join(lines), hours_ago)
    return path


def test_any_branch_that_a_session_was_on_counts(machine, passing):
    branches = ("main", "fix/Login", "main")
    session(
        machine, "Visited", *(line("user", str(n), gitBranch=b) for n, b in enumerate(branches))
    )
    session(machine, "Stayed", line("user", "fix/login", gitBranch="main"), hours_ago=2)

    assert passing("--branch", "login") == ["Visited"]
    assert passing("--branch", "main") == ["Visited", "Stayed"]
    assert passing("--branch", "main", "--limit", 1) == ["Visited"]


def test_edited_takes_whole_names_from_the_end_of_a_path(machine, passing):
    path = f"{machine.project('shop')}/src/auth.py"
    session(machine, "Wrote", call("Edit", path))
    session(machine, "Windows", call("Write", "C:\\Shop\\Lib\\Auth.py"), hours_ago=2)
    session(machine, "Another", call("Write", "/shop/src/oauth.py"))
    session(machine, "Notebook", call("NotebookEdit", "/shop/a.ipynb", "notebook_path"))

    assert passing("--edited", "auth.py") == ["Wrote", "Windows"]
    for spelling in ("src/auth.py", "./src/auth.py", path, "~/code/shop/src/auth.py"):
        assert passing("--edited", spelling) == ["Wrote"]
    assert passing("--edited", "lib/auth.py") == ["Windows"]
    assert passing("--edited", "a.ipynb") == ["Notebook"]


def test_reading_a_file_or_failing_to_write_it_is_no_edit(machine, passing):
    padding = line("user", "x" * (1 << 20))  # so that the answer is in another block
    session(machine, "Read", call("Read", "/a.py"))
    session(machine, "Denied", call("Edit", "/a.py"), padding, failure("/a.py"), call("Edit", "/b"))
    session(machine, "Odd", call("Edit", ["/a.py"]))

    assert passing("--edited", "a.py") == []
    assert passing("--edited", "b") == ["Denied"]


@pytest.mark.parametrize("name", ["{id}/subagents/agent-1.jsonl", "agent-1.jsonl"])
def test_a_subagents_edit_counts(machine, passing, name):
    path = session(machine, "Delegated")
    session(machine, "Idle")
    edit = call("Write", "/shop/a.py", isSidechain=True, sessionId=path.stem)
    machine.write(str(path.parent / name.format(id=path.stem)), edit)

    assert passing("--edited", "a.py") == ["Delegated"]


def test_a_session_in_the_library_is_filtered_too(ccs, machine, passing):
    path = session(machine, "Swept", call("Edit", "/a.py", gitBranch="otter"))
    ccs("library", "name", "desk")
    ccs.applied("share")
    path.unlink()

    assert passing("--edited", "a.py", "--branch", "otter") == ["Swept"]
    assert passing("--edited", "b.py") == passing("--branch", "yak") == []


def test_a_period_takes_ages_and_whole_local_days(machine, passing):
    day = date.today() - timedelta(10)
    midnight = (time.time() - datetime(day.year, day.month, day.day).timestamp()) / 3600
    ages = {"Fresh": 2, "Days": 100, "Evening": midnight - 22, "Dawn": midnight - 0.5}
    for title, hours in {**ages, "Eve": midnight + 0.5}.items():
        session(machine, title, hours_ago=hours)

    assert passing("--since", "3d") == passing("--since", "3h") == ["Fresh"]
    assert passing("--since", "1w", "--until", "3d") == ["Days"]
    assert passing("--since", day, "--until", day) == ["Evening", "Dawn"]
    assert passing("--until", day - timedelta(1)) == ["Eve"]


@pytest.mark.parametrize("command", [["list"], ["search", "here"]], ids=["list", "search"])
@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--since", "yesterday"], 2, "such as"),
        (["--until", "2026-02-30"], 2, "such as"),
        (["--until", "9999-12-31"], 2, "such as"),
        (["--since", "9" * 400 + "d"], 2, "such as"),
        (["--limit", "0"], 2, "above zero"),
        (["--sort", "title"], 2, "recent"),
        (["--since", "1d", "--until", "2w"], 1, "Swap"),
        (["--branch", " "], 1, "blank"),
        (["--edited", "./"], 1, "blank"),
    ],
)
def test_a_bad_filter_says_what_to_give(ccs, command, options, code, words):
    result = ccs(*command, *options)

    assert result.code == code and words in result.err


def test_filters_that_nothing_passes_are_blamed(ccs, machine):
    session(machine, "One")

    assert "No session matches" in ccs("list", "--branch", "yak").out
    assert "No session passes the filters" in ccs("search", "here", "--branch", "yak").out


def test_list_sorts_by_size_before_it_limits(ccs, machine):
    machine.row(machine.sidebar("work"), "Gone", machine.project("shop"))
    session(machine, "Small", hours_ago=2)
    session(machine, "Large", line("user", "x" * 999), hours_ago=3)

    def titles(*options):
        return [each["title"] for each in ccs("list", "--sort", "size", *options, "--json").json]

    assert titles() == ["Large", "Small", "Gone"]
    assert titles("--limit", 1) == ["Large"]


def test_the_api_takes_a_project_beside_the_filters(machine):
    session(machine, "Shop")
    machine.transcript("Zoo", machine.project("zoo"), ["Zoo", "Here"])
    workspace = api.Workspace(machine.home)
    narrowed = {"project": machine.project("zoo"), "filters": api.Filters(since=0)}

    assert [each.title for each in api.search(workspace, "here", **narrowed)] == ["Zoo"]
    assert [each.title for each in api.list_sessions(workspace, **narrowed).sessions] == ["Zoo"]
