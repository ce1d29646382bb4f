import os
from functools import cache, partial

from ccs.claude import paths
from ccs.claude.desktop.rows import Row, read_row_facts
from ccs.claude.desktop.sidebars import UUID
from ccs.claude.documents import Fields
from ccs.claude.profile import Profile
from ccs.claude.survey import Survey
from ccs.core.plan import Plan
from ccs.library.store.interface import LibraryCopy
from ccs.messages import HoldBack, Refusal, short, suggest
from ccs.sidebars.mirror import merge
from ccs.sidebars.mirror.updates import has_derived_title
from ccs.sidebars.row_fields import LINEAGE, NO_GRANTS, for_other_machine, with_values
from ccs.sidebars.row_rules import Destination, read_to_change
from ccs.sidebars.signed_in import require_writable, signed_in_sidebar
from ccs.stored import Seen
from journal import Edit, Stat, codec


class ImportedRows:
    """Gives a session from the library its row here, or brings that row up to date."""

    def __init__(self, plan: Plan, survey: Survey, seen: Seen) -> None:
        self._plan, self._survey, self._seen = plan, survey, seen
        self._destination_for = cache(self._signed_in)

    def _signed_in(self, profile: Profile) -> Destination | Refusal | None:
        """The sidebar for a profile's new rows. None if no desktop app reads that profile."""
        sharing = map(self._survey.within, self._survey.projects.sharing(profile))
        if (part := next((each for each in sharing if each.app_sidebars), None)) is None:
            return None
        try:
            alternative = suggest("new-row", "SESSION", store="SIDEBAR")
            sidebar = signed_in_sidebar(self._plan, part, None, alternative)
            return Destination(self._survey, require_writable(sidebar))
        except Refusal as refusal:
            return refusal

    def edits(
        self, copy: LibraryCopy, local_id: str, directory: str | None, profile: Profile
    ) -> list[Edit]:
        """The edits that create or update an imported session's rows. May raise HoldBack."""
        if copy.record.row is None or not self._survey.sidebars or directory is None:
            return []
        fields, theirs = _their_row(copy, local_id, directory)
        session = self._survey.session_by_id.get(local_id.lower())
        ours = {row.path: row for row in self._survey.rows_by_id.get(theirs.id, [])}
        ours |= {row.path: row for row in (session.rows if session else ())}
        if not ours:
            return self._create(fields, theirs, profile)
        apps, survey = self._survey.projects.sharing(profile), self._survey
        near = (
            r
            for r in ours.values()
            if survey.locations.profile_of(survey.sidebar_of(r).data_dir) in apps
        )
        edits = (self._update(copy, row, fields, theirs) for row in near if row.healthy)
        return [edit for edit in edits if edit]

    def _create(self, fields: Fields, theirs: Row, profile: Profile) -> list[Edit]:
        destination = self._destination_for(profile)
        if isinstance(destination, Refusal):
            raise destination.problem.within("it gets no row yet. ").held()
        if destination is None or destination.has(theirs):
            return []
        destination.will_list(theirs.id, theirs.facts.opens)
        path = os.path.join(destination.sidebar.path, f"{fields['sessionId']}.json")
        return [self._plan.create(path, codec.encode(fields), theirs.stat.mtime_ns)]

    def _update(self, copy: LibraryCopy, row: Row, fields: Fields, theirs: Row) -> Edit | None:
        if self._plan.touches(row.path) or row.facts.remote:
            return None
        values: Fields = {}
        if row.facts.opens != theirs.facts.opens:
            if not self._should_follow(row, theirs):
                return None
            values = {
                name: fields.get(name) for name in ("cliSessionId", "lastActivityAt", *LINEAGE)
            }
        theirs = theirs._replace(id=row.id)
        key = f"{copy.machine}/{row.id}"
        agreed = {row.id: self._seen.agreed.get(key, {})}
        self._seen.agreed[key] = merge.agreement([row, theirs], agreed, frozenset())[row.id]
        for _, update in merge.updates(
            row, [theirs], agreed, partial(has_derived_title, self._survey)
        ):
            values |= update
        if not values:
            return None
        document, current = read_to_change(self._survey, row)
        mtime_ns = max(row.stat.mtime_ns, theirs.stat.mtime_ns)
        return self._plan.replace(document, codec.encode(with_values(current, values)), mtime_ns)

    def _should_follow(self, row: Row, theirs: Row) -> bool:
        """Whether our row should go on to the conversation that theirs has gone on to."""
        newer = (theirs.facts.last_activity or 0) > (row.facts.last_activity or 0)
        session = self._survey.session_by_id.get(theirs.facts.opens or "")
        taken = session and any(other.sidebar_path == row.sidebar_path for other in session.rows)
        if not newer or taken or theirs.facts.opens in row.facts.lineage:
            return False
        if row.facts.opens and row.facts.opens not in theirs.facts.lineage:
            repoint = suggest("repoint", short(row.id), short(theirs.facts.opens or ""))
            message = "its row here opens an unrelated conversation, and stays."
            raise HoldBack("conflict", message, "To change that, run " + repoint + ".")
        return True


def _their_row(copy: LibraryCopy, local_id: str, directory: str) -> tuple[Fields, Row]:
    """The record's row, adapted to this machine. It is untrusted, so is filtered again."""
    record, worktree = copy.record, paths.worktree_of(directory)
    fields = for_other_machine(record.row or {}) | NO_GRANTS
    fields |= {
        "cliSessionId": local_id,
        "cwd": directory,
        "originCwd": worktree[0] if worktree else directory,
    }
    if local_id != record.id:
        title = f"{record.title or 'Untitled'} (from {copy.machine})"
        fields = with_values(
            fields, dict.fromkeys(LINEAGE) | {"sessionId": f"local_{local_id}", "title": title}
        )
    name = fields.get("sessionId")
    if not (isinstance(name, str) and name.startswith("local_") and UUID.fullmatch(name[6:])):
        raise HoldBack("damaged", f"its row in {copy.folder} has a bad id, and is passed over")
    identifier = name[6:].lower()
    facts = read_row_facts(codec.encode(fields), identifier)
    if facts.damage:
        raise HoldBack("damaged", f"its row in {copy.folder} is passed over: {facts.damage}")
    return fields, Row("", identifier, Stat(0, 0, record.row_mtime_ns, 0, 0, 0, 1), facts)
