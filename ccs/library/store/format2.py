"""Reads format 2, in which each version of a copy is a folder of packs."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import msgspec

from ccs.library.store import records
from ccs.library.store.format1 import read_small_file
from ccs.library.store.interface import LATER, LibraryCopy
from ccs.library.store.records import File, Marker, NewerFormat, Record
from ccs.messages import Problem, count
from journal import BadPack, Disk, codec

if TYPE_CHECKING:
    from journal import PackFolder, PackRecord

VERSION = re.compile(r"v(\d{1,9})-[0-9a-f]{8}")


def number_of(version_folder: str) -> int:
    """A version's number, from its folder's path or name. 0 for any other."""
    match = VERSION.fullmatch(os.path.basename(version_folder))
    return int(match[1]) if match else 0


def read_marker(disk: Disk, folder: str) -> Marker | None:
    """Read the marker in a machine's folder of extras, if it is there. Raises NewerFormat."""
    marker = None
    with suppress(OSError, ValueError):
        path = os.path.join(folder, records.RECORD_NAME)
        marker = codec.decode(read_small_file(disk, path), Marker)
    if marker and marker.format > records.PACKED_FORMAT:
        raise NewerFormat(f"it has format {marker.format}, which needs a newer ccs")
    return marker


def read_version(
    packs: PackFolder, machine: str, trusted: Sequence[str]
) -> tuple[list[LibraryCopy], dict[str, Problem]]:
    """The newest whole states among these packs, and what is wrong there, by path.

    There are several only if two writers went on from the same state.
    """
    # One line stands for a version's bad packs: under another key, that is all of them.
    bad = sorted((p for p in trusted if p in packs.bad), key=lambda p: not packs.bad[p].newer)
    problems = {path: _flaw(packs.bad[path], len(bad) - 1) for path in bad[:1]}
    readable = {path: packs.records[path] for path in trusted if path not in packs.bad}
    lines, stranded = _lines(readable)
    is_late = any(name.endswith(".icloud") for name in packs.other_names)
    if not problems and (stranded or is_late or (readable and not lines)):
        message = "one of its packs is missing, or is only a cloud placeholder."
        problems[packs.path] = Problem("not_found", message, LATER)
    copies = []
    for line in lines:
        try:
            copies.append(_copy(packs, machine, line))
        except ValueError as error:
            problems[line[-1]] = Problem("damaged", f"its record is passed over: {error}")
            copies += _sound_start(packs, machine, line)
    return copies, problems


def _sound_start(packs: PackFolder, machine: str, line: list[str]) -> list[LibraryCopy]:
    """The copy as it was before a pack spoilt its record, if there was one. Found by halving."""
    found, good, bad = [], 0, len(line)
    while bad - good > 1:
        middle = (good + bad) // 2
        try:
            found, good = [_copy(packs, machine, line[:middle])], middle
        except ValueError:
            bad = middle
    return found


def _flaw(bad: BadPack, others: int = 0) -> Problem:
    message = f"{bad.strerror}."
    if others:
        message += f" {count(others, 'more pack')} beside it cannot be read either."
    if bad.newer:
        return Problem("newer_format", message, "Update ccs.")
    return Problem("damaged", message, "If it is half-synced, try again later.")


def _lines(packs: Mapping[str, PackRecord]) -> tuple[list[list[str]], bool]:
    """The packs that lead to each last state, and whether any pack follows one that is missing."""
    after: dict[str | None, list[str]] = {}
    for path in sorted(packs, reverse=True):
        after.setdefault(packs[path].follows, []).append(path)
    parent: dict[str, str | None] = {}
    by_state: dict[str, str] = {}
    starts: list[tuple[str | None, str | None]] = [(None, None)]
    # A state within a merged pack counts only once no pack of its own leads to it.
    for start in starts:
        for state, reached_by in (pending := [start]):
            for path in after.pop(state, ()):
                parent[path], record = reached_by, packs[path]
                starts += [(passed, path) for passed in record.passes]
                if record.state not in by_state:
                    by_state[record.state] = path
                    pending.append((record.state, path))
    left = {state for path in parent for state in (packs[path].follows, *packs[path].passes)}
    lines = []
    for state in by_state.keys() - left:
        lines.append(line := [by_state[state]])
        while earlier := parent[line[-1]]:
            line.append(earlier)
    return [line[::-1] for line in sorted(lines, reverse=True)], bool(after)


def _copy(packs: PackFolder, machine: str, line: list[str]) -> LibraryCopy:
    last = packs.records[line[-1]]
    pieces = {piece.path: piece for path in line for piece in packs.records[path].pieces}
    try:
        record = msgspec.convert(last.about | {"files": []}, Record)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    record.files = [File(p.path, p.size, p.digest, p.mtime_ns) for p in pieces.values()]
    records.check_packed(record, os.path.basename(os.path.dirname(packs.path)))
    size, number = sum(stat.size for stat in packs.stats.values()), number_of(packs.path)
    return LibraryCopy(machine, packs.path, record, size, number, tuple(line), last.state, pieces)


def is_replaced(folder: str, copies: Sequence[LibraryCopy]) -> bool:
    """Whether a sound one of a machine's copies under one id has succeeded a flawed version."""
    later = [c.record for c in copies if c.version > number_of(folder) and not c.flawed]
    if os.path.basename(os.path.dirname(folder)) != records.EXTRAS_ID:
        return bool(later)
    # All extras share one id, so a later version may well be of another.
    if subjects := {copy.record.subject for copy in copies if copy.folder == folder}:
        return any(record.subject in subjects for record in later)
    return any(os.path.basename(folder) in record.mends for record in later)


def with_earlier_marked(copies: list[LibraryCopy]) -> list[LibraryCopy]:
    """One machine's copies under one id, newest first, with `earlier` set on those it replaced."""

    def replaces(later: LibraryCopy, copy: LibraryCopy) -> bool:
        new, old = later.record, copy.record
        same = (new.machine_id, new.subject) == (old.machine_id, old.subject)
        newer = later.version > copy.version and new.published_at >= old.published_at
        return same and newer and new.supersedes

    marked = (c._replace(earlier=any(replaces(each, c) for each in copies)) for c in copies)
    return sorted(marked, key=lambda copy: (-copy.record.published_at, -copy.version))


def require_whole(disk: Disk, path: str, file: File) -> None:
    """Raise HoldBack unless the packs give the file its recorded bytes."""
    try:
        disk.open(path).close()
    except BadPack as bad:
        raise _flaw(bad).within(f"{bad.filename}: ").held() from None


def require_sound(packs: PackFolder) -> None:
    """Raise HoldBack if a pack cannot be read to its end, even one that is to spare."""
    for path in packs.stats:
        if bad := packs.unpack(path).damage:
            raise _flaw(bad).within(f"{path}: ").held()
