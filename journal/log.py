"""One operation's log: numbered JSON lines, each with a checksum that covers all before it."""

import hashlib
import os
import time
from collections.abc import Mapping

from msgspec import Struct

from journal import codec
from journal.disk.interface import Disk
from journal.protocol import ABORTING, COMPLETED, ROLLED_BACK, Protocol
from journal.records import FORMAT, READABLE_FORMATS, Entry, Group, Kept, LeftOut, Planned, Reached
from journal.replay import Replayed

LOG_NAME = "log.jsonl"
UNBORN_NAME = "log.new"
_SUM = slice(len('{"sum":"'), len('{"sum":"') + 16)
_BODY = slice(_SUM.stop + len('","entry":'), -len("}\n"))


class Damaged(Exception):
    """The log cannot be trusted, so it must not be acted on."""


class _Versioned(Struct):
    format: int = FORMAT


class _Opening(Struct):
    record: _Versioned


def _frame(previous_line: bytes, body: bytes) -> bytes:
    checksum = hashlib.sha256(previous_line[_SUM] + body).hexdigest()[:16]
    return b'{"sum":"%b","entry":%b}\n' % (checksum.encode(), body)


def _parse(lines: list[bytes]) -> list[Entry]:
    entries = []
    for seq, line in enumerate(lines):
        try:
            if line != _frame(lines[seq - 1] if seq else b"", line[_BODY]):
                raise ValueError("its checksum does not match")
            found = FORMAT if seq else codec.decode(line[_BODY], _Opening).record.format
            if found not in READABLE_FORMATS:
                raise ValueError(f"it has format {found}, which needs a newer ccs")
            entry = codec.decode(line[_BODY], Entry)
            if entry.seq != seq or isinstance(entry.record, Planned) != (seq == 0):
                raise ValueError("it is out of order")
            if not 0 <= entry.at < 1e13:
                raise ValueError("it holds a time that cannot be")
        except ValueError as error:
            raise Damaged(f"line {seq + 1}: {error}") from None
        entries.append(entry)
    return entries


class Log:
    """One operation's log. It can only be opened or extended as its state machine allows."""

    def __init__(
        self, disk: Disk, folder: str, lines: list[bytes], protocols: Mapping[str, Protocol]
    ) -> None:
        if not lines:
            raise Damaged("it holds no complete record")
        self._disk, self._lines, self.folder = disk, lines, folder
        self.path = os.path.join(folder, LOG_NAME)
        self.entries = _parse(lines)
        assert isinstance(self.entries[0].record, Planned)
        self.planned = self.entries[0].record
        self.op_id = self.planned.op_id
        self.intent = self.planned.intent
        if self.op_id != os.path.basename(folder):
            raise Damaged(f"it belongs to operation {self.op_id}")
        if not all(0 <= held.group < len(self.intent.groups) for held in self.held):
            raise Damaged("it holds back a group that its plan does not have")
        kind, version = self.intent.op_type, self.planned.version
        if kind not in protocols or version not in protocols[kind].versions:
            raise Damaged(f"a '{kind}' operation of version {version} needs a newer ccs")
        self.protocol = protocols[kind].versions[version]
        self.replayed = self._replay(self.reached)

    @classmethod
    def open(cls, disk: Disk, folder: str, protocols: Mapping[str, Protocol]) -> "Log":
        """Read the log in `folder`, ignoring a torn last line. Raises Damaged if it is unsound."""
        *whole, _torn_tail = disk.read(os.path.join(folder, LOG_NAME)).split(b"\n")
        return cls(disk, folder, [line + b"\n" for line in whole], protocols)

    @classmethod
    def begin(
        cls, disk: Disk, folder: str, planned: Planned, at: int, protocols: Mapping[str, Protocol]
    ) -> "Log":
        """Write a new log, durably. It is named only once whole, so a cut plan is always damage."""
        line = _frame(b"", codec.encode(Entry(0, at, planned)))
        log = cls(disk, folder, [line], protocols)
        unborn = os.path.join(folder, UNBORN_NAME)
        disk.create(unborn, [line], 0o600)
        disk.sync([unborn])
        disk.rename(unborn, log.path)
        disk.sync([folder, os.path.dirname(folder)])
        return log

    def append(self, record: Reached) -> None:
        """Add a record, durably. Raises Damaged if the state machine does not allow its phase."""
        replayed = self._replay([*self.reached, record])
        entry = Entry(len(self.entries), time.time_ns() // 1_000_000, record)
        line = _frame(self._lines[-1], codec.encode(entry))
        self._disk.write_end(self.path, sum(map(len, self._lines)), line)
        self._disk.sync([self.path])
        self._lines.append(line)
        self.entries.append(entry)
        self.replayed = replayed

    def make_durable(self) -> None:
        """Cut off a torn last line, and sync the records that were read."""
        if self.reached:  # write the last one again: a sync after a failed one proves nothing
            self._disk.write_end(self.path, sum(map(len, self._lines[:-1])), self._lines[-1])
        self._disk.sync([self.path, self.folder, os.path.dirname(self.folder)])

    def _replay(self, records: list[Reached]) -> Replayed:
        replayed = self.protocol.replay(records)
        if replayed is None:
            phases = ", ".join(record.phase for record in records)
            raise Damaged(f"a {self.protocol.name} cannot go through: {phases}")
        return replayed

    @property
    def reached(self) -> list[Reached]:
        """The records of the phases after the plan, in order."""
        return [entry.record for entry in self.entries if isinstance(entry.record, Reached)]

    @property
    def state(self) -> str:
        """The name of the last phase that was logged."""
        return self.entries[-1].phase

    @property
    def finished(self) -> bool:
        """Whether the operation was completed or rolled back, and so needs no recovery."""
        return self.state in (COMPLETED, ROLLED_BACK)

    @property
    def finished_staging(self) -> bool:
        """Whether staging was completed. Until then, nothing of the operation has a public name."""
        return len(self.entries) > 1 and self.entries[1].phase != ABORTING

    @property
    def taken(self) -> list[str]:
        """The targets at which a rollback found another program's file."""
        return [path for record in self.reached for path in record.taken]

    @property
    def started_at(self) -> int:
        """When the operation began, in epoch milliseconds."""
        return self.entries[0].at

    @property
    def held(self) -> list[LeftOut]:
        """The groups that met a conflict and were left out, while the others went on."""
        return [held for record in self.reached for held in record.held]

    @property
    def kept(self) -> list[Kept]:
        """The files that the operation had to leave alone, with the reasons."""
        return list(dict.fromkeys(kept for record in self.reached for kept in record.kept))

    @property
    def reason(self) -> str:
        """Why the operation was rolled back, or an empty string."""
        return "".join(record.reason for record in self.reached)

    @property
    def active_groups(self) -> dict[int, Group]:
        """The groups that were not held, by their position in the plan."""
        left_out = {held.group for held in self.held}
        return {i: group for i, group in enumerate(self.intent.groups) if i not in left_out}

    def copy_path(self, digest: str) -> str:
        """Where the journal keeps a version of a file that this operation edits."""
        return os.path.join(self.folder, digest + ".copy")
