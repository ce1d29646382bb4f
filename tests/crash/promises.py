"""What must hold of names, threads and the log, judged without ccs's own readers."""

from functools import lru_cache
from typing import NamedTuple

from tests.crash.threads import record_of, resume
from tests.crash.world import HOME, OWN, PROJECTS, is_private, session_at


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
