"""`ccs doctor` and `ccs repair`: every check, and every mend, in order."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ccs.claude.desktop.sidebars import Sidebar
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_sidebar
from ccs.core.guards import survey_to_change
from ccs.core.plan import Plan, about_of
from ccs.core.workspace import Workspace
from ccs.doctor import (
    expiring,
    leftovers,
    lost_folders,
    lost_transcripts,
    memories,
    misfiled,
    profiles,
    rows,
    setup,
    threads,
    unlisted,
)
from ccs.doctor.checkup.narrowing import Mend, mend_only
from ccs.doctor.findings import Checkup, Diagnosis, Finding, Mending
from ccs.doctor.leftover_search import left_behind
from ccs.library.backup.health import trouble
from ccs.library.library import library_if_any
from ccs.messages import REPAIR, count
from ccs.sidebars.signed_in import require_writable
from ccs.stored import Settings
from journal import Log, Progress, UnreadableLog, quiet

# In the order of the report, the most serious first.
CHECKS: tuple[Callable[[Checkup], Iterable[Diagnosis]], ...] = (
    expiring.check_backup,
    setup.check_readable,
    leftovers.check,
    threads.check,
    rows.check_damage,
    misfiled.check,
    lost_folders.check,
    rows.check_listed_twice,
    setup.check_links,
    lost_transcripts.check,
    setup.check_layout_and_identity,
    expiring.check,
    profiles.check,
    memories.check,
    unlisted.check,
)
# These need nobody to be signed in, so `doctor` plans them too, to learn what they cannot mend.
# Beside each are the kinds of finding that it cures.
MENDS: tuple[tuple[Mend, list[str]], ...] = (
    (leftovers.mend, ["private_file", "unrecorded_copy", "transcript_gone"]),
    (rows.mend, ["damaged_row", "listed_twice"]),
    (misfiled.mend, ["duplicate_transcript", "misfiled_transcript"]),
)


def diagnose(workspace: Workspace, progress: Progress = quiet) -> list[Diagnosis]:
    """Find what is wrong, problems first, with fixes that a front end can word for itself."""
    found = workspace.journal().operations()
    untidy = any(isinstance(operation, UnreadableLog) or operation.kept for operation in found)
    checkup = _begin(workspace, workspace.survey(), found, progress, thorough=untidy)
    failing = trouble(workspace, checkup.survey, thorough=True)
    checkup = checkup._replace(backup_trouble=failing)
    # Half-moved, a session looks wrong in ways that recovery puts right.
    logs = (log for log in checkup.operations if isinstance(log, Log))
    under_way = {
        str(about_of(g).get("session_id")).lower() for log in logs for g in log.intent.groups
    }
    diagnoses = list(setup.check_operations(checkup))
    diagnoses += [d for check in CHECKS for d in check(checkup) if d.session_id not in under_way]
    if promised := [
        each for each in diagnoses if each.severity == "problem" and each.fix == REPAIR
    ]:
        _say_what_repair_cannot_mend(checkup, promised)
    return sorted(diagnoses, key=lambda each: each.severity != "problem")


def doctor(workspace: Workspace) -> list[Finding]:
    """Find what is wrong, problems first, each with its fix."""
    return [each.as_finding() for each in diagnose(workspace)]


def plan_repair(
    workspace: Workspace,
    *,
    store: str | None = None,
    live: str | None = None,
    include_cli: bool = False,
    progress: Progress = quiet,
    findings: Sequence[Diagnosis] | None = None,
) -> Plan:
    """Plan one operation that mends all it can, or just these `findings` of `diagnose`.

    New rows go to `store`, or the signed-in sidebar.
    """
    survey = survey_to_change(workspace)
    checkup = _begin(workspace, survey, workspace.journal().unfinished(), progress, thorough=True)
    settings = checkup.settings
    named = [] if store is None else [require_writable(choose_sidebar(survey, store))]
    mending = Mending(checkup, named or survey.sidebars)

    def list_again(mending: Mending) -> None:
        if findings is not None:
            chosen = {each.session_id for each in findings}
            mending.unlisted = [each for each in mending.unlisted if each.id in chosen]
        unlisted.mend(mending, store, live, include_cli)

    mends: tuple[tuple[Mend, list[str]], ...] = (
        *MENDS,
        (partial(lost_transcripts.mend, maps=settings.maps), ["transcript_gone"]),
        (threads.mend, ["broken_thread"]),
        (list_again, ["unlisted_session"]),
        (lost_folders.advise, []),
    )
    if findings is None:
        for mend, _ in mends:
            mend(mending)
    else:
        mend_only(mending, mends, findings)
    plan = mending.plan
    if plan.groups:
        plan.summary = f"Repair {count(len(plan.groups), 'problem')}"
    return plan.using(settings, checkup.library.folder) if checkup.library else plan


def _begin(
    workspace: Workspace,
    survey: Survey,
    found: list[Log | UnreadableLog],
    progress: Progress,
    *,
    thorough: bool,
) -> Checkup:
    unfinished = [operation for operation in found if not operation.finished]
    left = left_behind(workspace, survey, {each.op_id for each in unfinished}, thorough=thorough)
    return Checkup(
        survey,
        unfinished,
        left,
        library_if_any(workspace),
        workspace.stores.load_or_empty(Settings),
        threads.health_of_all(survey, progress),
    )


def _mend(checkup: Checkup, sidebars: Sequence[Sidebar]) -> Mending:
    mending = Mending(checkup, sidebars)
    for mend, _ in MENDS:
        mend(mending)
    return mending


def _say_what_repair_cannot_mend(checkup: Checkup, promised: list[Diagnosis]) -> None:
    trial = _mend(checkup, checkup.survey.sidebars).plan
    held = {hold.subject: hold.problem for hold in trial.held}
    for each in promised:
        session = checkup.survey.session_by_id.get(each.session_id or "")
        if problem := held.get(each.path or "") or (session and held.get(session.label)):
            each.fix = "By hand: " + problem.words
