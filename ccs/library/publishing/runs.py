"""Tells this computer's packs from those of a clone, which has the same name and id."""

import os
from collections.abc import Iterable

from ccs.library.library import Library
from ccs.library.store.interface import LibraryCopy
from ccs.messages import DAY_MS, Problem, suggest
from ccs.stored import Settings
from journal import Disk, PackRecord, own_files

_HEADING = b'{"format":1}\n'
_ACTIVE_FOR_MS = 30 * DAY_MS


def clone_warning(library: Library) -> Problem:
    """The problem that another computer publishes under this machine's name and id."""
    return Problem(
        "conflict",
        f"This machine's id is shared: another computer also publishes as {library.machine}, "
        "probably from a copy of this home. The turns of both are kept.",
        "For the two to exchange sessions, run " + suggest("library name", "NAME") + " on one.",
    )


class Runs:
    """The random words of every run that has published from here, one a line in `runs`."""

    def __init__(self, disk: Disk, own_folder: str, settings: Settings) -> None:
        self._disk, self._path = disk, os.path.join(own_folder, "runs")
        self._machine_id = settings.machine_id
        self._known = disk.read(self._path) if disk.stat(self._path) else b""
        self.current = os.urandom(4).hex()

    def begin(self) -> None:
        """Note the current run, before any pack names it. The caller must hold the lock."""
        line = self.current.encode() + b"\n"
        if self._disk.stat(self._path):
            self._disk.append(self._path, [line])
            self._disk.sync([self._path])
        else:
            own_files.save(self._disk, self._path, _HEADING + line)

    def by_a_clone(self, copy: LibraryCopy) -> bool:
        """Whether another computer with this machine's id wrote a copy's last pack."""
        return self._is_foreign(copy.record.machine_id, copy.record.run)

    def clone_is_active(self, copies: Iterable[LibraryCopy], now: int) -> bool:
        """Whether a clone has lately written any of these copies."""
        recent = (copy for copy in copies if now - copy.record.published_at < _ACTIVE_FOR_MS)
        return any(map(self.by_a_clone, recent))

    def is_ours(self, pack: PackRecord) -> bool:
        """Whether no clone wrote this pack."""
        return not self._is_foreign(pack.about.get("machine_id"), str(pack.about.get("run", "")))

    def _is_foreign(self, machine_id: object, run: str) -> bool:
        return machine_id == self._machine_id and run.encode(errors="replace") not in self._known
