"""`api.Finder`, and the index that it reads."""

import json
import os
import shutil
from functools import partial
from pathlib import Path
from random import Random

import pytest

from ccs import api
from ccs.claude import cache
from ccs.claude.conversation import stretches
from ccs.claude.conversation.prose import Prose
from ccs.claude.transcript.lines import blocks
from ccs.find.search import finder as finder_module, query


@pytest.fixture(autouse=True, params=[0, 60 * 10**9], ids=["settled", "fresh"])
def settling(request, monkeypatch):
    """The index trusts a file's times only once they are old enough."""
    monkeypatch.setattr(cache, "_SETTLED_NS", request.param)


@pytest.fixture
def workspace(machine):
    return api.Workspace(machine.home)


@pytest.fixture
def index(workspace):
    return Path(cache.index_folder(workspace.locations.own))


def titles(results):
    return [each.title for each in results]


def excerpts(workspace, text):
    return [match.excerpt for result in api.search(workspace, text) for match in result.matches]


@pytest.mark.parametrize("room", [1, 3000, 1 << 20], ids=["none", "some", "all"])
def test_typing_finds_what_reading_every_file_does(machine, workspace, monkeypatch, room):
    monkeypatch.setattr(finder_module, "_ROOM", room)
    monkeypatch.setattr(query, "_MOST_HELD", room)
    random, words = Random(0), ["otter", "Otters", "pool", "spool", "Straße", "İz", "a.b", "yak"]
    for age in range(1, 13):
        said = [" ".join(random.sample(words, 2)) for _ in range(random.randint(1, 4))]
        machine.transcript(str(age), machine.project("zoo"), said, age)
    finder, sizes = api.Finder(workspace), set()

    for typed in ("otters,pool", "yak a.b,iz", "strasse,spool"):
        keys = range(1, len(typed) + 1)
        for end in (*keys, *reversed(keys)):
            phrases = typed[:end].strip(",").split(",")
            scanned = list(api.search(workspace, phrases, tools=True, sort="relevance"))
            assert finder.find(phrases, limit=2) == scanned[:2]
            assert finder.find(phrases) == scanned
            sizes.add(len(scanned))
    assert len(sizes) > 5


def test_with_nothing_typed_every_session_is_found_newest_first(machine, workspace):
    for title, age in ("Old", 90), ("New", 1), ("Older", 95):
        machine.transcript(title, machine.project("zoo"), [title], age)
    finder = api.Finder(workspace)

    assert titles(finder.find([" "])) == titles(finder.sessions) == ["New", "Old", "Older"]


def test_a_cancelled_search_gives_nothing_and_spoils_no_later_one(machine, workspace):
    for age in range(1, 5):
        machine.transcript(str(age), machine.project("zoo"), [str(age), "An otter"], age)
    finder, steps = api.Finder(workspace), []

    def step(done, total):
        steps.append((done, total))

    assert finder.find(["ott"], cancelled=lambda: len(steps) == 2, progress=step) == []
    assert steps == [(0, 4), (1, 4)]
    assert titles(finder.find(["otter"])) == ["1", "2", "3", "4"]


def test_a_transcript_that_goes_is_named_once(machine, workspace):
    path = machine.transcript("gone", machine.project("zoo"), ["Gone", "An otter"])
    warnings = []
    finder = api.Finder(workspace, warn=warnings.append)
    os.unlink(path)

    assert finder.find(["otter"]) == finder.find(["an"]) == []
    assert len(warnings) == 1 and path in warnings[0]


def test_the_index_follows_a_transcript_that_grows_or_is_rewritten(machine, workspace, index):
    zoo, long = machine.project("zoo"), "filler " * 200_000
    said = ["Zoo", "A secret otter", long, "A yak"]
    machine.transcript("talk", zoo, said)
    assert excerpts(workspace, "otter") == ["A secret otter"]

    machine.transcript("talk", zoo, [*said, "A heron"])
    assert excerpts(workspace, "heron") == ["A heron"]
    assert excerpts(workspace, "otter") == ["A secret otter"]

    machine.transcript("talk", zoo, ["Zoo", "A public otter", *said[2:], "A heron"])
    assert excerpts(workspace, "otter") == excerpts(workspace, "public") == ["A public otter"]
    assert api.Finder(workspace).nearest_words(["secrte"]) == {}
    assert not any(b"secret" in path.read_bytes() for path in index.iterdir())


@pytest.mark.parametrize(
    "part", [300, *(pytest.param(n, marks=pytest.mark.slow) for n in (4000, 1 << 20))]
)
@pytest.mark.parametrize("ids", [range(60), [*range(60), *[None] * 9]], ids=["ids", "some"])
def test_counts_stay_those_of_a_scan_as_a_transcript_grows(
    machine, workspace, monkeypatch, part, ids
):
    monkeypatch.setattr(stretches, "blocks", partial(blocks, size=part))
    paths = [machine.transcript(str(age), machine.project("zoo"), ["Zoo"], age) for age in (1, 2)]
    random, words = Random(0), ["otter", "Otters", "yak", "yak,yak", "İz", "a.b", "heron—pool"]
    texts = {each: " ".join(random.sample(words, 2)) for each in ids}

    for _ in range(12):
        with open(random.choice(paths), "a") as file:
            for each in random.choices(ids, k=random.randint(1, 20)):  # some are written again
                role = "user" if random.random() < 0.1 else "assistant"
                record = {"type": role, "message": {"content": texts[each]}}
                print(json.dumps(record | {"uuid": each and str(each)}), file=file)
        for text in ("otter", "otters", "ya", "iz", "a.b", "pool", "n—p", "yak ", ["yak", "pool"]):
            search = partial(api.search, workspace, text, sort="relevance")
            assert list(search()) == list(search(tools=True))


def test_a_common_word_is_counted_without_unpacking_all(machine, workspace, monkeypatch):
    machine.transcript("talk", machine.project("zoo"), [f"Otter {n}" for n in range(100)])
    assert excerpts(workspace, "yak") == []
    unpacked, unpack = [], Prose.unpacked
    monkeypatch.setattr(Prose, "unpacked", lambda self: unpacked.extend(self.marks) or unpack(self))

    assert [each.match_count for each in api.search(workspace, "otter")] == [100]
    assert len(unpacked) < 20


def test_a_damaged_or_unwritable_index_changes_no_result(machine, workspace, index):
    machine.transcript("talk", machine.project("zoo"), ["Zoo", "An otter"])
    assert excerpts(workspace, "otter") == ["An otter"]

    for damage in (lambda data: data.replace(b"otter", b"offer"), lambda data: data[:9]):
        for path in index.iterdir():
            path.write_bytes(damage(path.read_bytes()))
        assert excerpts(workspace, "otter") == ["An otter"]
    shutil.rmtree(index)
    index.write_text("in the way")
    assert excerpts(workspace, "otter") == ["An otter"]


def test_the_index_is_private_and_has_nothing_of_the_library(ccs, machine, workspace, index):
    path = machine.transcript("talk", machine.project("zoo"), ["Zoo", "An otter"])
    ccs("library", "name", "desk")
    ccs.applied("share")
    assert excerpts(workspace, "otter") == ["An otter"]
    modes = [each.stat().st_mode & 0o777 for each in index.iterdir()]
    assert modes == [0o666 if os.name == "nt" else 0o600] * 2
    os.unlink(path)

    finder = api.Finder(workspace, api.Filters(branch="main"))
    assert [each.machine for each in finder.find(["otter"])] == ["desk"]
    assert excerpts(workspace, "otter") == ["An otter"]
    assert finder.nearest_words(["ottre"]) == {"ottre": "otter"}
    assert list(index.iterdir()) == []
