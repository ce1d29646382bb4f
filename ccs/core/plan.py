"""A plan: the effects that a command would have, and what it leaves alone."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from msgspec import structs

from ccs.claude import Document
from ccs.stored import Settings, SettingsChange
from journal import Append, Content, Edit, Effect, Group, Log, digest_of

# The conditions that are checked before an operation starts, commits or is recovered.
APP_CLOSED = "app-closed"
IDLE = "idle:"  # followed by a transcript's id: no CLI has that session open
NO_CLI = "no-cli"
SIGNED_IN = "signed-in:"  # followed by the accounts that Claude's files named; not for recovery


class Hold(NamedTuple):
    """Something that needs a person."""

    subject: str
    why: str


class Plan:
    """Made by a planner, shown by a view, and carried out by `ccs.api.apply`."""

    def __init__(self, op_type: str, summary: str = "") -> None:
        self.op_type = op_type
        self.summary = summary
        self.groups: list[Group] = []
        self.contents: dict[str, Content] = {}
        self.guards = {APP_CLOSED}
        self.held: list[Hold] = []
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.warnings: list[str] = []  # notes that no output may leave out
        self.context: list[str] = []  # lines under the summary
        self.undoes: str | None = None
        self.settings = SettingsChange()
        self.libraries: tuple[str, ...] = ()  # those that it may touch
        self.identity: tuple[str | None, str] | None = None  # this machine's name and id there
        self.confirm: Callable[[], None] = lambda: None  # called under the lock; may refuse
        # Called just before the operation starts, with the notes that it may add to.
        self.before: Callable[[list[str]], None] = lambda notes: None
        # Called with the completed log, or with None if there was nothing to change.
        self.after: Callable[[Log | None], None] = lambda log: None
        self._group_at: dict[str, int] = {}

    def add(
        self,
        label: str,
        effects: Sequence[Effect],
        make: Sequence[str] = (),
        vacate: Sequence[str] = (),
        tied_to: str | None = None,
        **about: Any,
    ) -> None:
        """A group `tied_to` the path of an earlier one joins it: both happen, or neither."""
        index = self._group_at.get(tied_to or "", len(self.groups))
        if index == len(self.groups):
            self.groups.append(Group(label, tuple(effects), tuple(make), tuple(vacate), about))
        else:
            first = self.groups[index]
            detail = f"{first.about.get('detail')}; with it {label}: {about.get('detail')}"
            self.groups[index] = structs.replace(
                first, effects=(*first.effects, *effects), about=first.about | {"detail": detail}
            )
        self._group_at |= {effect.path: index for effect in effects}

    def drop_changes(self) -> None:
        self.groups, self._group_at = [], {}

    def using(self, settings: Settings, *libraries: str) -> "Plan":
        """Lets it touch these libraries, which are remembered if it does."""
        self.libraries = libraries
        self.identity = (settings.machine, settings.machine_id) if settings.machine_id else None
        if self.groups:
            self.settings.libraries = [each for each in libraries if each not in settings.libraries]
        return self

    def touches(self, path: str) -> bool:
        return path in self._group_at

    def hold(self, subject: str, why: str) -> None:
        self.held.append(Hold(subject, why))

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        self.warnings.append(text)

    def create(self, path: str, data: bytes, mtime_ns: int | None = None) -> Edit:
        return Edit(path, None, self._keep(data), mtime_ns=mtime_ns)

    def replace(self, current: Document, data: bytes, mtime_ns: int | None = None) -> Edit:
        return self._edit(current, self._keep(data), mtime_ns)

    def remove(self, current: Document) -> Edit:
        return self._edit(current, None, None)

    def append(self, path: str, offset: int, lines: Content, mtime_ns: int | None) -> Append:
        return Append(path, offset, self._keep(lines), mtime_ns)

    def _edit(self, current: Document, after: str | None, mtime_ns: int | None) -> Edit:
        stat = current.stat
        return Edit(current.path, current.digest, after, stat.permissions, mtime_ns, stat.mtime_ns)

    def _keep(self, content: Content) -> str:
        digest = digest_of([content] if isinstance(content, bytes) else content())
        self.contents[digest] = content
        return digest
