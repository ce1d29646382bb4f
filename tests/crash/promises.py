"""What must hold of names, threads and the log, judged without ccs's own readers."""

import json
from functools import lru_cache
from typing import NamedTuple

from tests.crash.content import View, lines_of
from tests.crash.packs import SECRET, is_pack
from tests.crash.threads import is_message, record_of, resume
from tests.crash.world import (
    HOME,
    LIBRARY,
    OWN,
    PROJECTS,
    SEALED_LIBRARY,
    WRAPPED,
    is_private,
    library_in_use,
    session_at,
    transcripts_of,
)


class Logged(NamedTuple):
    phases: list  # empty if the operation never began
    kept: set
    held: set  # the positions of the groups that were left out

    @property
    def finished(self):
        return self.phases[-1:] in (["completed"], ["rolled_back"])

    @property
    def committed(self):
        return "committed" in self.phases


def logged(view, op_id):
    whole_lines = view.journal.get(f"{OWN}/ops/{op_id}/log.jsonl", b"").split(b"\n")[:-1]
    records = [record_of(line)["entry"]["record"] for line in whole_lines]
    return Logged(
        [record.get("phase", "planned") for record in records],
        {kept["path"] for record in records for kept in record.get("kept", ())},
        {held["group"] for record in records for held in record.get("held", ())},
    )


def is_reported(path, kept):
    return any(f"{path}/".startswith(f"{each}/") for each in kept)


def assert_no_transcript_in_journal(view):
    for path, data in view.journal.items():
        assert not _has_messages(data), f"transcript in the journal: {path}"


@lru_cache(1 << 10)
def _has_messages(data):
    return b'"parentUuid"' in data


def assert_keys_are_kept(view):
    """An encrypted library has no pack before its key, and nothing in the clear."""
    inside = {p: node.data for p, node in view.tree.items() if p.startswith(f"{SEALED_LIBRARY}/")}
    for path, data in inside.items():
        assert not (_has_messages(data) or SECRET.encode() in data), f"in the clear: {path}"
        if ".tar.zst" in path:
            assert b"age-".startswith(data[:4]), f"in the clear: {path}"
            stored = (data for path, data in inside.items() if not is_private(path))
            assert WRAPPED in stored, f"no key in the library: for {path}"
            assert SECRET.encode() in view.journal[f"{OWN}/keys.json"], f"no key here: for {path}"


def _lines_under(view, folder):
    inside = (p for p in view.transcripts if p.startswith(f"{folder}/") and not is_private(p))
    return frozenset().union(*(lines_of(view.transcripts[path]) for path in inside))


def assert_published(session_id, disk):
    """The library has all of a session, unless it is excluded or in two folders."""
    view, here = View(disk), transcripts_of(disk, session_id)
    if any(f"/here/{session_id}/" in path and is_pack(path) for path in view.documents):
        return  # the hook rereads no pack, so it takes a backup to find that one is damaged
    if len(here) == 1 and not json.loads(view.journal[f"{OWN}/settings.json"])["excluded"]:
        copy = _lines_under(view, f"{library_in_use(disk)}/here/{session_id}")
        missing = list(filter(is_message, lines_of(view.transcripts[here[0]]) - copy))
        assert not missing, f"not published: {min(missing)}"


def assert_encrypted(before, disk):
    """The encrypted library is in use, and has all that the old one and this machine have."""
    view = View(disk)
    assert library_in_use(disk) == SEALED_LIBRARY, f"not in use: {SEALED_LIBRARY}"
    assert_keys_are_kept(view)
    wanted = _lines_under(before, LIBRARY) | _lines_under(view, PROJECTS)
    missing = list(filter(is_message, wanted - _lines_under(view, SEALED_LIBRARY)))
    assert not missing, f"not published: {min(missing)}"


def visible(view):
    """What Claude sees. A transcript's mtime counts, since it orders the CLI's picker."""
    return {
        path: (node.mode, node.data, path.startswith(PROJECTS) and node.data and node.mtime_ns)
        for path, node in view.tree.items()
        if not path.startswith(OWN)
    }


def private_names(view):
    return set(filter(is_private, view.tree))


def assert_last_turns_resume(view, kind="turn buried"):
    """The last turn taken on this machine is on the thread of each transcript that has it."""
    buried = _buried(frozenset(each for each in view.transcripts.items() if session_at(each[0])))
    assert not buried, f"{kind}: in {buried}"


@lru_cache(1 << 8)
def _buried(transcripts):
    last = {}
    for path, data in transcripts:
        session_id = session_at(path)
        for identifier, message in resume(data).messages.items():
            if message["cwd"].startswith(f"{HOME}/"):
                last[session_id] = max(last.get(session_id, ()), (message["timestamp"], identifier))
    return [
        path
        for path, data in transcripts
        for turn in last.get(session_at(path), ())[1:]
        if turn in resume(data).messages and turn not in resume(data).thread
    ]
