"""A plan: the effects that a command would have, and what it leaves alone."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypedDict, Unpack

import msgspec
from msgspec import Struct, structs

from ccs.claude.documents import Document
from ccs.claude.renaming import Rename
from ccs.messages import HoldBack, Problem, Words, cannot_read
from ccs.stored import Settings, SettingsChange
from journal import Append, Content, Edit, Effect, Group, Log, Pack, Part, digest_of

# The conditions that are checked before an operation starts, commits or is recovered.
APP_CLOSED = "app-closed"
IDLE = "idle:"  # followed by a transcript's id: no CLI has that session open
NO_CLI = "no-cli"  # in the profile in use
NO_CLI_IN = "no-cli:"  # followed by a profile's folder
SIGNED_IN = "signed-in:"  # followed by the accounts that Claude's files named; not for recovery


class TranscriptMove(Struct, frozen=True):
    """Where one transcript was filed before and after a move, for undo to take it back."""

    id: str
    from_folder: str
    to_folder: str
    from_directory: str | None
    to_directory: str | None
    size: int  # before the stamps
    stamped_size: int
    changed_worktree: bool = False


class About(TypedDict, total=False):
    """What a planner says of a group, for showing and undoing it."""

    session_id: str | None
    detail: str  # what happens, in words
    section: str  # the heading that it is shown under
    stays: str | None  # why undo will have to leave it
    legs: list[TranscriptMove]
    rename: Rename  # in a project's move or its undo, the folder that the group follows
    titles: tuple[str, str]  # a transcript's, before and after
    of: str  # in an undo, the kind of operation that is reversed


def about_of(group: Group) -> About:
    """A group's `about`, checked and typed. The journal stores it as plain JSON."""
    return msgspec.convert(group.about, About)


class Hold(NamedTuple("Hold", [("subject", str), ("why", str)])):
    """A part of a plan that is left out for a person. `why` is its `problem`, put into words."""

    problem: Problem


class Plan:
    """The changes that a command would make. Made by `plan_*`, for `preview` and `apply`."""

    def __init__(self, op_type: str, summary: str = "") -> None:
        self.op_type, self.summary = op_type, summary
        self.groups: list[Group] = []
        self.contents: dict[str, Content] = {}
        self.guards = {APP_CLOSED}
        self.held: list[Hold] = []
        self.skipped: Counter[str] = Counter()
        self.notes: list[str] = []
        self.warnings: list[str] = []  # notes that no output may leave out
        self.texts: dict[str, Words] = {}  # each note and warning as a value, for other wordings
        self.context: list[str] = []  # lines under the summary
        self.undoes: str | None = None
        self.settings = SettingsChange()
        self.libraries: tuple[str, ...] = ()  # those that it may touch
        self.reaches: tuple[str, ...] = ()  # other places, for this operation alone
        self.identity: tuple[str | None, str] | None = None  # this machine's library name and id
        self.alongside = False  # it only adds packs, so no unfinished operation need stop it
        self.prepare: Callable[[], None] = lambda: None  # called first of all, outside the lock
        self.confirm: Callable[[], None] = lambda: None  # called under the lock; may refuse
        # Called just before the operation starts, with the notes that it may add to.
        self.before: Callable[[list[str]], None] = lambda notes: None
        # Called with the completed log, or with None if there was nothing to change.
        self.after: Callable[[Log | None], None] = lambda log: None
        # Gives the last notes, from the subjects that were held and whether it was applied.
        self.conclude: Callable[[set[str], bool], list[Words]] = lambda held, applied: []
        self._group_at: dict[str, int] = {}

    def add(
        self,
        label: str,
        effects: Sequence[Effect],
        make: Sequence[str] = (),
        vacate: Sequence[str] = (),
        tied_to: str | None = None,
        **about: Unpack[About],
    ) -> None:
        """Add effects that happen all or none, with folders to `make` and to `vacate` if emptied.

        With `tied_to`, the path of an earlier effect, they join that effect's group instead.
        """
        index, stored = (
            self._group_at.get(tied_to or "", len(self.groups)),
            msgspec.to_builtins(about),
        )
        if index == len(self.groups):
            self.groups.append(Group(label, tuple(effects), tuple(make), tuple(vacate), stored))
        else:
            first = self.groups[index]
            detail = f"{first.about.get('detail')}; with it {label}: {about.get('detail')}"
            self.groups[index] = structs.replace(
                first, effects=(*first.effects, *effects), about={**first.about, "detail": detail}
            )
        self._group_at |= {effect.path: index for effect in effects}

    def drop_changes(self) -> None:
        """Discard every effect added so far. Holds, notes and warnings stay."""
        self.groups, self._group_at = [], {}

    def using(self, settings: Settings, *libraries: str) -> "Plan":
        """Let the plan write to these libraries under this machine's name, and return the plan."""
        self.libraries = libraries
        self.identity = (settings.machine, settings.machine_id) if settings.machine_id else None
        if self.groups:
            self.settings.libraries = [each for each in libraries if each not in settings.libraries]
        return self

    def touches(self, path: str) -> bool:
        """Whether an effect of the plan has `path` as its target."""
        return path in self._group_at

    def hold(self, subject: str, why: Problem | str) -> None:
        """Report a part that is left out, and needs a person."""
        self.held.append(hold := Hold(subject, str(why)))
        hold.problem = why if isinstance(why, Problem) else Problem("conflict", why)

    @contextmanager
    def holding(self, subject: str, lead: str = "") -> Iterator[None]:
        """Hold `subject` if the block raises `HoldBack`. `lead` goes before the message."""
        try:
            yield
        except HoldBack as held:
            self.hold(subject, held.problem.within(lead))

    def hold_unreadable(self, reasons: Mapping[str, str], consequence: str = "") -> None:
        """Hold each of these paths, which cannot be read."""
        for path, reason in reasons.items():
            self.hold(path, Problem("unreadable", cannot_read("it", reason) + consequence))

    def note(self, text: Words) -> None:
        """Add a remark, unless the plan has it already."""
        self.texts[str(text)] = text
        if str(text) not in self.notes:
            self.notes.append(str(text))

    def warn(self, text: Words) -> None:
        """Add a remark that every output shows."""
        self.texts[str(text)] = text
        self.warnings.append(str(text))

    def create(self, path: str, data: bytes, mtime_ns: int | None = None) -> Edit:
        """The effect that creates a file. It joins the plan only when passed to `add`."""
        return Edit(path, None, self.keep(data), mtime_ns=mtime_ns)

    def replace(self, current: Document, data: bytes, mtime_ns: int | None = None) -> Edit:
        """The effect that rewrites a file, provided that it still has the bytes of `current`."""
        return self._edit(current, self.keep(data), mtime_ns)

    def write(self, path: str, current: Document | None, data: bytes) -> Edit:
        """The effect that replaces `current`, or creates `path` if there is no file yet."""
        return self.replace(current, data) if current else self.create(path, data)

    def remove(self, current: Document) -> Edit:
        """The effect that removes a file, provided that it still has the bytes of `current`."""
        return self._edit(current, None, None)

    def append(self, path: str, offset: int, lines: Content, mtime_ns: int | None) -> Append:
        """The effect that adds `lines` to a file that was `offset` bytes long when planned."""
        return Append(path, offset, self.keep(lines), mtime_ns)

    def pack(self, path: str, content: Content, parts: Iterable[Part]) -> Pack:
        """The effect that creates a pack or a bundle from the files in `parts`."""
        self.contents[path] = content
        return Pack(path, tuple(parts))

    def keep(self, content: Content) -> str:
        """Hand the journal new bytes for an effect, and return the digest that names them."""
        digest = digest_of([content] if isinstance(content, bytes) else content())
        self.contents[digest] = content
        return digest

    def _edit(self, current: Document, after: str | None, mtime_ns: int | None) -> Edit:
        stat = current.stat
        return Edit(current.path, current.digest, after, stat.permissions, mtime_ns, stat.mtime_ns)
