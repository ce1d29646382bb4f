"""The mtimes of restored files: in their old order, and young enough to outlast the week."""

import os
from collections.abc import Iterable

from ccs.claude.retention import WARNING_DAYS
from ccs.claude.survey import Survey
from ccs.claude.transcript.stamps import relocation_stamp
from ccs.core.plan import IDLE, Plan
from ccs.library.store.interface import LibraryCopy
from ccs.messages import DAY_MS
from journal import Append, Effect

_SECOND_NS = 10**9
_HOUR_NS = 3_600 * _SECOND_NS
_MARK_STAYS = "A session that was marked as its project's latest stays so."


class FreshTimes:
    """Moves old mtimes forward. Their order decides which session Claude Code continues."""

    DAYS_TO_GO = WARNING_DAYS + 1

    def __init__(self, survey: Survey, copies: Iterable[LibraryCopy]) -> None:
        now, retention = survey.now * 10**6, survey.retention
        days = min(limit.days for limit in (retention.terminal, retention.desktop) if limit)
        self._oldest = min(now - _HOUR_NS, now - int((days - self.DAYS_TO_GO) * DAY_MS) * 10**6)
        times = sorted(
            {f.mtime_ns for copy in copies for f in copy.record.files if f.is_transcript}
        )
        step, last = min(_SECOND_NS, _HOUR_NS // (len(times) + 1)), self._oldest
        self._survey, self._moved = survey, {}
        for each in times:
            self._moved[each] = last = last + step if each <= last else each
        self._front: dict[str, tuple[int, LibraryCopy]] = {}  # by folder, the latest to come back

    def of(self, mtime_ns: int) -> int:
        """The mtime to give a file that had this one."""
        return self._moved.get(mtime_ns) or max(mtime_ns, self._oldest)

    def note(self, copy: LibraryCopy, local_id: str, effects: Iterable[Effect]) -> None:
        """Note the effects that bring a copy back as the session `local_id`."""
        for effect in effects:
            folder, name = os.path.split(effect.path)
            if isinstance(effect, Append) and effect.mtime_ns and name == f"{local_id}.jsonl":
                known = self._front.get(folder)
                if known is None or effect.mtime_ns > known[0]:
                    self._front[folder] = effect.mtime_ns, copy

    def keep_latest_in_front(self, plan: Plan) -> None:
        """Plan to move a project's latest session forward too, if an older one would pass it."""
        survey = self._survey
        for folder, (mtime_ns, copy) in self._front.items():
            here = survey.projects.transcripts_in(folder)
            latest = max(here, key=lambda each: each.stat.mtime_ns, default=None)
            if not (latest and latest.facts.directory) or plan.touches(latest.path):
                continue
            key, was_moved = latest.id.lower(), mtime_ns > copy.record.transcript.mtime_ns
            is_passed = was_moved and latest.stat.mtime_ns <= mtime_ns
            is_later = latest.last_activity > copy.record.last_used
            if is_passed and is_later and key not in survey.live.by_id:
                stamp = relocation_stamp(latest.id, latest.facts.directory)
                mark = plan.append(latest.path, latest.stat.size, stamp, mtime_ns + _SECOND_NS)
                label, detail = survey.session_by_id[key].label, "stays its project's latest"
                plan.add(label, [mark], section="Already here", detail=detail, stays=_MARK_STAYS)
                plan.guards.add(IDLE + key)
