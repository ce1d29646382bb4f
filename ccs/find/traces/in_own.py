"""A session's traces in ccs's own folder: the index, the journal, snapshots and caches."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from ccs.claude.cache import index_folder, index_name
from ccs.find.traces.clues import Clues, FileGroup
from ccs.stored import Checked, Keys, Settings
from journal import Group, Intent, Pack, codec, private_names

_DIGEST = re.compile(rb"[0-9a-f]{64}")
_WORDLESS = {each.file_name for each in (Checked, Keys, Settings)}  # at most they have its id


class _Planned(Struct):
    intent: Intent


class _Entry(Struct):
    record: _Planned


class _FirstLine(Struct):
    entry: _Entry


def in_own_folder(clues: Clues, claudes: list[str]) -> Iterator[FileGroup]:
    """`claudes` are the session's paths among Claude's files, after which the index names its."""
    own = clues.survey.locations.own
    for path in clues.inside(own):
        name = os.path.basename(path)
        if path == index_folder(own):
            names = set(map(index_name, claudes))
            files = clues.below(path)
            yield FileGroup("index", [f for f in files if _stem(f) in names])
        elif name == "ops":
            yield from (group for op in clues.inside(path) for group in _in_operation(clues, op))
        elif name == "snapshots":
            yield FileGroup("snapshot", [f for f in clues.below(path) if _has_row(clues, f)])
        elif name not in _WORDLESS:
            files = clues.below(path)
            yield FileGroup("own_state", [f for f in files if clues.are_in(clues.read(f))])


def _stem(path: str) -> str:
    return os.path.basename(path).partition(".")[0]


def _in_operation(clues: Clues, folder: str) -> Iterator[FileGroup]:
    """Its log and copies. A copy of a plan or a task list is known only by the log's digest."""
    files = list(clues.below(folder))
    naming = [path for path in files if clues.are_in(clues.read(path))]
    yield FileGroup("journal", naming)
    for log in (path for path in naming if _stem(path) == "log"):
        if (groups := _groups_in(clues.read(log))) is None:
            yield FileGroup("journal", files)
            return
        for group in groups:
            if clues.are_in(encoded := codec.encode(group)):
                digests = {each.decode() for each in _DIGEST.findall(encoded)}
                yield FileGroup("journal", [path for path in files if _stem(path) in digests])
                yield from _single_files(clues, group, os.path.basename(folder))


def _groups_in(log: bytes) -> tuple[Group, ...] | None:
    # Not through `Log`, which would refuse all of one whose last lines are damaged.
    with suppress(ValueError):
        return codec.decode(log.partition(b"\n")[0], _FirstLine).entry.record.intent.groups
    return None


def _single_files(clues: Clues, group: Group, op_id: str) -> Iterator[FileGroup]:
    """The file of a backup, whole or half-written, if it is still where it was put."""
    for effect in group.effects:
        if isinstance(effect, Pack) and effect.path == group.label:
            staged = private_names.private_name(effect.path, op_id, private_names.NEW)
            yield FileGroup("backup_file", [*clues.below(effect.path), *clues.below(staged)])


def _has_row(clues: Clues, snapshot: str) -> bool:
    try:
        with clues.survey.disk.open(snapshot) as file, zipfile.ZipFile(file) as archive:
            return clues.are_in(archive.read("index.json"))
    except (OSError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        clues.unchecked(snapshot, error)
        return False
