"""Gives what is in a half-written pack a place in the library."""

import os
from functools import partial
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from msgspec import structs

from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.files import LocalFile
from ccs.library.publishing.growth import Depth, measure
from ccs.library.publishing.merging import parts_for
from ccs.library.publishing.packer import pack_effect
from ccs.library.store.records import EXTRAS_ID
from ccs.messages import HoldBack, short, suggest
from journal import (
    CHUNK,
    SEALED,
    Discard,
    Effect,
    Move,
    PackFolder,
    Piece,
    Slice,
    Tally,
    Unpacked,
    new_pack_name,
    public_name,
    serial_of,
)


def salvage(plan: Plan, survey: Survey, path: str) -> tuple[list[Effect], str]:
    """The effects that settle a pack left under a private name, and a description of them."""
    disk, target, stat = survey.disk, public_name(path), survey.stat(path)
    packs = disk.packs(os.path.dirname(path))
    found = packs.unpack(path)
    if found.is_opaque or stat is None:
        raise HoldBack("unreadable", "this machine cannot open it")
    _say_how_to_restore(plan, survey, found)
    if not (found.damage or survey.stat(target)):
        return [Move(target, path, stat.size, stat.mtime_ns)], "given its name"
    pieces = found.record.pieces if found.record else []
    reached = [(index, piece) for index, piece in enumerate(pieces) if found.ranges[index]]
    if all(packs.packs_for(p.path, p.size, p.digest) is not None for _, p in reached):
        return [Discard(path)], "dropped, since it has nothing that the other packs lack"
    assert found.record
    slices, about = [], dict(found.record.about)
    for index, piece in reached:
        so_far, tally = partial(_so_far, packs, piece, found, index), Tally()
        with so_far() as file:
            tally.read(file, piece.size)
        cut = structs.replace(piece, size=tally.size, digest=tally.digest, chain=tally.chain)
        slices.append(Slice(cut, path, so_far))
        if piece.path == f"{about.get('id')}.jsonl":
            local = LocalFile(piece.path, path, stat._replace(size=cut.size))
            measured = measure(local, so_far, None, Depth.ALL, counting=True)
            about["messages"] = measured[1] if measured else 0
    kept, state = [each.piece for each in slices], os.urandom(8).hex()
    if found.damage and not found.record.follows:
        about["supersedes"] = False  # the start of a new version must not hide a whole earlier one
    record = structs.replace(
        found.record, pieces=kept, about=about, state=state, passes=[found.record.state]
    )
    serial = max(serial_of(os.path.basename(each)) or 0 for each in (target, *packs.stats)) + 1
    secret = disk.secrets(path)[0] if target.endswith(SEALED) else None
    new = os.path.join(packs.path, new_pack_name(serial, sealed=secret is not None))
    pack = pack_effect(plan, new, record, slices, secret, parts_for(disk, [path]))
    return [pack, Discard(path, successor=new)], "what can be read of it becomes a pack"


def _say_how_to_restore(plan: Plan, survey: Survey, found: Unpacked) -> None:
    about = found.record.about if found.record and any(found.ranges) else {}
    identifier = str(about.get("id", EXTRAS_ID)).lower()
    if identifier != EXTRAS_ID and identifier not in survey.projects.transcripts:
        step = suggest("restore", short(identifier), apply=True)
        plan.note("Afterwards, " + step + " brings the session back.")


def _so_far(packs: PackFolder, piece: Piece, found: Unpacked, index: int) -> BinaryIO:
    """Open what a piece builds on, followed by as much of the piece as was written."""
    file = SpooledTemporaryFile(CHUNK)  # noqa: SIM115
    for part in (packs.open(piece.path, piece.offset, piece.base), found.open(index)):
        copyfileobj(part, file)
    return cast(BinaryIO, file)
