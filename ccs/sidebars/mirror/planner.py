"""Plans `ccs mirror`: every session in every sidebar."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from ccs.claude.desktop.rows import Row
from ccs.claude.desktop.sidebars import Sidebar
from ccs.claude.sessions import group_by_session
from ccs.claude.survey import Survey
from ccs.core.choosing import choose_sidebar, choose_source, describe_sidebar, matching_rows
from ccs.core.guards import objection, survey_to_change
from ccs.core.plan import APP_CLOSED, Plan
from ccs.core.workspace import Workspace
from ccs.messages import NO_SIDEBAR, SEE_ACCOUNTS, SEE_DOCTOR, Problem, count, option, refuse
from ccs.sidebars import row_rules
from ccs.sidebars.mirror import merge
from ccs.sidebars.mirror.baseline import refresh_baseline
from ccs.sidebars.mirror.deletions import Deletions
from ccs.sidebars.mirror.snapshots import take_todays_snapshot
from ccs.sidebars.mirror.updates import Updates, has_derived_title
from ccs.sidebars.row_fields import for_other_sidebar, with_values
from ccs.sidebars.row_rules import Destination, Skip
from ccs.sidebars.signed_in import MAKE_ANOTHER_SIDEBAR, is_never_shown, require_writable
from ccs.stored import Baseline
from journal import codec


class MirrorOptions(NamedTuple):
    """What `plan_mirror` carries besides missing rows, and between which sidebars."""

    only: str | None = None
    source: str | None = None
    to: str | None = None
    skip_archived: bool = False
    update: bool = False
    deletions: bool = False
    while_running: bool = False


def plan_mirror(workspace: Workspace, options: MirrorOptions | None = None) -> Plan:
    """Plan to give every sidebar every session, and to carry what else `options` ask for."""
    options = options or MirrorOptions()
    agreed = workspace.stores.load(Baseline).agreed if options.update else {}
    app_open = options.while_running and objection(workspace, [APP_CLOSED]) is not None
    plan = mirror_sidebars(survey_to_change(workspace), options, agreed, app_open)
    plan.before = partial(take_todays_snapshot, workspace)
    plan.after = lambda log: refresh_baseline(workspace)
    return plan


def mirror_sidebars(
    survey: Survey, options: MirrorOptions, agreed: merge.Agreed, app_open: bool
) -> Plan:
    """Plan a mirror from a given survey, so that `ccs status` can use one survey for two."""
    plan = Plan("mirror")
    sources = survey.sidebars if options.source is None else [choose_source(survey, options.source)]
    targets = _targets(plan, survey, options.to)
    if None not in (options.source, options.to) and targets == sources:
        raise refuse("invalid", "That names one sidebar as both ends.", SEE_ACCOUNTS)
    plan.summary = f"Mirror {count(len({*sources, *targets}), 'sidebar')}"
    plan.context = [
        describe_sidebar(survey, sidebar) for sidebar in dict.fromkeys([*sources, *targets])
    ]
    rows = _rows(plan, survey, [*sources, *targets], options.only)
    # While the app is open, changes to existing rows are worked out but not made.
    only_new = options.while_running and app_open
    changes = Plan("mirror") if only_new else plan

    deletions = Deletions(changes, survey)
    if options.deletions:
        deletions.carry(sources, targets, None if options.only is None else set(rows))
    rows = [r for r in rows if r.path not in deletions.removed and r.id not in deletions.disputed]
    destinations = {target.path: Destination(survey, target) for target in targets}
    updates = Updates(changes, survey, destinations, rows, {source.path for source in sources})
    if options.update:
        updates.plan(agreed)

    changes_rows = bool(plan.groups)
    offered = _offered(plan, survey, [r for r in rows if survey.sidebar_of(r) in sources], updates)
    additions = _Additions(plan, survey, updates, options.skip_archived)
    for destination in destinations.values():
        additions.add_missing(destination, offered, deletions.marked[destination.sidebar])
    if only_new:
        plan.held += changes.held
        plan.skipped += changes.skipped
        if changes.groups:
            plan.skipped["waiting_for_the_app"] += len(changes.groups)
    if not (plan.groups or options.update) and _differ(rows):
        step = option(update=True, of="mirror") + " carries those."
        plan.note("Some rows differ in title, star or archive state. " + step)
    if options.while_running and not changes_rows:
        plan.guards.remove(APP_CLOSED)
    return plan


def _differ(rows: list[Row]) -> bool:
    looks = {(row.id, row.facts.title, row.facts.archived, row.facts.starred) for row in rows}
    return len(looks) > len({row.id for row in rows})


def _targets(plan: Plan, survey: Survey, to: str | None) -> list[Sidebar]:
    plan.hold_unreadable(survey.unreadable_sidebars)
    if to is not None:
        return [require_writable(choose_sidebar(survey, to))]
    counted = [sidebar for sidebar in survey.sidebars if not is_never_shown(survey, sidebar)]
    for sidebar in counted:
        if sidebar.unwritable and not sidebar.unreadable:
            plan.hold(sidebar.path, Problem("unwritable", sidebar.unwritable))
    if not survey.locations.data_dirs:
        plan.note(NO_SIDEBAR.words)
    elif len(counted) < 2:
        plan.note("There is no second sidebar. " + MAKE_ANOTHER_SIDEBAR)
    return sorted((s for s in counted if not s.unwritable), key=lambda sidebar: sidebar.path)


def _rows(plan: Plan, survey: Survey, sidebars: list[Sidebar], only: str | None) -> list[Row]:
    """The sound local rows that the filter lets through. The others are held or counted."""
    found = [row for s in dict.fromkeys(sidebars) for row in (*s.rows, *s.drafts)]
    if only is not None:
        # A session may have another title, id or transcript in each sidebar.
        named = set(matching_rows(survey, found, only))
        found = [row for kin in group_by_session(found) if not named.isdisjoint(kin) for row in kin]
    sound = []
    for row in found:
        if not row.healthy or row.has_twin:
            message = f"{row.facts.damage or row.untouchable}."
            plan.hold(row.path, Problem("damaged", message, SEE_DOCTOR))
        elif row.facts.remote:
            plan.skipped[Skip.REMOTE.value] += 1
        else:
            sound.append(row)
    return sound


def _offered(plan: Plan, survey: Survey, rows: list[Row], updates: Updates) -> list[Row]:
    """The rows to copy where missing: one per pair of id and transcript, the preferred first."""
    derived = {row.path for row in rows if has_derived_title(survey, row)}
    named = {row.id for row in rows if row.path not in derived}
    # Prefer ids and copies with a real title, but let recency decide what an id opens.
    alike: dict[tuple[str, str | None], list[Row]] = {}
    for row in sorted(rows, key=lambda row: (row.id not in named, row_rules.latest_first(row))):
        if not updates.is_repointed(row):
            alike.setdefault((row.id, row.facts.opens), []).append(row)
    offered = []
    for row in (min(copies, key=lambda row: row.path in derived) for copies in alike.values()):
        with plan.holding(row.label):
            if skip := row_rules.reason_not_to_copy(survey, row):
                plan.skipped[skip.value] += 1
            else:
                offered.append(row)
    return offered


class _Additions:
    def __init__(self, plan: Plan, survey: Survey, updates: Updates, skip_archived: bool) -> None:
        self._plan, self._survey, self._updates = plan, survey, updates
        self._skip_archived = skip_archived
        self._copies: dict[str, bytes] = {}

    def add_missing(
        self, destination: Destination, offered: Sequence[Row], marked: set[str]
    ) -> None:
        """Copy each offered row that it lacks, unless deleted there or `marked` so by this plan."""
        passed_over: set[str] = set()  # a lesser row must not stand in for the best one
        for row in offered:
            names = {row.id, row.facts.opens or row.id}
            if names & passed_over or destination.has(row):
                if row.sidebar_path != destination.sidebar.path:
                    self._plan.skipped[Skip.THERE.value] += 1
            elif reason := self._reason_to_skip(destination, row, marked):
                self._plan.skipped[reason] += 1
                passed_over |= names
            else:
                self._add(destination, row)

    def _reason_to_skip(self, destination: Destination, row: Row, marked: set[str]) -> str | None:
        if destination.cannot_open(row.facts.opens):
            return Skip.ELSEWHERE.value
        if destination.deleted(row) or marked & self._survey.names_of(row.id, row.facts.opens):
            return Skip.DELETED.value
        if self._skip_archived and self._updates.values_for(row).get(
            "isArchived", row.facts.archived
        ):
            return "archived"
        return None

    def _add(self, destination: Destination, row: Row) -> None:
        with self._plan.holding(row.label):
            if row.path not in self._copies:
                fields = for_other_sidebar(row_rules.read_allowed(self._survey, row))
                fields = with_values(fields, self._updates.values_for(row))
                self._copies[row.path] = codec.encode(fields)
            detail = f"new in {destination.sidebar.name}"
            row_rules.copy_row(self._plan, destination, row, self._copies[row.path], detail=detail)
