"""The mtimes of restored files: in their old order, and young enough to outlast the week."""

from collections.abc import Iterable

from ccs.claude.retention import WARNING_DAYS
from ccs.claude.survey import Survey
from ccs.library.store.interface import LibraryCopy
from ccs.messages import DAY_MS

_HOUR_NS = 3_600 * 10**9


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
        step, last = min(10**9, _HOUR_NS // (len(times) + 1)), self._oldest
        self._moved = {}
        for each in times:
            self._moved[each] = last = last + step if each <= last else each

    def of(self, mtime_ns: int) -> int:
        """The mtime to give a file that had this one."""
        return self._moved.get(mtime_ns) or max(mtime_ns, self._oldest)
