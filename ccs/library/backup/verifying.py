"""`backup --verify`: reads every copy in the library in full."""

import os
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from ccs.claude import paths
from ccs.claude.desktop.sidebars import UUID
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.core.workspace import Workspace
from ccs.library import keys
from ccs.library.backup.health import backup_key
from ccs.library.backup.planner import forget_checks
from ccs.library.files import is_excluded
from ccs.library.library import Library, plain_copies_warning
from ccs.library.settings import usable_library
from ccs.library.store.records import EXTRAS_ID
from ccs.messages import HoldBack, Words, count, refuse, short, suggest
from ccs.stored import Automatic, Checked, Settings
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
    settings, library = usable_library(workspace)
    keys.require_key(library)
    store, survey = library.store, workspace.survey()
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
        known = next(around, None) or survey.session_by_id.get(name or "")
        subject = known.label if known else short(name) if name else _unnamed(path)
        why = str(problem.message) if path in str(problem.message) else f"{path}: {problem.message}"
        if is_earlier:
            warnings.append(f"{subject} has a damaged version beside a later, sound one: {why}")
        elif problem.kind == "invalid" and not name:
            warnings.append(why)
        else:
            damaged.append(Damage(subject, name, path, why))
    behind, named = 0, {each.session_id for each in damaged}
    backed_up = workspace.stores.load_or_empty(Automatic).backed_up
    since_ns = backed_up.get(backup_key(workspace, library), 0) * 1_000_000
    for session, transcript in _behind(workspace, survey, library, settings):
        if max(transcript.stat.mtime_ns, transcript.stat.ctime_ns) >= since_ns:
            behind += transcript.id not in named
        elif transcript.id not in named:
            folder = os.path.join(library.own_folder, transcript.id)
            why = f"{folder}: its last pack is missing, so the transcript here has more."
            damaged.append(Damage(session.label, transcript.id, folder, why))
    if behind:
        more = f"{count(behind, 'session')} changed here since the last backup. "
        warnings.append(more + suggest("backup", apply=True) + " catches up.")
    for path in keys.locked_keys(workspace):
        warnings.append(f"This machine has not opened {path}, so cannot read what that key closes.")
    for key in keys.absent_keys(workspace, library):
        path = os.path.join(library.folder, key.name)
        why = f"{path} is missing or damaged, so no other machine could open the library."
        damaged.append(Damage("The key", None, path, why))
    with suppress(OSError):
        # A pack that is gone changes the folder, which the next backup notices by itself.
        forget_checks(workspace, library, list(filter(None, named)))
    worded = list(map(workspace.wording.text, warnings))
    return Verification(library.folder, len(library.by_session), len(copies), damaged, worded)


def _behind(
    workspace: Workspace, survey: Survey, library: Library, settings: Settings
) -> Iterator[tuple[Session, Transcript]]:
    """The sessions that were backed up, and have more here. No pack tells of a later one."""
    checked = workspace.stores.load_or_empty(Checked).copies
    for session in survey.sessions:
        transcript, copies = session.transcript, library.by_session.get(session.id, [])
        if not transcript or is_excluded(settings, session.id, session.directory):
            continue
        if copies and all(copy.machine != library.machine for copy in copies):
            continue
        sizes = [copy.record.transcript.size for copy in copies if not copy.earlier]
        was_there = copies or os.path.join(library.own_folder, transcript.id) in checked
        if was_there and max(sizes, default=0) < transcript.stat.size:
            yield session, transcript


def _unnamed(path: str) -> str:
    return "A memory, CLAUDE.md or the prompt history" if EXTRAS_ID in path else "A folder"


def _session_at(library: Library, path: str) -> str | None:
    names = (paths.below(path, library.folder) or [])[1:2]
    return next((name for name in names if UUID.fullmatch(name) and name != EXTRAS_ID), None)
