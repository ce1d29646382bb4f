"""The other machine, as its folder of the library shows it.

Its files are written directly, so that no rule of this ccs limits what arrives. It writes format 1
until it is upgraded, and packs from then on.
"""

import hashlib
import json
from typing import NamedTuple

from tests.crash import other_programs, packs
from tests.crash.threads import carried_on, compact, epoch_ms, is_message, record_of, resume
from tests.crash.world import EXTRAS, SEALED_LIBRARY, SUBAGENT, library_in_use

HOME = "/elsewhere"
DIRECTORY = "/elsewhere/code/a"


class Copy(NamedTuple):
    """A machine's newest copy of a session, as far as it can be read."""

    files: dict  # by path
    version: int = 0
    packs: tuple = ()  # their paths, the oldest first
    state: str | None = None  # None unless a further pack can build on it


def folder_of(disk, session_id, machine="there"):
    return f"{library_in_use(disk)}/{machine}/{session_id}"


def copy_of(disk, session_id, machine="there"):
    folder = folder_of(disk, session_id, machine)
    versions = sorted((int(n[1:-9]), n) for n in disk.names(folder) if n.startswith("v"))
    for number, name in reversed(versions):
        paths = (f"{folder}/{name}/{each}" for each in disk.names(f"{folder}/{name}"))
        found = {path: disk.read(path) for path in paths if "/." not in path}
        named = tuple((path.rpartition("/")[2], data) for path, data in found.items())
        if held := packs.unpacked(named):
            files = {path: data for (_, _, path), data in held.items()}
            records = [packs.opened(data).record for data in found.values()]
            states = {None, *(record.get("state") for record in records)}
            sound = all(packs.opened(data).whole for data in found.values())
            linked = all(record.get("follows") in states for record in records)
            state = records[-1]["state"] if sound and linked else None
            return Copy(files, versions[-1][0], tuple(found), state if number else None)
    paths = (f"{session_id}.jsonl", f"{session_id}/{SUBAGENT}")
    files = {path: disk.read(f"{folder}/{path}") for path in paths if disk.stat(f"{folder}/{path}")}
    return Copy(files, versions[-1][0] if versions else 0)


def _marker(disk):
    return f"{folder_of(disk, EXTRAS)}/record.json"


def upgrade(disk):
    marker = {"format": 2, "encrypted": library_in_use(disk) == SEALED_LIBRARY}
    other_programs.save(disk, _marker(disk), json.dumps(marker).encode())


def stamp(session_id):
    return compact({"type": "relocated", "sessionId": session_id, "relocatedCwd": DIRECTORY})


def go_on(disk, session_id, serial, subagent_serial):
    """It imports what continues its copy, takes a turn, and publishes."""
    name, subagent = f"{session_id}.jsonl", f"{session_id}/{SUBAGENT}"
    theirs, ours = (copy_of(disk, session_id, machine).files for machine in ("there", "here"))
    data, offered = theirs.get(name, b""), ours.get(name, b"")
    known = resume(data).messages.keys()
    if known < resume(offered).messages.keys():
        data += b"".join(
            line + b"\n"
            for line in offered.splitlines()
            if line not in data and not (is_message(line) and record_of(line)["uuid"] in known)
        )
        data += stamp(session_id)
    data += carried_on(data, serial, session_id, DIRECTORY)
    work = theirs.get(subagent) or ours.get(subagent)
    work = work or carried_on(b"", subagent_serial, session_id, DIRECTORY, isSidechain=True)
    publish(disk, session_id, {name: data, subagent: work}, serial)


def publish(disk, session_id, files, serial, in_place=False):
    """A later `serial` gives later times, and the same one the same bytes."""
    folder, about = folder_of(disk, session_id), _about(session_id, files, epoch_ms(serial))
    sealed = library_in_use(disk) == SEALED_LIBRARY
    if sealed or disk.stat(_marker(disk)):
        _add_a_pack(disk, session_id, files, serial, about, sealed)
        return
    for path, data in files.items():
        if (old := other_programs.read(disk, f"{folder}/{path}")) != data:
            other_programs.save(disk, f"{folder}/{path}", data, in_place and bool(old))
    listed = [_listed(path, data, serial, _sha256) for path, data in files.items()]
    record = {"format": 1, **about, "files": listed}
    other_programs.save(disk, f"{folder}/record.json", json.dumps(record).encode())


def _add_a_pack(disk, session_id, files, serial, about, sealed):
    last = copy_of(disk, session_id)
    if last.state and all(files.get(path, b"").startswith(d) for path, d in last.files.items()):
        folder, name = last.packs[-1].rsplit("/", 1)
        number = int(name[:6]) + 1
    else:
        folder, number = f"{folder_of(disk, session_id)}/v{last.version + 1}-{serial:08x}", 1
        last = Copy({})
    pieces, parts = [], []
    for path, data in files.items():
        old = last.files.get(path, b"")
        base = {"offset": len(old), "base": packs.digest(old)} if old else {}
        pieces.append(_listed(path, data, serial, packs.digest) | base)
        parts += [(f"{path}@{len(old)}", data[len(old) :])] * (data != old)
    about |= {"run": "its run", "published_at": epoch_ms(serial), "supersedes": True}
    record = {"format": 2, "state": f"{serial:016x}", "follows": last.state, "pieces": pieces}
    data = packs.written(record | {"about": about}, parts, sealed)
    other_programs.save(disk, f"{folder}/{number:06}-{serial:016x}.tar.zst{'.age' * sealed}", data)


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def _listed(path, data, serial, digest):
    mtime_ns = epoch_ms(serial) * 1_000_000
    return {"path": path, "size": len(data), "digest": digest(data), "mtime_ns": mtime_ns}


def _about(session_id, files, now):
    row = {
        "sessionId": f"local_{session_id}",
        "cliSessionId": session_id,
        "cwd": DIRECTORY,
        "createdAt": now,
        "lastActivityAt": now,
        "title": "from there",
    }
    return {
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
        "messages": len(resume(files[f"{session_id}.jsonl"]).messages),
    }
