"""Each way to damage a transcript at one line.

A damage takes the lines and a place in them. It returns the new lines and the places of the
records that it destroyed, or None where it does not apply.
"""

import json

from ccs.demo.made_up import made_up_id


def encoded(record):
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def _replaced(lines, at, *new):
    return [*lines[:at], *new, *lines[at + 1 :]]


def _with_parent(lines, at, parent, *before):
    record = json.loads(lines[at])
    if not record.get("parentUuid"):
        return None
    return _replaced(lines, at, *before, encoded(record | {"parentUuid": parent})), []


def deleted(lines, at):
    return _replaced(lines, at), [at]


def zeroed(lines, at):
    """With its newline, so that the next record is behind the zeros."""
    return _replaced(lines, at, bytes(len(lines[at]))), [at]


def cut_short(lines, at):
    """The write was killed, and the next one went on where it stopped."""
    return _replaced(lines, at, lines[at][: len(lines[at]) // 2]), [at]


def torn(lines, at):
    return _replaced(lines, at, lines[at][: len(lines[at]) // 2] + b"\n"), [at]


def truncated(lines, at):
    return [*lines[:at], lines[at][:40]], range(at, len(lines))


def behind_zeros(lines, at):
    return _replaced(lines, at, bytes(64) + lines[at]), []


def behind_a_stub(lines, at):
    return _replaced(lines, at, b'{"parentUuid":"1f","type":"assistant","mess' + lines[at]), []


def glued(lines, at):
    return _replaced(lines, at, lines[at].rstrip()), []


def parent_missing(lines, at):
    return _with_parent(lines, at, made_up_id("never written"))


def loop(lines, at):
    """Its parent is the last record, which descends from it."""
    last = next(each["uuid"] for each in map(json.loads, reversed(lines)) if "uuid" in each)
    return _with_parent(lines, at, last)


def _hung_from(lines, at, **fields):
    """A prompt follows a record that lies beside the last reply, and not the reply."""
    records = [*map(json.loads, lines[: at + 1])]
    replies = [each for each in records if each["type"] == "assistant"]
    prompt = records[-1]
    if not (replies and prompt["type"] == "user" and prompt.get("promptSource")):
        return None
    beside = {key: prompt[key] for key in ("isSidechain", "timestamp", "sessionId", "cwd")}
    beside |= {"parentUuid": replies[-1]["parentUuid"], "uuid": made_up_id("beside"), **fields}
    return _with_parent(lines, at, beside["uuid"], encoded(beside))


def hung_from_progress(lines, at):
    return _hung_from(lines, at, type="progress", data={"type": "hook_progress"})


def hung_from_an_error(lines, at):
    return _hung_from(lines, at, type="system", subtype="api_error", level="error")


def written_again_last(lines, at):
    return [*lines, lines[at]], []


_ALL = [deleted, zeroed, cut_short, torn, truncated, behind_zeros, behind_a_stub, glued]
_ALL += [parent_missing, loop, hung_from_progress, hung_from_an_error, written_again_last]
DAMAGES = {each.__name__: each for each in _ALL}
