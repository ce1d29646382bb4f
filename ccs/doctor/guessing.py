"""Guesses where a project folder went."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress

from ccs.claude import Survey, paths
from journal import Disk

_SIMILAR = 0.6


def guess_new_place(survey: Survey, old: str, used: Collection[str]) -> str | None:
    """`used` are the directories of its sessions. None unless one folder stands out."""
    from difflib import SequenceMatcher

    disk, home, name = survey.disk, survey.locations.home, paths.last_name(old)
    known = {session.directory for session in survey.sessions}
    other_projects = {each for each in known if each and not survey.is_gone(each)}
    inner = [names for directory in used if (names := paths.below(directory, old))]
    siblings = set(_subfolders(disk, os.path.dirname(old)) if os.path.isabs(old) else ())
    parents = {home, *_subfolders(disk, home), *map(os.path.dirname, other_projects)}
    namesakes = {path for parent in parents if _is_folder(disk, path := os.path.join(parent, name))}
    unclaimed = siblings - set(other_projects)

    def evidence(candidate: str) -> float:
        likeness = SequenceMatcher(None, name.lower(), os.path.basename(candidate).lower()).ratio()
        has_inner = bool(inner) and all(
            _is_folder(disk, os.path.join(candidate, *n)) for n in inner
        )
        only_one = unclaimed == {candidate}
        return 2 * has_inner + (likeness if likeness >= _SIMILAR else 0) + 0.5 * only_one

    scores = sorted((evidence(each), each) for each in namesakes | siblings)
    scores = [
        (score, each) for score, each in scores if score >= 1 or (score and each in unclaimed)
    ]
    if not scores or (len(scores) > 1 and scores[-1][0] == scores[-2][0]):
        return None
    return scores[-1][1]


def _is_folder(disk: Disk, path: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.isabs(path) and disk.is_folder(path)
    return False


def _subfolders(disk: Disk, folder: str) -> Iterator[str]:
    with suppress(OSError, ValueError):
        visible = (os.path.join(folder, n) for n in disk.names(folder) if not n.startswith("."))
        yield from (path for path in visible if _is_folder(disk, path))
