"""Plans `ccs library move`, which copies the library to another folder."""

import os
from collections.abc import Iterator, Sequence

from ccs.claude import paths
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.library.settings import agree_to_cloud, cloud_warning, require_usable, usable_library
from ccs.library.store.format1 import files_under
from ccs.library.store.records import RECORD_NAME
from ccs.messages import REPAIR, HoldBack, count, problem_of, refuse, suggest
from journal import Copy, Effect, parse_private_name


def plan_library_move(workspace: Workspace, folder: str, *, yes: bool = False) -> Plan:
    """Plan to copy the library to another folder and use that. `yes` agrees to a synced one."""
    (settings, library), folder = usable_library(workspace), workspace.directory(folder)
    if paths.overlap(folder, library.folder):
        message = f"{folder} overlaps the library, {library.folder}."
        raise refuse("invalid", message, "Choose another folder.")
    require_usable(workspace, settings, folder)
    warning, survey = cloud_warning(workspace, settings, folder, yes), workspace.survey()
    plan = Plan("library-move", f"Copy the library from {library.folder} to {folder}")
    plan.guards.clear()
    stays = f"Both libraries stay. {suggest('library use', library.folder)} goes back to the old."
    by_session: dict[tuple[str, ...], list[str]] = {}
    for path in files_under(survey.disk, library.folder):
        names = tuple(os.path.relpath(path, library.folder).split(os.sep)[:2])
        by_session.setdefault(names, []).append(path)
    for names, sources in by_session.items():
        try:
            effects = list(_copies(plan, survey, sources, library.folder, folder))
        except (HoldBack, OSError, ValueError) as error:
            plan.hold("/".join(names), problem_of(error))
            continue
        if effects:
            plan.add("/".join(names), effects, detail=count(len(effects), "file"), stays=stays)
    for path in filter(parse_private_name, files_under(survey.disk, library.folder, private=True)):
        plan.warn(f"{path} is not copied. Run " + REPAIR + " before you delete the old library.")
    plan.note(f"The old library stays in {library.folder}.")
    if warning:
        agree_to_cloud(plan, folder, warning)
    plan.settings.library = folder
    return plan.using(settings, library.folder, folder)


def _copies(
    plan: Plan, survey: Survey, sources: Sequence[str], old: str, new: str
) -> Iterator[Effect]:
    for source in sources:
        target, stat = os.path.join(new, os.path.relpath(source, old)), survey.stat(source)
        there = survey.digest(target)
        if stat and there != (digest := survey.digest(source)):
            if there or survey.disk.resolve(target) != target:
                raise HoldBack(
                    "conflict", f"a different file is already at {target}, and both stay"
                )
            if os.path.basename(source) == RECORD_NAME and (record := survey.read(source)):
                yield plan.create(target, record.data)  # an edit comes last, as a record must
            else:
                yield Copy(target, source, stat.size, digest or "", stat.mtime_ns)
