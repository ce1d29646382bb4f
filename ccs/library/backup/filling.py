"""Fills a new library from the one that was in use before."""

import os
from collections.abc import Iterable
from functools import partial

from msgspec import structs

from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.files import LocalFile
from ccs.library.library import Library
from ccs.library.publishing.growth import Depth, growth_since
from ccs.library.publishing.merging import parts_for
from ccs.library.publishing.packer import pack_effect, pack_record, version_name
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import MACHINE_NAME, Record
from ccs.messages import HoldBack, count, problem_of
from journal import SEALED, Effect, PackedDisk, Slice, digest_of, new_pack_name, sealed, unsealed

_SECTION = "From the old library"


def fill(plan: Plan, survey: Survey, old: Library, new: Library) -> bool:
    """Plan to put every copy of `old` into `new`, under its own machine. True if there are any."""
    before, copies = len(plan.groups), [*old.all_copies, *old.store.extras()]
    for copy in {copy.folder: copy for copy in copies}.values():
        try:
            make = _resealed if copy.packs else _converted
            if effects := make(plan, survey, old, new, copy):
                detail = f"{count(len(effects), 'pack')}, by {copy.machine}"
                session_id = copy.record.id if copy.record.kind == "session" else None
                plan.add(
                    copy.label, effects, session_id=session_id, section=_SECTION, detail=detail
                )
        except (HoldBack, OSError, ValueError) as error:
            plan.hold(copy.folder, problem_of(error).within("it stays in the old library only: "))
    for path, problem in old.store.problems.items():
        plan.hold(path, problem.within("it stays in the old library only: "))
    for machine in sorted({copy.machine for copy in copies} - {new.machine}):
        target = os.path.join(new.folder, machine, MACHINE_NAME)
        name = survey.read(os.path.join(old.folder, machine, MACHINE_NAME))
        if name and not survey.stat(target):
            effects, stays = [plan.create(target, name.data)], "A machine keeps its name."
            plan.add(f"Machine {machine}", effects, section=_SECTION, stays=stays)
    return len(plan.groups) > before


def _resealed(
    plan: Plan, survey: Survey, old: Library, new: Library, copy: LibraryCopy
) -> list[Effect]:
    """The same packs under any new key. The newest is first, so that a rollback frees the rest."""
    disk, effects = survey.disk, list[Effect]()
    for path in sorted(disk.packs(copy.folder).records, reverse=True):
        target = os.path.join(new.folder, os.path.relpath(path, old.folder))
        target = target.removesuffix(SEALED) + SEALED * new.encrypted
        if path.endswith(SEALED) == old.encrypted and not survey.stat(target):
            content = partial(_under_key, disk, path, new.secret)
            effects.append(plan.pack(target, content, parts_for(disk, [path])))
    return effects


def _under_key(disk: PackedDisk, path: str, secret: str | None) -> Iterable[bytes]:
    return sealed(unsealed(disk, path, disk.secrets(path)), secret)


def _converted(
    plan: Plan, survey: Survey, old: Library, new: Library, copy: LibraryCopy
) -> list[Effect]:
    """A copy in format 1, as version 0."""
    token = digest_of(file.digest.encode(errors="replace") for file in copy.record.files)[:8]
    folder = os.path.join(new.folder, copy.machine, copy.record.id, version_name(0, token))
    if survey.disk.names(folder):
        return []
    try:
        old.store.check(copy)
    except HoldBack:
        if (left := old.store.what_is_left(copy)) is None:
            raise
        copy = left
    record, slices = whole(survey, old, copy)
    path = os.path.join(folder, new_pack_name(1, sealed=new.encrypted))
    return [pack_effect(plan, path, pack_record(record, slices), slices, new.secret)]


def whole(survey: Survey, library: Library, copy: LibraryCopy) -> tuple[Record, list[Slice]]:
    """A copy's record, and all its files as the slices of one pack. May raise HoldBack."""
    files = []
    for file in sorted(copy.record.files, key=lambda f: f.path != f"{copy.record.id}.jsonl"):
        path, stat = library.store.fetch(copy, file), library.store.stat(copy, file)
        assert stat
        files.append(LocalFile(file.path, path, stat._replace(mtime_ns=file.mtime_ns)))
    growth = growth_since(survey.disk, files, None, Depth.ALL)
    if growth is None or len(growth.slices) < len(files):
        raise HoldBack("unreadable", f"{copy.folder} changed while it was read")
    return structs.replace(copy.record, live_at=None), growth.slices
