import os
from collections.abc import Iterator

from msgspec import Struct

from ccs.claude.transcript.facts import epoch_ms
from ccs.claude.transcript.lines import blocks, decode_line, lines_with
from journal import Disk

_STATES = ("active", "blocked", "done")


class _Detail(Struct):
    observed_at: str | None = None
    subject_instance_id: str | None = None
    new_state: str | None = None
    state: str | None = None


class _Event(Struct):
    event_type: str
    time: _Detail | None = None
    payload: _Detail | None = None
    ts: str | None = None
    session_id: str | None = None
    data: _Detail | None = None

    def meaning(self) -> tuple[str | None, str | None, str | None]:
        """The session, its new state and the time, in either of the ledger's formats."""
        if self.event_type == "coord.lifecycle_changed" and self.payload and self.time:
            session = (self.payload.subject_instance_id or "").removeprefix("inst_")
            return session, self.payload.new_state, self.time.observed_at
        if self.event_type == "state.task_state" and self.data:
            return self.session_id, self.data.state, self.ts
        return None, None, None


class Ledgers:
    """Reads the task ledgers of the tool Harnery, which say whether a session's work is done."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._by_directory: dict[str, dict[str, str]] = {}

    def states(self, directory: str) -> dict[str, str]:
        """Task states by transcript id, from the nearest ledger upwards. May raise OSError."""
        if directory not in self._by_directory:
            root, parent = os.path.join(directory, ".harnery"), os.path.dirname(directory)
            if not os.path.isabs(directory) or "\0" in directory:
                return {}
            files = list(self._files(root))
            above = not files and parent != directory
            self._by_directory[directory] = self.states(parent) if above else self._read(files)
        return self._by_directory[directory]

    def _files(self, root: str) -> Iterator[str]:
        """Yield a ledger's files oldest first, so that of simultaneous events the last wins."""
        current = os.path.join(root, "ledgers", "v3")
        for folder, prefix in (
            (root, "events"),
            (os.path.join(current, "segments"), ""),
            (current, "active."),
        ):
            for name in self._disk.names(folder):
                if name.startswith(prefix) and name.endswith(".ndjson"):
                    yield os.path.join(folder, name)

    def _read(self, files: list[str]) -> dict[str, str]:
        latest: dict[str, tuple[int, str]] = {}
        for event in (event for path in files for event in self._events(path)):
            session, state, time = event.meaning()
            session, state, at = (session or "").lower(), (state or "").lower(), epoch_ms(time)
            if state in _STATES and at is not None and at >= latest.get(session, (at, ""))[0]:
                latest[session] = at, state
        return {session: state for session, (_, state) in latest.items()}

    def _events(self, path: str) -> Iterator[_Event]:
        with self._disk.open(path) as file:
            for block in blocks(file):
                yield from filter(
                    None, (decode_line(raw, _Event) for raw in lines_with(block, b'_state"'))
                )
