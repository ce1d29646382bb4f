"""Sessions whose directory is gone, and a guess at where it went. A move mends them."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress

from ccs.claude import paths
from ccs.claude.desktop.rows import Row
from ccs.claude.sessions import Session
from ccs.claude.survey import Survey
from ccs.doctor.findings import Checkup, Diagnosis, Mending, Severity
from ccs.messages import count, short, suggest
from journal import Disk

_SIMILAR = 0.8


def check(checkup: Checkup) -> Iterator[Diagnosis]:
    """Find the directories that are gone, each with the move that would mend it."""
    survey = checkup.survey.changeable
    stranded: dict[str, list[Session]] = {}
    for session in survey.sessions:
        rows = [row for row in session.rows if not _tidied_away(row)]
        directories = [row.facts.directory for row in rows] if session.rows else [session.directory]
        for directory in dict.fromkeys(filter(None, directories)):
            if session.transcript and not session.remote and survey.is_gone(directory):
                stranded.setdefault(directory, []).append(session)
    projects: dict[str, dict[str, list[Session]]] = {}
    for directory in sorted(stranded, key=len):
        worktree = paths.worktree_of(directory)
        if worktree and not survey.is_gone(worktree[0]):
            for session in stranded[directory]:
                message = f"{session.label} is in {directory}, a worktree that is gone."
                fix = suggest("move", short(session.id), worktree[0])
                yield Diagnosis(
                    "directory_gone", _gravity([session]), message, fix, directory, session.id
                )
            continue
        enclosing = (root for root in projects if paths.is_within(directory, root))
        root = next(enclosing, worktree[0] if worktree else directory)
        projects.setdefault(root, {})[directory] = stranded[directory]
    for root, by_directory in projects.items():
        sessions = list({session for found in by_directory.values() for session in found})
        likely = _guess_new_place(survey, root, by_directory)
        message = f"{root} is gone, which strands {count(len(sessions), 'session')}."
        message += f" It may be {likely} now." if likely else ""
        fix = suggest("move", project=(root, likely or "NEW"))
        yield Diagnosis("directory_gone", _gravity(sessions), message, fix, root, likely=likely)


def is_missed(survey: Survey, gone: Diagnosis) -> bool:
    """Whether a person is likely to miss the directory: it was no worktree or throwaway one."""
    is_project = not gone.session_id and paths.is_within(gone.path or "", survey.locations.home)
    return gone.severity == "problem" or bool(gone.likely) or is_project


def advise(mending: Mending) -> None:
    """Note in a repair's plan each directory that is gone, which takes a move instead."""
    for each in check(mending.checkup):
        if is_missed(mending.survey, each):
            mending.plan.note(f"{each.message} That takes " + each.fix + ", not a repair.")


def _guess_new_place(survey: Survey, old: str, used: Collection[str]) -> str | None:
    """Guess where `old` went, by its name or its subfolders. `used` are its sessions' places."""
    from difflib import SequenceMatcher

    disk, home, name = survey.disk, survey.locations.home, paths.last_name(old)
    known = {session.directory for session in survey.sessions}
    other_projects = {each for each in known if each and not survey.is_gone(each)}
    inner = [names for directory in used if (names := paths.below(directory, old))]
    above = os.path.dirname(old)
    # What lies at the top of the file system is the system's, as is a container's `/project`.
    is_top = above == os.path.dirname(above) and not paths.is_windows(old)
    siblings = set(_subfolders(disk, above) if os.path.isabs(old) and not is_top else ())
    parents = {home, *_subfolders(disk, home), *map(os.path.dirname, other_projects)}
    namesakes = {path for parent in parents if _is_folder(disk, path := os.path.join(parent, name))}
    unclaimed = {s for s in siblings if not any(paths.is_within(p, s) for p in other_projects)}

    def evidence(candidate: str) -> float:
        other = os.path.basename(candidate)
        likeness = SequenceMatcher(None, name.lower(), other.lower()).ratio()
        fewer, more = sorted((_words(name), _words(other)), key=len)
        is_alike = likeness >= _SIMILAR or (bool(fewer) and fewer <= more)
        has_inner = bool(inner) and all(
            _is_folder(disk, os.path.join(candidate, *n)) for n in inner
        )
        return 2 * has_inner + likeness * is_alike

    scores = sorted((evidence(each), each) for each in namesakes | siblings)
    scores = [
        (score, each) for score, each in scores if score >= 1 or (score and each in unclaimed)
    ]
    if not scores or (len(scores) > 1 and scores[-1][0] == scores[-2][0]):
        return None
    return scores[-1][1]


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", name.lower()))


def _is_folder(disk: Disk, path: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.isabs(path) and disk.is_folder(path)
    return False


def _subfolders(disk: Disk, folder: str) -> Iterator[str]:
    with suppress(OSError, ValueError):
        visible = (os.path.join(folder, n) for n in disk.names(folder) if not n.startswith("."))
        yield from (path for path in visible if _is_folder(disk, path))


def _gravity(stranded: list[Session]) -> Severity:
    """A problem if a sidebar lists any, else a note: the CLI often runs in throwaway folders."""
    return "problem" if any(session.rows for session in stranded) else "note"


def _tidied_away(row: Row) -> bool:
    """Whether the row is archived and was in a worktree, which the app then removes."""
    return row.facts.archived and paths.worktree_of(row.facts.directory or "") is not None
