"""What `ccs export` says, and where it may write."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.transcript import lines
from journal.disk.real import real_disk
from tests.ccs.export.export_support import TALK, Page
from tests.ccs.library.packs.capped import run_capped
from tests.ccs.library.share_support import LOGIN, encrypt, pair
from tests.support.cli import CHECKOUT, run_child, snapshot
from tests.support.real_cli import RealCli, why_unavailable

IMAGE = {"type": "image", "source": {"type": "base64", "data": "UElYRUxT"}}


def in_order(text, *parts):
    position = 0
    for part in parts:
        assert part in text[position:], (part, text)
        position = text.index(part, position) + len(part)


def test_markdown_has_the_prose_and_says_what_it_lacks(ccs, talk):
    talk.user([{"type": "text", "text": "Sort it<system-reminder>hush</system-reminder>"}, IMAGE])
    talk.add("assistant", [{"type": "thinking", "thinking": "Pondering"}])
    talk.use("Agent", {"prompt": "Look around"}, "Nothing there")
    talk.claude("```py\nx.sort(")
    talk.user("Go on")

    result = ccs("export", TALK)

    left_out = "Left out: 1 tool call, the work of 1 subagent, 1 image, 1 passage of Claude's"
    assert result.out.startswith(
        f"# Sort it\n\nshop · session {TALK}\n\n## User\n\nSort it\n\n[image left out]\n\n"
        f"## Claude\n\n```py\nx.sort(\n```\n\n## User\n\nGo on\n\n---\n\n{left_out}"
    )
    assert left_out in result.err and "--tools" in result.err


def test_it_follows_the_thread_that_a_resume_takes(ccs, talk):
    talk.user("Start")
    fork = talk.claude("Which way?")
    talk.user("Go left")
    talk.use("Bash", {"command": "walk west"}, "a wall")
    talk.claude("Stuck")
    talk.user("Go right", after=fork)
    talk.use("Bash", {"command": "walk east"}, "a door")
    talk.user("Aside", isSidechain=True, parentUuid=None)

    done = ccs("export", TALK, "--tools", "--json").json

    in_order(done["text"], "Which way?", "Go right", "walk east", "a door", "1 other thread")
    assert not any(word in done["text"] for word in ("Go left", "west", "wall", "Stuck", "Aside"))
    assert (done["turns"], done["tool_calls"], done["path"]) == (3, 1, None)
    assert (done["left_out"]["threads"], done["left_out"]["subagents"]) == (1, 1)


def test_what_came_before_a_compaction_stays(ccs, talk):
    talk.user("Long ago")
    earlier = talk.use("Bash", {"command": "old job"})
    talk.add("system", "", subtype="compact_boundary", parentUuid=None, logicalParentUuid=earlier)
    talk.user("So far", isCompactSummary=True)
    talk.user("Today")

    text = ccs("export", TALK, "--tools").out

    in_order(text, "Long ago", "old job", "## Summary\n\nSo far", "## User\n\nToday")


def test_calls_made_together_each_get_their_own_result(ccs, talk):
    talk.user("Both")
    calls = [talk.call("Bash", {"command": f"job {n}"}, reply="one") for n in range(4)]
    for number in (2, 1, 0):
        talk.answer(calls[number], f"result {number}")
    talk.claude("Done")

    text = ccs("export", TALK, "--tools").out

    pairs = (part for n in range(3) for part in (f"job {n}", f"result {n}"))
    in_order(text, *pairs, "job 3", "No result was recorded", "Done")


def test_each_kind_of_call_has_its_form(ccs, talk):
    edit = {"old_string": "same\nold", "new_string": "same\nnew"}
    talk.user("Go")
    talk.use("Edit", {"file_path": os.path.join(talk.directory, "a.py"), **edit})
    talk.use("MultiEdit", {"edits": [edit | {"replace_all": True}]})
    talk.use("Write", {"file_path": "b.md", "content": "````\ntext"}, "")
    talk.use("Bash", {"command": "make", "timeout": 5}, "\x1b[31mbroken\x1b[0m", is_error=True)
    talk.use("Screenshot", ["odd"], [IMAGE, 7])
    talk.use("Edit", {"old_string": 1}, None)

    in_order(
        ccs("export", TALK, "--tools").out,
        "### Edit: `a.py`\n\n```diff\n same\n-old\n+new\n```",
        "*Every occurrence*\n\n```diff\n same\n-old\n+new\n```",
        "`````diff\n+````\n+text\n`````\n\n*No output*",
        '```bash\nmake\n```\n\n```json\n{\n  "timeout": 5\n}\n```\n\n*Error*\n\n```\nbroken\n```',
        '"odd"',
        "[image left out]",
        '"old_string": 1',
        "Left out: 1 image.",
    )


def test_damage_is_named_and_a_mend_repeats_nothing(ccs, talk, monkeypatch):
    monkeypatch.setattr(lines, "LONGEST_LINE", 1 << 20)
    talk.user("First")
    talk.append(b'{"parentUuid":"x","type":"user","message":{"content":"to\n')
    talk.claude("Second", after="lost")
    talk.append(talk.path.read_bytes().splitlines(keepends=True)[-1])
    talk.use("Bash", {"command": "true", "description": "Third"})
    talk.user("x" * (2 << 20))

    result = ccs("export", TALK, "--tools")

    in_order(result.out, "First", "Second", "Third", "Left out: 2 unreadable lines.")
    assert result.out.count("Second") == 1 and "line 2 is damaged" in result.err


@pytest.mark.parametrize("name", ["talk.md", "talk.html"])
def test_odd_characters_become_harmless(ccs, talk, tmp_path, name):
    odd = "a\ud83db\x1b[2Jc\0d\u202ee\r\nGröße 🚀"
    talk.user(odd)
    talk.use("Odd", {"key": odd}, odd)

    assert ccs("export", TALK, "--tools", "-o", tmp_path / name).code == 0

    text = (tmp_path / name).read_bytes().decode()
    assert text.count("a\ufffdb\ufffd[2Jc\ufffdd\ufffde") >= 3 and "Größe 🚀" in text
    assert not set(text) & set("\x1b\0\r\u202e")


@pytest.mark.parametrize(
    ("name", "start"), [("a.md", "# Hi"), ("a.HTML", "<!DOC"), ("a.htm", "<!DOC"), ("html", "# Hi")]
)
def test_the_name_decides_the_format(ccs, talk, tmp_path, name, start):
    talk.user("Hi")

    done = ccs("export", TALK, "-o", tmp_path / name, "--json").json

    assert Path(done["path"]).read_text(encoding="utf-8").startswith(start)
    assert done["format"] == ("markdown" if start == "# Hi" else "html")
    assert os.name == "nt" or (tmp_path / name).stat().st_mode & 0o777 == 0o600


def test_it_overwrites_nothing_and_writes_among_nobodys_files(ccs, machine, talk, tmp_path):
    talk.user("Hi")
    ccs.applied("backup")
    home, taken = Path(machine.home), tmp_path / "taken.md"
    taken.write_text("mine")
    places = [taken, tmp_path, talk.path, talk.path.with_name("new.jsonl"), home / ".claude.json"]
    places += [home / ".ccs-library" / "a.md", home / ".ccs-journal" / "a.md"]
    places += [tmp_path / "absent" / "a.md", f"{tmp_path}/new/", ""]
    if os.name != "nt":
        (tmp_path / "link.md").symlink_to(home / ".claude" / "CLAUDE.md")
        places.append(tmp_path / "link.md")
    before = snapshot(tmp_path)

    results = [ccs("export", TALK, "-o", place) for place in places]

    assert [result.code for result in results] == [1] * len(places)
    assert "never overwritten" in results[0].err and snapshot(tmp_path) == before


@pytest.mark.parametrize("mishap", ["full", "interrupted", "taken"])
def test_a_mishap_leaves_no_half_written_file(ccs, talk, tmp_path, monkeypatch, mishap):
    talk.user("Hi")
    (folder := tmp_path / "out").mkdir()
    disk = type(real_disk())
    create = disk.create

    def failing(self, path, chunks, permissions):
        create(self, path, chunks, permissions)
        if Path(path).parent.name != "out":
            return
        if mishap == "taken":
            (folder / "a.md").write_text("theirs")
        else:
            raise OSError(errno.ENOSPC, "No space", path) if mishap == "full" else KeyboardInterrupt

    monkeypatch.setattr(disk, "create", failing)
    result = ccs("export", TALK, "-o", folder / "a.md")

    assert result.code == (130 if mishap == "interrupted" else 1) and "draft" not in result.err
    assert [path.read_text() for path in folder.iterdir()] == ["theirs"] * (mishap == "taken")


def test_it_refuses_what_it_cannot_do(ccs, login):
    anonymous = ccs("export", "login", "--anonymize")
    login.source.unlink()
    gone = ccs("export", "login", "--json")

    assert (anonymous.code, anonymous.out) == (1, "") and "cannot be anonymous" in anonymous.err
    assert (gone.code, gone.json["result"]) == (1, "refused") and "is gone" in gone.err


@pytest.mark.parametrize("kept", ["whole", "packed", "encrypted"])
def test_a_session_that_only_the_library_has(tmp_path, kept):
    desk, laptop = pair(tmp_path)
    if kept == "encrypted":
        encrypt(desk, laptop)
    desk.begin()
    desk.share_in_format_1() if kept == "whole" else desk.share()
    workspace, texts = api.Workspace(laptop.home), []

    done = api.export(workspace, api.session_detail(workspace, LOGIN), texts.append)

    assert done.turns == 2 and "## Claude\n\nHere is login." in "".join(texts)
    assert not Path(laptop.home, ".ccs-journal", "index").exists()


def test_a_closed_pipe_ends_it_quietly(ccs, talk):
    for number in range(100):
        talk.user(f"Turn {number} " + "word " * 2000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

    with subprocess.Popen(ccs.command("export", TALK), cwd=CHECKOUT, **pipes) as child:
        assert child.stdout.read(6) == b"# Turn"
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 0)


def test_only_a_page_loads_the_libraries_for_one(ccs, talk):
    talk.user("Hi")
    for command in ("list",), ("show", TALK, "--all"), ("export", TALK):
        loaded = run_child(ccs.command(*command), PYTHONPROFILEIMPORTTIME="1").err
        assert "msgspec" in loaded and "markdown_it" not in loaded and "pygments" not in loaded


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_a_transcript_larger_than_memory(machine, talk, tmp_path):
    talk.user("Read it all")
    talk.call("Bash", {"command": "never answered"})
    for number in range(240):
        talk.use("Read", {"file_path": "big"}, "1 + 2 = 3, " * 100_000 + f"end {number}")

    (result,) = run_capped([machine, "export", TALK, "--tools", "-o", tmp_path / "big.html"])

    assert "241 tool calls" in result.out and (tmp_path / "big.html").stat().st_size > 250e6


def test_what_the_real_cli_wrote(ccs, tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    claude = RealCli(tmp_path / "real")
    (shop := claude.home / "shop").mkdir()
    file = {"file_path": str(shop / "pool.py")}
    agent = {"description": "Look", "prompt": "Find callers", "run_in_background": False}
    calls = [
        [("Bash", {"command": "sleep 1; expr 40 + 2"}), ("Bash", {"command": "expr 70 + 7"})],
        ("Write", file | {"content": "size = 1\n"}),
        ("Edit", file | {"old_string": "size = 1", "new_string": "size = 9"}),
        ("Agent", agent | {"subagent_type": "general-purpose"}),
        "One caller.",
        "All **done**.",
    ]
    turn = claude.ask(shop, "Grow the pool", calls=calls)
    ccs.home = str(claude.home)

    result = ccs("export", turn.session_id, "--tools", "-o", tmp_path / "real.html")

    page = Page(tmp_path / "real.html")
    assert "2 turns and 5 tool calls" in result.out and len(page.all("details")) == 5
    in_order(page.text, "40 + 2", "Result42", "70 + 7", "Result77", "+size = 1", "-size = 1")
    in_order(page.text, "+size = 9", "Find callers", "ResultOne caller.", "All done.", "1 subagent")


def test_a_name_that_promises_another_format_is_refused(ccs, talk, tmp_path):
    talk.user("Hi")

    result = ccs("export", TALK, "-o", tmp_path / "talk.PDF")

    assert result.code == 1 and ".html" in result.err and not (tmp_path / "talk.PDF").exists()
