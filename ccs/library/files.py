"""Puts a file in place, into the library or out of it, without losing what is there."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ccs.claude import paths
from ccs.claude.belongings import Place, folders_in
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.store.records import CONFIG, File
from ccs.messages import HoldBack
from ccs.stored import Settings
from journal import Copy, Effect, Stat

_LARGEST_EDIT = 10 << 20


class LocalFile(NamedTuple):
    """One of a session's files on this machine, with its place in a library copy."""

    relative: str  # its path in the library, from the session's folder
    path: str
    stat: Stat


def files_of(survey: Survey, session: Session, settings: Settings) -> Iterator[LocalFile]:
    """The regular files of a session and of its earlier transcripts."""
    projects, config = survey.projects, survey.profile.folder
    earlier = dict.fromkeys(each for row in session.rows for each in row.facts.lineage)
    for each in (session, *filter(None, map(survey.session_by_id.get, earlier))):
        if (transcript := each.transcript) is None or is_excluded(
            settings, each.id, each.directory
        ):
            continue
        yield LocalFile(os.path.basename(transcript.path), transcript.path, transcript.stat)
        found = [("", transcript.folder, item) for item in projects.side_files(transcript)]
        for kind in folders_in(Place.PROFILE):
            items = projects.tree(config, os.path.join(kind, transcript.id))
            found += [(f"{CONFIG}/", config, item) for item in items]
        for prefix, folder, (relative, stat) in found:
            if stat.is_file:
                yield LocalFile(
                    prefix + relative.replace(os.sep, "/"), os.path.join(folder, relative), stat
                )


def local_path(survey: Survey, file: File, folder: str, owner: str) -> str:
    """Where a library file goes, for a transcript with the id `owner` that lives in `folder`."""
    names = file.names
    if names[0] == CONFIG:
        base, names = survey.profile.folder, [names[1], owner, *names[3:]]
    else:
        base, names = folder, [owner + names[0].removeprefix(file.owner), *names[1:]]
    path = os.path.join(base, *names)
    if survey.disk.resolve(path) != os.path.join(survey.disk.resolve(base), *names):
        raise HoldBack(
            "unwritable", f"{path} leads through a link, which ccs does not write through"
        )
    return path


def put(plan: Plan, survey: Survey, source: str, target: str, file: File) -> list[Effect]:
    """The effects that copy `source` to `target`. Raises HoldBack if that would lose text."""
    there = survey.digest(target)
    if there == file.digest:
        return []
    if there is None or survey.holds(source, target):
        return [Copy(target, source, file.size, file.digest, file.mtime_ns, there)]
    if file.belonging and file.belonging.is_state and file.size <= _LARGEST_EDIT:
        old, new = survey.read(target), survey.read(source)
        if old and new and new.digest == file.digest:
            return [plan.replace(old, new.data, file.mtime_ns)]  # the journal keeps the old one
    message = f"{target} has content that {source} lacks, so both stay."
    step = "To let the second take its place, move the first somewhere safe."
    raise HoldBack("conflict", message, step)


def is_excluded(settings: Settings, identifier: str, *directories: str | None) -> bool:
    """Whether a session, by its id or one of its directories, is kept out of the library."""
    known = [directory for directory in directories if directory]
    within = any(paths.is_within(each, root) for root in settings.excluded for each in known)
    return within or identifier.lower() in settings.excluded
