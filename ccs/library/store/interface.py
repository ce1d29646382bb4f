"""What the library's readers may ask of it, whatever format its copies are kept in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from ccs.library.store.records import File, Record
from ccs.messages import Problem, quoted, short
from journal import Stat

if TYPE_CHECKING:
    from journal import PackRecord, Piece

LATER = "It is tried again next time."


class LibraryCopy(NamedTuple):
    """One machine's copy of one version of a session, or of one of the extras."""

    machine: str
    folder: str  # where a person finds it
    record: Record
    size: int  # what that folder takes up
    # These four are set only in format 2.
    version: int = 0
    packs: tuple[str, ...] = ()  # those that lead to it, oldest first
    state: str | None = None
    pieces: Mapping[str, "Piece"] = {}  # the last of each file
    earlier: bool = False  # its machine has since begun another version
    flawed: bool = False  # a pack beside it is missing or unreadable

    @property
    def label(self) -> str:
        """How messages name it: the start of its id and its title, or which extra it is."""
        return self.record.extra_label or f"{short(self.record.id)} {quoted(self.record.title)}"


class LibraryStore(ABC):
    """Reads copies by their records, so that no reader knows how the folder is laid out."""

    def __init__(self) -> None:
        self.problems: dict[str, Problem] = {}  # what was passed over, by path
        self.earlier_problems: dict[str, Problem] = {}  # the same, where a later version is sound
        self.conflict_copies: list[str] = []  # files that a sync client made of a clash
        self.plain_writers: set[str] = set()  # machines with plain copies in an encrypted library

    @abstractmethod
    def copies(self, wanted: Callable[[str], bool]) -> Iterator[LibraryCopy]:
        """Every readable copy whose session id, in lower case, is `wanted`."""

    @abstractmethod
    def copies_by_others(self, machine: str, name: str) -> list[LibraryCopy]:
        """The copies under one id by every machine but this."""

    @abstractmethod
    def extras(self) -> Iterator[LibraryCopy]:
        """Every readable copy of a project's memory, of CLAUDE.md and of the prompt history."""

    @abstractmethod
    def copies_of(
        self, machine: str, name: str, among: "Callable[[PackRecord], bool] | None" = None
    ) -> list[LibraryCopy]:
        """One machine's copies under one id, newest first. `among` chooses the packs to go by."""

    @abstractmethod
    def flawed_versions(self, machine: str, name: str) -> list[str]:
        """The names of the versions that `copies_of` found flawed, and not yet replaced."""

    @abstractmethod
    def key_files(self) -> list[str]:
        """The paths of the wrapped keys. Raises OSError if the library cannot be listed."""

    @abstractmethod
    def every_content(self, copy: LibraryCopy) -> list[File]:
        """The copy's files, and each content that they had before they were replaced whole."""

    @abstractmethod
    def stat(self, copy: LibraryCopy, file: File) -> Stat | None:
        """Describe one of its files, unread. None unless that is there as a plain file."""

    @abstractmethod
    def fetch(self, copy: LibraryCopy, file: File) -> str:
        """The path of a file, verified to have the recorded bytes. Otherwise raises HoldBack."""

    @abstractmethod
    def check(self, copy: LibraryCopy) -> None:
        """Read all of a copy. Raises HoldBack if any of it is damaged or missing."""

    @abstractmethod
    def what_is_left(self, copy: LibraryCopy) -> LibraryCopy | None:
        """The nearest thing to a copy that `fetch` has refused, if any of it can be trusted."""

    @abstractmethod
    def path_of(self, copy: LibraryCopy, file: File) -> str:
        """The path at which the workspace's disk reads a file. It may lead into packs."""
