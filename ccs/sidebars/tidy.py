"""Plans archiving and unarchiving: of the rows that `ccs tidy` selects, or of chosen sessions."""

from collections.abc import Sequence
from typing import NamedTuple

from ccs.claude import paths
from ccs.claude.desktop.rows import Row
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_source, describe_sidebar
from ccs.core.guards import survey_to_change
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.messages import DAY_MS, NO_SIDEBAR, SEE_DOCTOR, HoldBack, cannot_read, count, option
from ccs.sidebars.harnery import Ledgers
from ccs.sidebars.row_rules import latest_first, read_to_change, sessions_by_id
from journal import codec


class TidyOptions(NamedTuple):
    """Which rows `plan_tidy` archives. By default, those that Harnery's ledger calls done."""

    account: str | None = None
    older_than: float | None = None  # days
    project: str | None = None
    include_legacy_prefix: bool = False
    unarchive: bool = False


def plan_tidy(workspace: Workspace, options: TidyOptions | None = None) -> Plan:
    """Plan to archive the rows that are finished or idle, or to bring them back."""
    options = options or TidyOptions()
    survey, ledgers = survey_to_change(workspace), Ledgers(workspace.disk)
    recorded = (path for row in survey.rows for path in (row.facts.directory, row.facts.origin))
    project = [] if options.project is None else workspace.spellings(options.project, recorded)
    plan, verb = Plan("tidy"), "unarchive" if options.unarchive else "archive"
    named = None if options.account is None else choose_source(survey, options.account)
    unreadable = survey.unreadable_sidebars.items()
    plan.hold_unreadable({p: why for p, why in unreadable if named is None or named.path == p})
    for row in sorted(named.rows if named else survey.rows, key=latest_first):
        with plan.holding(row.label if row.healthy else row.path):
            if reason_to_skip := _reason_to_skip(survey, ledgers, row, options, project):
                plan.skipped[reason_to_skip] += 1
                continue
            _set_archived(plan, survey, row, not options.unarchive, survey.sidebar_of(row).name)
            if row.facts.has_worktree and not options.unarchive:
                plan.note(
                    "Some of these have a git worktree, which the app may remove once archived."
                )
    plan.summary = f"{verb.title()} {count(len(plan.groups), 'row')}"
    if not survey.sidebars:
        plan.note(NO_SIDEBAR.words)
        return plan
    routine = {"in_other_projects", "already_archived", "not_archived"}
    if project and plan.skipped.keys() <= routine and not plan.groups:
        plan.note(f"No row to {verb} is in {project[0]} or below it.")
    if not plan.groups and options.older_than is None and not project:
        others = option(older_than="DAYS") + " and " + option(project="DIR")
        plan.note("This goes by Harnery's ledger. " + others + " need none.")
    return plan


def _reason_to_skip(
    survey: Survey, ledgers: Ledgers, row: Row, options: TidyOptions, project: Sequence[str]
) -> str | None:
    facts = row.facts
    if facts.damage:
        raise HoldBack("damaged", f"{facts.damage}.", SEE_DOCTOR)
    if facts.archived != options.unarchive:
        return "not_archived" if options.unarchive else "already_archived"
    places = [place for place in (facts.directory, facts.origin) if place]
    if project and all(not paths.is_within(p, root) for p in places for root in project):
        return "in_other_projects"
    if options.older_than is not None:
        if facts.last_activity is None:
            return "of_unknown_age"
        if survey.now - facts.last_activity <= options.older_than * DAY_MS:
            return "too_recent"
    if facts.starred:
        return "starred"
    title, state = (facts.title or "").lstrip().upper(), _task_state(ledgers, row)
    if state in ("active", "blocked") or title.startswith("[BLOCKED]"):
        return "active" if state == "active" else "blocked"
    if project or options.older_than is not None or state == "done":
        return None
    if title.startswith("[DONE]"):
        return None if options.include_legacy_prefix else "done_only_by_title"
    return "not_done"


def _task_state(ledgers: Ledgers, row: Row) -> str | None:
    if row.facts.remote or not row.facts.directory:
        return None
    try:
        return ledgers.states(row.facts.directory).get(row.facts.opens or "")
    except OSError as error:
        raise HoldBack(
            "unreadable", f"its task may be active: {cannot_read(None, error)}"
        ) from None


def plan_archive(workspace: Workspace, ids: Sequence[str], *, archived: bool = True) -> Plan:
    """Plan to archive or unarchive these sessions, in every sidebar that lists them."""
    survey, verb = survey_to_change(workspace), "archive" if archived else "unarchive"
    plan = Plan("tidy", f"{verb.title()} {count(len(ids), 'session')}")
    plan.hold_unreadable(survey.unreadable_sidebars)
    for session in sessions_by_id(plan, survey, ids):
        if not session.rows:
            plan.skipped["in_no_sidebar"] += 1
        for row in session.rows:
            if row.facts.archived == archived:
                plan.skipped["already_archived" if archived else "not_archived"] += 1
                continue
            with plan.holding(row.label):
                where = describe_sidebar(survey, survey.sidebar_of(row), path=False)
                _set_archived(plan, survey, row, archived, where)
                if archived and row.facts.has_worktree:
                    plan.warn(f"{row.label} has a git worktree, which the app may then remove.")
    return plan


def _set_archived(plan: Plan, survey: Survey, row: Row, archived: bool, where: str) -> None:
    document, fields = read_to_change(survey, row)
    edit = plan.replace(document, codec.encode(fields | {"isArchived": archived}))
    detail = f"{'archive' if archived else 'unarchive'} in {where}"
    plan.add(row.label, [edit], session_id=row.facts.opens, detail=detail)
