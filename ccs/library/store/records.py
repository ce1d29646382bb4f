"""The library's format, and the checks that keep a record to its own files."""

import re
from typing import Any

from msgspec import Struct

from ccs.claude.belongings import Belonging, Place, belonging_at
from ccs.claude.desktop.sidebars import UUID
from ccs.stored import Stored
from journal import codec, parse_private_name

FORMAT = 1
RECORD_NAME = "record.json"
MACHINE_NAME = "machine.json"
LARGEST_RECORD = 10 << 20
# In a copy, the folder for a session's files from Claude's config folder: config/KIND/ID/...
CONFIG = "config"
MACHINE_PATTERN = re.compile(r"[^\W_](?:[\w.-]{0,61}[^\W_])?")
# File names that some system would read as a path, a stream, a device or another name.
_UNSAFE_NAME = re.compile(
    r'.*[\x00-\x1f\\:*?"<>|\ud800-\udfff].*|.*[. ]|(con|prn|aux|nul|com\d|lpt\d)(\..*)?|',
    re.IGNORECASE | re.DOTALL,
)


class NewerFormat(ValueError):
    """Raised for a record that a later ccs wrote."""


class MachineFile(Stored):
    """The content of `machine.json`: the id of the machine that has claimed a name."""

    id: str


class File(Struct, frozen=True):
    """One file of a library copy, as its record lists it."""

    path: str  # from the session's folder, with forward slashes
    size: int
    digest: str
    mtime_ns: int  # of the original

    @property
    def names(self) -> list[str]:
        """The components of its path."""
        return self.path.split("/")

    @property
    def owner(self) -> str:
        """The id of the transcript that it is, or belongs to."""
        names = self.names
        return names[2] if names[0] == CONFIG else names[0].partition(".")[0]

    @property
    def belonging(self) -> Belonging | None:
        """Which kind of a session's files it is, or None if ccs knows no such kind."""
        if self.names[0] == CONFIG:
            return belonging_at(Place.PROFILE, self.names[1:], self.owner)
        return belonging_at(Place.BESIDE, self.names, self.owner)

    @property
    def is_transcript(self) -> bool:
        """Whether it is a transcript, and not a side file."""
        return self.path == f"{self.owner}.jsonl"


class Git(Struct, frozen=True):
    """Where a session's directory is in a git repository, for finding it on another machine."""

    remote: str  # host and path, without credentials
    path: str  # of the session's directory in the repository


class Record(Stored):
    """Describes one machine's copy of a session and lists its files. It is written last."""

    id: str
    machine_id: str
    directory: str | None
    home: str
    title: str | None
    entrypoint: str | None
    branch: str | None
    git: Git | None
    row: dict[str, Any] | None
    row_mtime_ns: int
    last_used: int
    live_at: int | None  # when it was last seen open in a CLI; None if it was closed
    messages: int
    files: list[File]

    @property
    def transcript(self) -> File:
        """The file that is the session's own transcript."""
        return next(file for file in self.files if file.path == f"{self.id}.jsonl")


def is_safe(path: str) -> bool:
    """Whether a file can have this path in a session's folder, on every system."""
    names = path.split("/")
    if any(_UNSAFE_NAME.fullmatch(name) or parse_private_name(name) for name in names):
        return False
    file = File(path, 0, "", 0)
    if names[0] == CONFIG and len(names) < 4:
        return False
    return bool(UUID.fullmatch(file.owner) and file.belonging and file.belonging.shared)


def parse_record(data: bytes, folder_name: str) -> Record:
    """Decode and check an untrusted record. Raises ValueError, with the cause."""
    if (found := codec.decode(data, Stored).format) != FORMAT:
        raise NewerFormat(f"it has format {found}, which needs a newer ccs")
    record = codec.decode(data, Record)
    if record.id != folder_name or not UUID.fullmatch(record.id):
        raise ValueError("its id is not valid, or not its folder's")
    if not all(is_safe(file.path) for file in record.files):
        raise ValueError("it names a file outside the session's own place")
    transcripts = {file.owner for file in record.files if file.is_transcript}
    if record.id not in transcripts or any(file.owner not in transcripts for file in record.files):
        raise ValueError("it names files of a transcript that it does not have")
    paths = {file.path.casefold() for file in record.files}
    folders = {"/".join(p.split("/")[:n]) for p in paths for n in range(1, p.count("/") + 1)}
    if len(paths) < len(record.files) or paths & folders:
        raise ValueError("it names a file twice")
    times = [
        record.last_used,
        record.row_mtime_ns // 10**6,
        *(f.mtime_ns // 10**6 for f in record.files),
    ]
    if not all(0 <= time < 4e12 for time in times) or "\0" in f"{record.directory}{record.home}":
        raise ValueError("it holds a time or a directory that cannot be")
    return record
