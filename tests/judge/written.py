"""Conversations that the real CLI writes. Every turn has a token of its own, such as `said07x`."""

import itertools
import json
import re
from datetime import UTC, datetime, timedelta

TOKEN = re.compile(r"said\d+x")
ECHO = ("Bash", {"command": "echo hello"})
_TIME = re.compile(rb'"timestamp":"([^"]+)"')


class Talk:
    """One session, taken a turn further by each call."""

    def __init__(self, claude, directory):
        self._claude, self._directory = claude, directory
        self._numbers = itertools.count(1)
        self.id = None

    def words(self):
        return f"Now said{next(self._numbers):02}x."

    def ask(self, *calls, prompt=None, flags=()):
        resume = ("--resume", self.id) if self.id else ()
        prompt, calls = prompt or self.words(), [*calls, self.words()]
        self.id = self._claude.ask(self._directory, prompt, *resume, *flags, calls=calls).session_id

    @property
    def path(self):
        [path] = self._claude.transcripts(self.id)
        return path


def tools(talk):
    talk.ask()
    talk.ask([talk.words(), ECHO])


def parallel_calls(talk):
    talk.ask([talk.words(), ECHO, ("Bash", {"command": "echo again"})])
    talk.ask()


def subagent(talk):
    task = {"description": "look", "prompt": "Look around", "run_in_background": False}
    talk.ask([talk.words(), ("Agent", task)], None)
    talk.ask()


def compaction(talk):
    talk.ask()
    talk.ask()
    talk.ask(prompt="/compact")
    talk.ask()


SCRIPTS = {each.__name__: each for each in (tools, parallel_calls, subagent, compaction)}


def a_minute_apart(lines):
    """The same lines, as if slowly written. The CLI bridges a break of a few seconds by itself."""
    times = sorted({time for line in lines for time in _TIME.findall(line)})
    start = datetime.now(UTC) - timedelta(minutes=len(times))
    slow = {
        time: (start + timedelta(minutes=place)).strftime("%Y-%m-%dT%H:%M:%S.000Z").encode()
        for place, time in enumerate(times)
    }
    return [_TIME.sub(lambda at: b'"timestamp":"%b"' % slow[at[1]], line) for line in lines]


def tokens_sent(claude, directory, session_id):
    """The tokens that the model gets on a resume, or None if that fails. The file is put back."""
    [path] = claude.transcripts(session_id)
    before, stat = path.read_bytes(), path.stat()
    try:
        turn = claude.ask(directory, "Go on", "--resume", session_id, "--no-session-persistence")
    except AssertionError as failure:
        if "No conversation found" not in str(failure):
            raise
        return None
    assert (path.read_bytes(), path.stat().st_mtime_ns) == (before, stat.st_mtime_ns)
    request = [request for request in turn.requests if request.get("tools")][-1]
    return set(TOKEN.findall(json.dumps(request["messages"])))
