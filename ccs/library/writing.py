"""The effects that put a copy into the library in format 1, or take one out."""

import os
from collections.abc import Callable

from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.library import Library
from ccs.library.store.interface import LibraryCopy
from ccs.library.store.records import RECORD_NAME, File, Record, parse_record
from ccs.messages import HoldBack
from journal import Edit, Effect, codec


def folder_for_copy(library: Library, session_id: str) -> str:
    """Where this machine's copy goes. Raises HoldBack if a later ccs has written there."""
    folder = os.path.join(library.own_folder, session_id)
    if (problem := library.store.problems.get(folder)) and problem.kind == "newer_format":
        raise HoldBack("newer_format", "a newer ccs wrote its copy in the library.", "Update ccs.")
    return folder


def target_for(survey: Survey, folder: str, file: File) -> str:
    """Where one file of the copy in `folder` goes. Raises HoldBack if a link is in the way."""
    target = os.path.join(folder, *file.names)
    if survey.disk.resolve(target) != target:
        raise HoldBack(
            "unwritable", f"{target} leads through a link, which the library never follows"
        )
    return target


def put_record(plan: Plan, survey: Survey, folder: str, record: Record) -> list[Edit]:
    """Write a copy's record, unless it is there. Raises HoldBack if others would reject it."""
    data, path = codec.encode(record), os.path.join(folder, RECORD_NAME)
    try:
        parse_record(data, record.id)
    except ValueError as error:
        message = f"other machines would pass its record over, because {error}"
        raise HoldBack("invalid", message) from None
    current = survey.read(path)
    return [] if current and current.data == data else [plan.write(path, current, data)]


def remove_copy(
    plan: Plan,
    survey: Survey,
    library: Library,
    copy: LibraryCopy,
    keeper_of: Callable[[File], str],
) -> list[Effect]:
    """Take a copy out. Raises HoldBack unless a keeper holds each of its files."""
    record = survey.read(os.path.join(copy.folder, RECORD_NAME))
    effects: list[Effect] = [plan.remove(record)] if record else []
    for file in copy.record.files:
        path, keeper = library.store.path_of(copy, file), keeper_of(file)
        if survey.stat(path):
            if not survey.holds(keeper, path):
                raise HoldBack("only_copy", f"{path} has content that {keeper} lacks")
            effects.append(survey.drop_effect(path, keeper))
    return effects


def folders_of_copy(copy: LibraryCopy) -> list[str]:
    """The folders that are left empty once a copy is taken out."""
    files = copy.record.files
    inner = {tuple(file.names[:depth]) for file in files for depth in range(len(file.names))}
    return [os.path.join(copy.folder, *names) for names in sorted(inner)]
