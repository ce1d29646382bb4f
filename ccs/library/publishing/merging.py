"""Merges the small packs of a quiet session into one, and removes them a week later."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from msgspec import structs

from ccs.core.applying import apply
from ccs.core.outcomes import Outcome
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.library.keys import require_key
from ccs.library.library import Library
from ccs.library.publishing.packer import pack_effect
from ccs.library.settings import usable_library
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import EXTRAS_ID
from ccs.messages import DAY_MS, HoldBack, Refusal, count
from ccs.stored import Automatic
from journal import (
    Discard,
    Disk,
    PackFolder,
    Part,
    Piece,
    Slice,
    Tally,
    new_pack_name,
    packed_path,
    serial_of,
)

_QUIET_MS = 3_600_000
_MOST_PACKS = 8
_MOST_LARGE_PACKS = 4
# A sync client may deliver a deletion long before the upload that made it safe.
_GRACE_MS = 7 * DAY_MS
_STAYS = "Merged packs stay so: the new one has all that they had."


def plan_merge(workspace: Workspace) -> Plan:
    """Plan to merge this machine's small packs, and to remove those merged over a week ago."""
    (settings, library), now = usable_library(workspace), time.time_ns() // 1_000_000
    require_key(library)
    plan = Plan("merge", f"Merge the small packs of {library.machine} in {library.folder}")
    plan.guards.clear()
    disk, copies = workspace.disk, []
    for name in disk.names(library.own_folder):
        folder = os.path.join(library.own_folder, name)
        # By names alone, so that a settled library is not read at all.
        if any(len(disk.names(os.path.join(folder, v))) > 1 for v in disk.names(folder)):
            copies += library.store.copies_of(library.machine, name)
    library.require_own_name(settings, (c for c in copies if c.record.id != EXTRAS_ID))
    for copy in (each for each in copies if each.packs and not each.flawed):
        packs = disk.packs(copy.folder)
        _discard_merged(plan, packs, copy, now)
        last_change = max(file.mtime_ns for file in copy.record.files) // 1_000_000
        line = _own_line(packs, copy)
        if len(line) > _MOST_PACKS and abs(now - last_change) > _QUIET_MS:
            with plan.holding(copy.label, "its packs are not merged: "):
                _merge(plan, disk, library, packs, copy._replace(packs=line))
    return plan.using(settings, library.folder)


def merge_packs(workspace: Workspace, *, if_due: bool = False) -> Outcome | None:
    """Plan and apply a merge in the background, with `if_due` at most hourly. None if it waits."""
    times, now = workspace.stores.load_or_empty(Automatic), time.time_ns() // 1_000_000
    if if_due and abs(now - times.merged) < _QUIET_MS:
        return None
    with suppress(Refusal, OSError):  # it only tidies, and the next one tries again
        outcome = apply(workspace, plan_merge(workspace), background=True)
        times = workspace.stores.load_or_empty(Automatic)
        workspace.stores.save(structs.replace(times, merged=now))
        return outcome
    return None


def _discard_merged(plan: Plan, packs: PackFolder, copy: LibraryCopy, now: int) -> None:
    for path in copy.packs:
        merged = packs.records[path]
        if not merged.passes or now - packs.stats[path].mtime_ns // 1_000_000 < _GRACE_MS:
            continue
        spare = [
            other
            for other in sorted(packs.records, reverse=True)
            if other < path and merged.stands_for(packs.records[other])
        ]
        # The engine would roll back for a damaged pack, and with it every other merge.
        if not spare or packs.unpack(path).damage:
            continue
        spare = [other for other in spare if not packs.unpack(other).damage]
        if spare and not plan.touches(spare[0]):
            effect = Discard(spare[0], tuple(spare[1:]), successor=path)
            detail = f"{count(len(spare), 'pack')} removed, a week after their merge"
            plan.add(copy.label, [effect], detail=detail, stays=_STAYS)


def _own_line(packs: PackFolder, copy: LibraryCopy) -> tuple[str, ...]:
    """A copy's packs, after any merged one that it leaves midway: that ends in another's turns."""
    records = [packs.records[path] for path in copy.packs]
    forks = (n for n in range(1, len(records)) if records[n].follows != records[n - 1].state)
    return copy.packs[max(forks, default=0) :]


def _merge(plan: Plan, disk: Disk, library: Library, packs: PackFolder, copy: LibraryCopy) -> None:
    # A pack that outweighs all those after it is left, or each merge would write it again.
    sizes = [packs.stats[path].size for path in copy.packs]
    small = (n for n in range(_MOST_LARGE_PACKS) if sizes[n] <= sum(sizes[n + 1 :]))
    run = copy.packs[next(small, _MOST_LARGE_PACKS) :]
    if bad := next(filter(None, (packs.unpack(path).damage for path in run)), None):
        raise HoldBack("damaged", f"{bad.filename}: {bad.strerror}")
    merged = [packs.records[path] for path in run]
    pieces = _joined(piece for record in merged for piece in record.pieces)
    passes = [state for record in merged for state in (*record.passes, record.state)][:-1]
    record = structs.replace(merged[-1], pieces=pieces, follows=merged[0].follows, passes=passes)
    sources = (packed_path(copy.folder, p.path, p.size, p.digest) for p in pieces)
    slices = [Slice(p, s, partial(disk.open, s)) for p, s in zip(pieces, sources, strict=True)]
    serial = max(serial_of(os.path.basename(path)) or 0 for path in packs.stats) + 1
    path = os.path.join(copy.folder, new_pack_name(serial, sealed=library.secret is not None))
    effect = pack_effect(plan, path, record, slices, library.secret, parts_for(disk, run))
    plan.add(copy.label, [effect], detail=f"{count(len(run), 'pack')} merged")


def parts_for(disk: Disk, packs: Iterable[str]) -> list[Part]:
    """Whole packs, as the sources of a new one."""
    found = []
    for path in packs:
        tally = Tally()
        for chunk in disk.chunks(path):
            tally.add(chunk)
        found.append(Part("", path, tally.size, tally.digest))
    return found


def _joined(pieces: Iterable[Piece]) -> list[Piece]:
    """Join each piece to the one that it continues. A file's earlier content stays apart."""
    found: list[Piece] = []
    last: dict[str, int] = {}
    for piece in pieces:
        before = found[last[piece.path]] if piece.path in last else None
        if before and (piece.offset, piece.base) == (before.size, before.digest):
            found[last[piece.path]] = structs.replace(piece, offset=before.offset, base=before.base)
        else:
            last[piece.path] = len(found)
            found.append(piece)
    return found
