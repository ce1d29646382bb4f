"""Sound inputs to start from, and a way to change one that leaves it JSON."""

import codecs
import json
import os
from pathlib import Path

from ccs.claude.transcript.stamps import relocation_stamp, worktree_stamp
from ccs.demo.made_up import MadeUpHome
from journal import digest_of
from journal.log import _BODY
from journal.packs.streams import zstd
from tests.ccs.library.packs.forging import OpenPack
from tests.fuzz import packs
from tests.fuzz.targets import OP_ID, SESSION_ID
from tests.support.records import Talk
from tests.support.simulated_disk import SimulatedDisk

SAMPLES = Path(__file__).parents[1] / "samples" / "format-1"
ENTRY = SAMPLES / "sharing" / "library" / "desk" / SESSION_ID
NUMBERS = [-1, 0, 1, 99, 2**31, 2**63, -(2**63), 10**30, 10**400, 0.5, 1e308, float("nan")]
FRAGMENTS = ["", ".", "..", "/", "/..", "../", "\\", "\\..", "C:", " ", "\0", "\n", "\ud83d", "é"]
TIMES = ["0001-01-01T00:00:00+23:59", "1969-12-31T00:00:00Z", "9999-12-31T23:59:59-23:59"]
ODD_VALUES = [None, True, [], {}, *NUMBERS, *FRAGMENTS, *TIMES]


def seeds():
    """By target."""
    machine = MadeUpHome(SimulatedDisk(), os.sep + "home")
    shop = machine.project("shop")
    path = machine.row(machine.sidebar("work"), "login", shop, priorCliSessionIds=["earlier"])
    row = machine.disk.read(path)
    cut_emoji = json.loads(row) | {"title": "Cut \ud83d"}
    indented = json.dumps(cut_emoji, indent=2).replace("\n", "\r\n")
    talk = machine.turns("login", shop, ["<command-name>/x</command-name> Why?", "Because."])
    stamps = relocation_stamp(SESSION_ID, shop) + worktree_stamp(SESSION_ID, {"worktreePath": shop})
    title = b'{"type":"custom-title","customTitle":"Cut \\ud83d"}\n'
    return {
        "log": list(_logs()),
        "row": [row, json.dumps(cut_emoji).encode(), codecs.BOM_UTF8 + row, indented.encode()],
        "transcript": [
            (ENTRY / f"{SESSION_ID}.jsonl").read_bytes(),
            talk + stamps + title,
            _tangled(machine),
        ],
        "record": list(_records()),
        "pack": list(_packs()),
    }


def _tangled(machine):
    talk = Talk(machine).exchange(1).compaction("So far").exchange(2).exchange(3, after="lost")
    talk.record("progress", "hook", after="ask 3").exchange(4).raw(b'\0{"ty').exchange(5)
    return b"".join(talk.exchange(6, after="answer 2").leaf("answer 5").lines)


def _logs():
    for path in sorted(SAMPLES.glob("ops/*/log.jsonl")):
        data = path.read_bytes().replace(path.parent.name.encode(), OP_ID.encode())
        bodies = [line[_BODY] for line in data.splitlines(keepends=True)]
        yield b"\n".join(bodies[:2])
        yield b"\n".join(bodies)


def _records():
    data = (ENTRY / "record.json").read_bytes()
    yield data
    record = json.loads(data)
    for path in f"{SESSION_ID}/subagents/a.jsonl", f"config/tasks/{SESSION_ID}/1.json":
        record["files"].append(record["files"][0] | {"path": path})
    yield json.dumps(record | {"row": None}).encode()


def _packs():
    sample = packs.SAMPLES / "plain" / "desk"
    first = min(sample.glob(f"{SESSION_ID}/*/*"))
    main, side = f"{SESSION_ID}.jsonl", f"config/tasks/{SESSION_ID}/1.json"
    one, two = (
        _pack_record(first, "a", None, main, 0, 10),
        _pack_record(first, "b", "a", main, 10, 20),
    )
    late = _pack_record(first, "d", "b", main, 20, 25)
    merged = _pack_record(first, "c", None, main, 0, 30) | {"passes": ["a", "b"]}
    memory = _pack_record(min(sample.glob("0000*/v1-*/*")), "a", None, "memory/MEMORY.md", 0, 9)
    for records in (
        [one, two, _pack_record(first, "c", "b", side, 0, 5)],
        [one, merged, late],
        [memory],
    ):
        yield "\n".join(map(json.dumps, records)).encode()
    yield first.read_bytes()
    yield zstd.decompress(first.read_bytes())
    yield min(packs.SAMPLES.glob(f"encrypted/desk/{SESSION_ID}/*/*")).read_bytes()
    yield (packs.SAMPLES / "plain.backup").read_bytes()


def _pack_record(like, state, follows, path, offset, size):
    digest, base = digest_of([packs.CONTENT[:size]]), digest_of([packs.CONTENT[:offset]])
    piece = {"path": path, "size": size, "digest": digest, "mtime_ns": 1}
    piece |= {"offset": offset, "base": base} if offset else {}
    return OpenPack(like).record | {"state": state, "follows": follows, "pieces": [piece]}


def with_an_odd_value(data, random):
    """Changes one value in one line. Raises ValueError if that line is not JSON."""
    lines = data.split(b"\n")
    number = random.randrange(len(lines))
    root = [json.loads(lines[number])]
    parent, key = random.choice(list(_places(root)))
    if isinstance(text := parent[key], str) and random.random() < 0.5:
        cut = random.choice([0, len(text), text.rfind("/") + 1, random.randint(0, len(text))])
        parent[key] = text[:cut] + random.choice(FRAGMENTS) + text[cut:]
    else:
        parent[key] = random.choice(ODD_VALUES)
    lines[number] = json.dumps(root[0], separators=(",", ":")).encode()
    return b"\n".join(lines)


def _places(parent):
    for key, value in parent.items() if isinstance(parent, dict) else enumerate(parent):
        yield parent, key
        if isinstance(value, dict | list):
            yield from _places(value)
