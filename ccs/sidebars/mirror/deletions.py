import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ccs.claude.desktop.rows import Row
from ccs.claude.desktop.sidebars import Sidebar
from ccs.claude.documents import Document
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.messages import HoldBack, Problem, short, suggest, why
from ccs.sidebars.row_rules import read_to_change, require_readable_copies
from journal import Effect


class _Marker(NamedTuple):
    document: Document
    at: int
    rows: list[Row]  # of the deleted session, in every sidebar
    file_names: dict[str, str]  # by id


class Deletions:
    """Carries deletions between sidebars: the marker is copied and the row removed."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        self._plan, self._survey = plan, survey
        self.removed: set[str] = set()  # the paths of rows
        self.disputed: set[str] = set()  # the ids of rows that wait for a person
        self.marked: dict[Sidebar, set[str]] = {sidebar: set() for sidebar in survey.sidebars}

    def carry(
        self, sources: Sequence[Sidebar], targets: Sequence[Sidebar], only: Collection[Row] | None
    ) -> None:
        """Plan the deletions of `sources` in `targets`, limited to the rows `only` if given."""
        markers = [marker for sidebar in sources for marker in self._markers(sidebar)]
        for marker in sorted(markers, key=lambda m: (-m.at, sorted(m.file_names), m.document.data)):
            wanted = only is None or any(row in only for row in marker.rows)
            if wanted and not self._hold_if_disputed(marker):
                for target in targets:
                    try:
                        self._carry(marker, target)
                    except HoldBack as held:
                        self._plan.hold(marker.rows[0].label, held.problem.within("not deleted: "))

    def _hold_if_disputed(self, marker: _Marker) -> bool:
        try:
            for row in marker.rows:
                require_readable_copies(self._survey, row)
                for twin in self._survey.rows_by_id[row.id]:
                    if twin not in marker.rows:  # it would take the removed row's place
                        name = self._survey.sidebar_of(twin).name
                        step = (
                            "Run " + suggest("mirror", update=True) + ", or delete it in the app."
                        )
                        raise HoldBack(
                            "conflict", f"its copy in {name} opens another conversation.", step
                        )
        except HoldBack as held:
            self.disputed.update(row.id for row in marker.rows)
            self._plan.hold(marker.rows[0].label, held.problem.within("not deleted: "))
            return True
        return False

    def _markers(self, sidebar: Sidebar) -> Iterator[_Marker]:
        for identifier, path in sidebar.markers.items():
            rows = self._survey.rows_named(identifier)
            if any(row.sidebar_path == sidebar.path for row in rows):
                self._plan.skipped["listed_again"] += 1
                continue
            try:
                document = self._survey.read(path)
                at = int(document.data.decode("utf-8-sig")) if document else 0
            except (OSError, ValueError) as error:
                reason = why(error) if isinstance(error, OSError) else "it holds no time"
                self._plan.hold(
                    path, Problem("unreadable", f"this deletion is not carried: {reason}")
                )
                continue
            names = {identifier: os.path.basename(path)}
            # Rows with different ids are linked only by their transcript, so mark its id too.
            if len({row.id for row in rows}) > 1:
                opened = (
                    row.facts.opens
                    for row in rows
                    if row.facts.opens in self._survey.projects.transcripts
                )
                names = {opens: f"deleted_{opens}" for opens in opened if opens} | names
            if document:
                yield _Marker(document, at, rows, names)

    def _carry(self, marker: _Marker, target: Sidebar) -> None:
        survey, plan = self._survey, self._plan
        there = [
            r for r in marker.rows if r.sidebar_path == target.path and r.path not in self.removed
        ]
        for row in there:
            if not target.markers.keys().isdisjoint(survey.names_of(row.id, row.facts.opens)):
                return  # deleted there too, and brought back
            if (row.facts.last_activity or row.stat.mtime_ns // 1_000_000) > marker.at:
                plan.skipped["used_after_deletion"] += 1
                if row.facts.last_activity is None:  # an update must not give it an earlier time
                    self.disputed.add(row.id)
                return
        effects: list[Effect] = [plan.remove(read_to_change(survey, row)[0]) for row in there]
        for identifier, name in sorted(marker.file_names.items()):
            if identifier not in target.markers and identifier not in self.marked[target]:
                data, mtime_ns = marker.document.data, marker.document.stat.mtime_ns
                effects.insert(0, plan.create(os.path.join(target.path, name), data, mtime_ns))
                self.marked[target].add(identifier)
        self.removed.update(row.path for row in there)
        if effects:
            label = marker.rows[0].label if marker.rows else short(min(marker.file_names))
            detail = f"{'delete' if there else 'mark as deleted'} in {target.name}"
            opens = marker.rows[0].facts.opens if marker.rows else None
            plan.add(label, effects, session_id=opens, detail=detail)
