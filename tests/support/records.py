"""Transcripts in any shape. A record is named by its text, and follows the one before it."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ccs.demo.made_up import made_up_id
from tests.crash.threads import resume

TALK = made_up_id("talk")
BEFORE = object()


class Talk:
    """The session "talk", written a record at a time, each a minute after the last."""

    def __init__(self, machine):
        self.directory, self._machine = machine.project("shop"), machine
        self.path = Path(machine.transcript_path("talk", self.directory))
        self.lines, self._last = [], None
        self._clock = datetime.now(UTC) - timedelta(days=1)

    def record(self, kind, name, after=BEFORE, seconds=60, **fields):
        self._clock += timedelta(seconds=seconds)
        parent = self._last if after is BEFORE else after
        self._last = self._last if fields.get("isSidechain") else name
        record = {
            "parentUuid": parent and made_up_id(parent),
            "isSidechain": False,
            "type": kind,
            "uuid": made_up_id(name),
            "timestamp": self._clock.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "entrypoint": "cli",
            "cwd": self.directory,
            "sessionId": TALK,
        }
        return self.raw(record | fields)

    def note(self, kind, **fields):
        return self.raw({"type": kind, **fields, "sessionId": TALK})

    def raw(self, line):
        if isinstance(line, dict):
            line = json.dumps(line, separators=(",", ":")).encode() + b"\n"
        self.lines.append(line)
        return self

    def user(self, text, content=None, **fields):
        message = {"role": "user", "content": content or text}
        return self.record("user", text, message=message, **fields)

    def reply(self, text, content=None, **fields):
        message = {"role": "assistant", "id": f"msg_{made_up_id(text)}", "model": "claude-x"}
        message["content"] = content or [{"type": "text", "text": text}]
        return self.record("assistant", text, message=message, **fields)

    def exchange(self, number, **fields):
        return self.user(f"ask {number}", **fields).reply(f"answer {number}")

    def leaf(self, name, **fields):
        return self.note("last-prompt", leafUuid=made_up_id(name), **fields)

    def compaction(self, summary):
        follows = {"logicalParentUuid": made_up_id(self._last), "content": "Compacted"}
        self.record("system", f"before {summary}", None, subtype="compact_boundary", **follows)
        return self.user(summary, isCompactSummary=True)

    def save(self):
        self._machine.write(str(self.path), b"".join(self.lines))
        return self.path


def exchanges(*numbers):
    return [f"{verb} {number}" for number in numbers for verb in ("ask", "answer")]


def shown(ccs, *more, session=TALK):
    """Who said what, by `show`."""
    turns = ccs("show", session, "--all", "--json", *more).json["turns"]
    return [(turn["role"], turn["text"]) for turn in turns]


def texts(ccs, *more, session=TALK):
    return [text for _, text in shown(ccs, *more, session=session)]


def findings(ccs, kind="broken_thread"):
    return [each for each in ccs("doctor", "--json").json["findings"] if each["kind"] == kind]


def sent(path):
    """By the crash tests' plain model of the CLI. The real one is asked in tests/judge."""
    resumed = resume(path.read_bytes())
    contents = (resumed.messages[each].get("message", {}).get("content") for each in resumed.thread)
    return [c if isinstance(c, str) else c[0]["text"] for c in contents if c][::-1]
