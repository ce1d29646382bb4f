"""The other machine, as its folder of the library shows it.

Its files are written directly, in format 1, so that no rule of this ccs limits what arrives.
"""

import hashlib
import json

from tests.crash import other_programs
from tests.crash.threads import carried_on, compact, epoch_ms, is_message, record_of, resume
from tests.crash.world import SUBAGENT, library_in_use

HOME = "/elsewhere"
DIRECTORY = "/elsewhere/code/a"


def folder_of(disk, session_id):
    return f"{library_in_use(disk)}/there/{session_id}"


def stamp(session_id):
    return compact({"type": "relocated", "sessionId": session_id, "relocatedCwd": DIRECTORY})


def go_on(disk, session_id, serial, subagent_serial):
    """It imports what continues its copy, takes a turn, and publishes."""
    folder, ours = folder_of(disk, session_id), f"{library_in_use(disk)}/here/{session_id}"
    name, subagent = f"{session_id}.jsonl", f"{session_id}/{SUBAGENT}"
    data, offered = (other_programs.read(disk, f"{each}/{name}") for each in (folder, ours))
    known = resume(data).messages.keys()
    if known < resume(offered).messages.keys():
        data += b"".join(
            line + b"\n"
            for line in offered.splitlines()
            if line not in data and not (is_message(line) and record_of(line)["uuid"] in known)
        )
        data += stamp(session_id)
    data += carried_on(data, serial, session_id, DIRECTORY)
    other_programs.save(disk, f"{folder}/{name}", data)
    if not disk.stat(f"{folder}/{subagent}"):
        work = other_programs.read(disk, f"{ours}/{subagent}")
        work = work or carried_on(b"", subagent_serial, session_id, DIRECTORY, isSidechain=True)
        other_programs.save(disk, f"{folder}/{subagent}", work)
    write_record(disk, session_id, serial)


def write_record(disk, session_id, serial):
    """A later `serial` gives later times, and the same one the same bytes."""
    folder, name = folder_of(disk, session_id), f"{session_id}.jsonl"
    files = {
        path: disk.read(f"{folder}/{path}")
        for path in (name, f"{session_id}/{SUBAGENT}")
        if disk.stat(f"{folder}/{path}")
    }
    now = epoch_ms(serial)
    row = {
        "sessionId": f"local_{session_id}",
        "cliSessionId": session_id,
        "cwd": DIRECTORY,
        "createdAt": now,
        "lastActivityAt": now,
        "title": "from there",
    }
    record = {
        "format": 1,
        "id": session_id,
        "machine_id": "the other machine",
        "directory": DIRECTORY,
        "home": HOME,
        "title": row["title"],
        "entrypoint": "claude-desktop",
        "branch": "main",
        "git": None,
        "row": row,
        "row_mtime_ns": now * 1_000_000,
        "last_used": now,
        "live_at": None,
        "messages": len(resume(files[name]).messages),
        "files": [
            {
                "path": path,
                "size": len(data),
                "digest": hashlib.sha256(data).hexdigest(),
                "mtime_ns": now * 1_000_000,
            }
            for path, data in files.items()
        ],
    }
    other_programs.save(disk, f"{folder}/record.json", json.dumps(record).encode())
