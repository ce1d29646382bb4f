"""`backup --verify`: reads every copy in the library in full."""

import os
from contextlib import suppress

from msgspec import Struct

from ccs.claude import paths
from ccs.claude.desktop.sidebars import UUID
from ccs.core.workspace import Workspace
from ccs.library import keys
from ccs.library.backup.planner import forget_checks
from ccs.library.library import Library, plain_copies_warning
from ccs.library.settings import usable_library
from ccs.library.store.records import EXTRAS_ID
from ccs.messages import HoldBack, Words, refuse, short, suggest
from journal import Progress, quiet


class Damage(Struct):
    """Something in the library that could not be restored as it should be."""

    subject: str
    session_id: str | None
    path: str
    why: str


class Verification(Struct):
    """What `verify_backup` read. It has passed if nothing is `damaged`."""

    folder: str
    sessions: int
    copies: int
    damaged: list[Damage]
    warnings: list[str]


def verify_backup(workspace: Workspace, progress: Progress = quiet) -> Verification:
    """Read every copy in full. The next backup replaces a damaged one from the local files."""
    _, library = usable_library(workspace)
    keys.require_key(library)
    store, here = library.store, workspace.survey().session_by_id
    copies = [*library.all_copies, *store.extras()]
    if not (copies or store.problems):
        step = "Make one with " + suggest("backup", apply=True) + "."
        raise refuse("not_found", f"{library.folder} holds no backup.", step)
    flaws = {path: (problem, False) for path, problem in store.problems.items()}
    flaws |= {path: (problem, True) for path, problem in store.earlier_problems.items()}
    for done, copy in enumerate(copies):
        progress("reading", done, len(copies))
        try:
            if not copy.flawed:
                store.check(copy)
        except HoldBack as held:
            flaws[copy.folder] = held.problem, copy.earlier
    progress("", 0, 0)
    damaged: list[Damage] = []
    warnings: list[Words] = [plain_copies_warning(library, m).words for m in store.plain_writers]
    for path, (problem, is_earlier) in flaws.items():
        name = _session_at(library, path)
        around = (c for c in copies if paths.is_within(path, c.folder) or c.record.id == name)
        known = next(around, None) or here.get(name or "")
        subject = known.label if known else short(name) if name else path
        why = str(problem.message) if path in str(problem.message) else f"{path}: {problem.message}"
        if is_earlier:
            warnings.append(f"An earlier version of {subject} is damaged, and can go: {why}")
        elif problem.kind == "invalid" and not name:
            warnings.append(why)
        else:
            damaged.append(Damage(subject, name, path, why))
    for key in keys.absent_keys(workspace, library):
        why = "its file is missing or damaged, so no other machine could open the library."
        damaged.append(Damage("The key", None, os.path.join(library.folder, key.name), why))
    with suppress(OSError):
        forget_checks(workspace, library, [each.session_id for each in damaged if each.session_id])
    worded = list(map(workspace.wording.text, warnings))
    return Verification(library.folder, len(library.by_session), len(copies), damaged, worded)


def _session_at(library: Library, path: str) -> str | None:
    names = (paths.below(path, library.folder) or [])[1:2]
    return next((name for name in names if UUID.fullmatch(name) and name != EXTRAS_ID), None)
