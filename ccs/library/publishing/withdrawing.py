"""The effects that take a copy out of the library, where other files hold all of it."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.files import LocalFile
from ccs.library.library import Library
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import RECORD_NAME, File
from ccs.messages import HoldBack
from journal import Discard, Effect, Piece, codec, packed_path, starts_with

_INEXACT = "A removed copy cannot be made again: the one that stayed has other lines too."


class Withdrawal(NamedTuple):
    """The effects, the folders that they leave empty, and why undo could not reverse them."""

    effects: list[Effect]
    folders: list[str]
    stays: str | None = None


def withdrawal(
    plan: Plan,
    survey: Survey,
    library: Library,
    copies: Sequence[LibraryCopy],
    keeper_of: Callable[[File], str],
) -> Withdrawal:
    """Take out the `copies` in one folder. Raises HoldBack unless a keeper holds each file."""
    if copies[0].packs:
        return _of_packs(plan, survey, copies, keeper_of)
    copy = copies[0]
    record = survey.read(os.path.join(copy.folder, RECORD_NAME))
    effects: list[Effect] = [plan.remove(record)] if record else []
    for file in copy.record.files:
        path, keeper = library.store.path_of(copy, file), keeper_of(file)
        if survey.stat(path):
            if not survey.holds(keeper, path):
                raise HoldBack("only_copy", f"{path} has content that {keeper} lacks")
            effects.append(survey.drop_effect(path, keeper))
    files = copy.record.files
    inner = {tuple(file.names[:depth]) for file in files for depth in range(len(file.names))}
    return Withdrawal(effects, [os.path.join(copy.folder, *names) for names in sorted(inner)])


def _of_packs(
    plan: Plan, survey: Survey, copies: Sequence[LibraryCopy], keeper_of: Callable[[File], str]
) -> Withdrawal:
    disk, folder = survey.disk, copies[0].folder
    found = disk.packs(folder)
    if copies[0].flawed or any(found.unpack(path).damage for path in list(found.stats)):
        raise HoldBack("only_copy", "one of its packs is missing or cannot be read")
    packs = found.records
    pieces = [piece for record in packs.values() for piece in record.pieces]
    built_on = {(piece.path, piece.base) for piece in pieces if piece.length}
    current = {(file.path, file.digest) for copy in copies for file in copy.record.files}
    listing = [(os.path.basename(path), packs[path]) for path in sorted(packs)]
    keepers, saved, exact = {}, [plan.keep(codec.encode(listing))], True
    for (name, digest), piece in {(p.path, p.digest): p for p in pieces}.items():
        if (name, digest) in built_on:
            continue
        path = packed_path(folder, name, piece.size, digest)
        if (name, digest) not in current and _is_small_state(survey, piece, path):
            saved.append(plan.keep(disk.read(path)))  # as for a row, the journal keeps it
            continue
        keepers[name] = keeper = keeper_of(File(name, piece.size, digest, piece.mtime_ns))
        if not starts_with(disk, keeper, path):
            exact = False
            if not survey.holds(keeper, path):
                raise HoldBack("only_copy", f"its {name} has content that no other file has")
    newest, *earlier = sorted(packs, reverse=True)
    effect = Discard(newest, tuple(earlier), keepers=keepers, saved=tuple(saved))
    return Withdrawal([effect], [os.path.dirname(folder), folder], None if exact else _INEXACT)


def _is_small_state(survey: Survey, piece: Piece, path: str) -> bool:
    """Whether it is a task list or the like, small enough for its digest to be a plain SHA-256."""
    stat = survey.stat(path)
    is_state = stat is not None and LocalFile(piece.path, path, stat).is_state
    return is_state and survey.digest(path) == piece.digest
