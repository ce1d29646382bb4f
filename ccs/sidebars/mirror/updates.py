from collections.abc import Collection, Mapping, Sequence
from functools import partial

from msgspec import structs

from ccs.claude.desktop.rows import Row
from ccs.claude.documents import Fields
from ccs.claude.sessions import group_by_session
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.messages import HoldBack, Problem, quoted, suggest
from ccs.sidebars import row_rules
from ccs.sidebars.mirror import merge
from ccs.sidebars.repointing import Repointing
from ccs.sidebars.row_fields import POINTING, derived_title, with_values
from ccs.sidebars.row_rules import Destination
from journal import codec


class _Update:
    """All that one row will take from others."""

    def __init__(self, row: Row) -> None:
        self.row = row
        self.values: Fields = {}
        self.details: list[str] = []
        self.mtime_ns = row.stat.mtime_ns  # never lowered, since the newer row wins a merge

    def take(self, source: Row, values: Fields, detail: str) -> None:
        self.values |= values
        self.details.append(detail)
        self.mtime_ns = max(self.mtime_ns, source.stat.mtime_ns)


def has_derived_title(survey: Survey, row: Row) -> bool:
    """Whether the row's title is just the one that ccs would derive from its transcript."""
    copies = survey.projects.transcripts.get(row.facts.opens or "", [])
    return row.facts.title_source != "user" and any(
        row.facts.title == derived_title(copy) for copy in copies
    )


def _said(values: Fields) -> str:
    if "title" in values:
        return f"titled {quoted(values['title'])}"
    if "isArchived" in values:
        return "archived" if values["isArchived"] else "not archived"
    if "isStarred" in values:
        return "starred" if values["isStarred"] else "not starred"
    return "last used"


class Updates:
    """Brings rows that are already in several sidebars up to date with each other."""

    def __init__(
        self,
        plan: Plan,
        survey: Survey,
        destinations: Mapping[str, Destination],
        rows: Sequence[Row],
        sources: Collection[str],
    ) -> None:
        """`rows` must be healthy. `destinations` and `sources` name sidebars by path."""
        self._plan, self._survey, self._destinations = plan, survey, destinations
        self._sources = sources
        self._updates: dict[str, _Update] = {}
        self._rows = {row.path: row for row in rows}  # as they will be once repointed

    def plan(self, agreed: merge.Agreed) -> None:
        """Add an edit for each row that is behind. `agreed` tells which side changed a value."""
        for alike in group_by_session(self._rows.values()):
            if merge.is_tangled(alike):
                self._hold_tangled(alike)
                continue
            held_rows = self._follow_pointers(alike)
            alike = [self._rows[row.path] for row in alike]
            sources = [row for row in alike if row.sidebar_path in self._sources]
            # Writing a held row could make it the newest, so that its copies would follow it.
            for row in (row for row in alike if row not in held_rows):
                for source, values in merge.updates(row, sources, agreed, self._derived):
                    detail = f"{_said(values)}, as in {self._survey.sidebar_of(source).name}"
                    self._update_of(row).take(source, values, detail)
        for update in self._updates.values():
            if update.row.sidebar_path in self._destinations:
                with self._plan.holding(update.row.label):
                    self._write(update)

    def values_for(self, row: Row) -> Fields:
        """What a fresh copy of this row must have, to agree with the others."""
        update = self._updates.get(row.path)
        return update.values if update else {}

    def is_repointed(self, row: Row) -> bool:
        """Whether the plan makes this row open another transcript."""
        return "cliSessionId" in self.values_for(row)

    def _derived(self, row: Row) -> bool:
        return has_derived_title(self._survey, row)

    def _update_of(self, row: Row) -> _Update:
        return self._updates.setdefault(row.path, _Update(row))

    def _write(self, update: _Update) -> None:
        row, plan = update.row, self._plan
        row_rules.require_readable_copies(self._survey, row)
        document, fields = row_rules.read_to_change(self._survey, row)
        edit = plan.replace(
            document, codec.encode(with_values(fields, update.values)), update.mtime_ns
        )
        detail = f"in {self._survey.sidebar_of(row).name}, {'; '.join(update.details)}"
        opens = self._rows[row.path].facts.opens
        plan.add(row.label, [edit], session_id=opens, detail=detail)

    def _hold_tangled(self, alike: list[Row]) -> None:
        message = "its rows do not line up between the sidebars, so none is refreshed."
        step = suggest("doctor") + " shows any listed twice, and " + suggest("sync", update=True)
        problem = Problem("conflict", message, step + " makes one sidebar follow another.")
        self._plan.hold(min(alike, key=row_rules.latest_first).label, problem)

    def _follow_pointers(self, alike: list[Row]) -> set[Row]:
        """Point each row at the transcript that its leader opens. Returns those that are held."""
        leaders = {row: leader for row in alike if (leader := self._leader(row))}
        # If all the rows that open a conversation would leave it, none of them may.
        pointers, held_rows = Repointing(self._survey, leaving=leaders), set()
        for row, leader in leaders.items():
            try:
                self._repoint(pointers, row, leader)
            except HoldBack as held:
                self._plan.hold(f"{row.label} in {self._survey.sidebar_of(row).name}", held.problem)
                held_rows.add(row)
        return held_rows

    def _leader(self, row: Row) -> Row | None:
        """The most recent row with this id, if this one should switch to its conversation."""
        destination = self._destinations.get(row.sidebar_path)
        twins = (twin for twin in self._survey.rows_by_id[row.id] if twin.path in self._rows)
        offered = (twin for twin in twins if twin is row or twin.sidebar_path in self._sources)
        namesakes = [t for t in offered if t.facts.opens in self._survey.projects.transcripts]
        if destination is None or all(twin.facts.opens == row.facts.opens for twin in namesakes):
            return None
        leader = min(namesakes, key=row_rules.latest_first)
        opens = leader.facts.opens or ""
        return None if opens == row.facts.opens or destination.deleted_for(row, opens) else leader

    def _repoint(self, pointers: Repointing, row: Row, leader: Row) -> None:
        assert leader.facts.opens
        names = [self._survey.sidebar_of(each).name for each in (leader, row)]
        by_hand = partial(suggest, "sync", row.id[:8], source=names[0], to=names[1], update=True)
        if doubt := row_rules.doubt_about_age(leader, row):
            message = f"opening the other conversation {doubt}."
            raise HoldBack("needs_consent", message, by_hand() + " accepts that.")
        row_rules.require_readable_copies(self._survey, row)
        row_rules.read_to_change(self._survey, row)
        source = row_rules.read_row(self._survey, leader)[1]
        destination = self._destinations[row.sidebar_path]
        or_else = by_hand(allow_orphan=True) + " accepts that."
        detail, _ = pointers.repoint(destination, row, leader.facts.opens, or_else=or_else)
        update = self._update_of(row)
        update.take(leader, {name: source.get(name) for name in POINTING}, detail)
        update.values["transcriptUnavailable"] = None
        self._rows[row.path] = row._replace(
            facts=structs.replace(row.facts, opens=leader.facts.opens)
        )
