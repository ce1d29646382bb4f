"""Plans the lines that make a resume take a whole thread. No plan relies on the index."""

from collections.abc import Iterator

from msgspec import structs

from ccs.claude.conversation.entries import Entry
from ccs.claude.conversation.mend import lines_of, mend_for
from ccs.claude.conversation.resume import Resume
from ccs.claude.conversation.stretches import stretches
from ccs.claude.conversation.tree import Tree
from ccs.claude.survey import Survey
from ccs.claude.transcript.facts import Transcript
from ccs.claude.transcript.stamps import displaced_stamps
from ccs.core.guards import hold_if_open
from ccs.core.plan import IDLE, Plan
from ccs.messages import HoldBack, cannot_read
from ccs.messages.damage import NO_MEND
from journal import Append

MEND_STAYS = "A mend stays: a transcript only ever grows."


class Mender:
    """A fresh reading of a transcript, as it will be with `part` of `source` appended."""

    def __init__(
        self, survey: Survey, transcript: Transcript, source: str = "", part: range = range(0)
    ) -> None:
        self._survey, self._transcript, self._source = survey, transcript, source
        self._size = size = transcript.stat.size
        self._shift = size + 1 - part.start
        entries = [*self._entries(transcript.path, range(size), 0)]
        entries += self._entries(source, part, self._shift) if part else ()
        self.tree = Tree(entries, size + len(part))

    def _entries(self, path: str, part: range, shift: int) -> Iterator[Entry]:
        with self._survey.disk.open(path) as file:
            for stretch in stretches(file, part, shift):
                yield from stretch.entries

    def _line_at(self, offset: int) -> bytes:
        is_ours = offset < self._size
        with self._survey.disk.open(self._transcript.path if is_ours else self._source) as file:
            file.seek(offset if is_ours else offset - self._shift)
            return file.readline()

    def lines(self, wanted: Resume) -> bytes:
        """What to append so that a resume sends the turns of `wanted`. Empty if nothing would."""
        mend = mend_for(self.tree, wanted)
        return lines_of(mend, self._transcript.id, self._line_at) if mend else b""

    def effect(self, plan: Plan, wanted: Resume) -> Append:
        """The effect that appends those lines and keeps the mtime. Raises HoldBack."""
        survey, path, size = self._survey, self._transcript.path, self._size
        identifier = self._transcript.id.lower()
        hold_if_open(survey, identifier)
        try:
            lines = self.lines(wanted)
        except ValueError as error:
            raise HoldBack("stale", cannot_read(path, error), "Run the command again.") from None
        if not lines:
            raise HoldBack("damaged", NO_MEND)
        lines += displaced_stamps(survey.disk, path, size, len(lines) + 1)
        plan.guards.add(IDLE + identifier)
        append = plan.append(path, size, lines, self._transcript.stat.mtime_ns)
        return structs.replace(append, follows=survey.digest(path, size))
