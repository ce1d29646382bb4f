"""What the library's readers may ask of it, whatever format its copies are kept in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from ccs.library.store.records import File, Record
from ccs.messages import Problem, quoted, short
from journal import Stat


class LibraryCopy(NamedTuple):
    """One machine's copy of one session."""

    machine: str
    folder: str  # where a person finds it
    record: Record

    @property
    def label(self) -> str:
        """How messages name it: the start of its id, and its title."""
        return f"{short(self.record.id)} {quoted(self.record.title)}"


class LibraryStore(ABC):
    """Reads copies by their records, so that no reader knows how the folder is laid out."""

    def __init__(self) -> None:
        self.problems: dict[str, Problem] = {}  # what `copies` passed over, by path
        self.conflict_copies: list[str] = []  # files that a sync client made of a clash

    @abstractmethod
    def copies(self, wanted: Callable[[str], bool]) -> Iterator[LibraryCopy]:
        """Every readable copy whose session id, in lower case, is `wanted`."""

    @abstractmethod
    def stat(self, copy: LibraryCopy, file: File) -> Stat | None:
        """Describe one of its files, unread. None unless that is there as a plain file."""

    @abstractmethod
    def open(self, copy: LibraryCopy, file: File) -> BinaryIO:
        """Open one of its files, unverified, for showing or searching."""

    @abstractmethod
    def fetch(self, copy: LibraryCopy, file: File) -> str:
        """The path of a file, verified to have the recorded bytes. Otherwise raises HoldBack."""

    @abstractmethod
    def path_of(self, copy: LibraryCopy, file: File) -> str:
        """The path that holds a file, unverified: the journal checks a keeper for itself."""
