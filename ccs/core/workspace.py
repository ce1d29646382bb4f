import os
from collections import UserDict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import msgspec

from ccs.claude import paths
from ccs.claude.locations import System, expand_home, locate, this_system
from ccs.claude.profile import Origin
from ccs.claude.running.processes import Process, read_processes
from ccs.claude.survey import Focus, Survey
from ccs.claude.transcript.folder_names import real_directory
from ccs.messages import COMMAND_LINE, Refusal, refuse
from ccs.stored import Keys, Profiles, Settings, SettingsChange, StoredFiles
from journal import Disk, PackedDisk, real_disk

if TYPE_CHECKING:
    from journal import Journal, Log, Protocol

DEMO_MARK = ".ccs-demo"


class _Protocols(UserDict[str, "Protocol"]):
    """The declared operations, imported only when a log is opened, since that is slow."""

    def __init__(self) -> None:
        pass

    @property
    def data(self) -> dict[str, "Protocol"]:  # type: ignore[override]
        from protocols import PROTOCOLS

        return PROTOCOLS


class Workspace:
    """One machine's Claude files and ccs's journal. Most API functions take one first."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        data_dirs: Sequence[str] = (),
        *,
        environ: Mapping[str, str] = os.environ,
        disk: Disk | None = None,
        system: System | None = None,
        processes: Callable[[System], Sequence[Process]] = read_processes,
    ) -> None:
        """Locate the files, or raise Refusal.

        `home` stands in for the home folder and makes ccs ignore the environment. `data_dirs` name
        the desktop app's folders in place of a search. The keyword-only parameters are for tests.
        """
        self.disk = PackedDisk(disk or real_disk(), self._secrets_for)
        self.named_home = None if home is None else os.fspath(home)
        self._locate = partial(
            locate, self.disk, system or this_system(), dict(environ), self.named_home, data_dirs
        )
        self.locations = self._locate()
        self.stores = StoredFiles(self.disk, self.locations.own)
        self.wording = COMMAND_LINE  # how outcomes spell the commands that they suggest
        self._read_processes = processes

    @property
    def has_app(self) -> bool:
        """Whether the desktop app has a folder here. If not, front ends leave out its words."""
        return bool(self.locations.data_dirs)

    def locate_again(self) -> None:
        """Find the folders anew, as after a profile was added or removed."""
        self.locations = self._locate()

    def _secrets_for(self, path: str) -> list[str]:
        # A key counts only in its own library: one from a colleague's file could forge packs.
        keys = self.stores.load_or_empty(Keys).keys
        return [key.secret for key in keys if paths.lies_in(self.disk, path, key.library)]

    def processes(self) -> Sequence[Process]:
        """List the processes that are running. Raises ProcessListError if it cannot."""
        return self._read_processes(self.locations.system)

    def survey(self, focus: Focus | None = None) -> Survey:
        """Read the sidebars and transcripts as they are now. Each call looks again."""
        return Survey(self.disk, self.locations, self.processes, focus)

    def survey_for_undo(self) -> Survey:
        """As `survey`, but also of the config folders that only earlier operations used."""
        where = self.locations
        wider = msgspec.structs.replace(where, profiles=(*where.profiles, *where.formerly))
        return Survey(self.disk, wider, self.processes)

    def note_profile_in_use(self) -> None:
        """Remember a config folder that is about to be changed, so that any shell can undo that."""
        profile = self.locations.profile
        with self.stores.changing(Profiles) as known:
            if profile.variable and profile.origin is Origin.USUAL:
                known.used = sorted({*known.used, profile.variable})

    def journal(self) -> "Journal":
        """Open the journal, allowed to change only Claude's files and the known libraries."""
        from journal import Journal  # `list` and `search` need none of the engine

        where = self.locations
        roots = where.claude_folders
        for each in (*where.changeable, *where.formerly):
            roots += [each.folder, each.claude_json, self.disk.resolve(each.settings)]
        # With unreadable settings, only operations on a library are out of reach.
        with suppress(Refusal):
            roots += self.stores.load(Settings).libraries
        return Journal(self.disk, where.own, _Protocols(), roots, self._remember)

    def _remember(self, log: "Log") -> None:
        from journal import Conflict

        change = msgspec.convert(log.intent.settings, SettingsChange)
        if not log.replayed.committed:  # keep only the libraries, where `doctor` seeks leftovers
            change = SettingsChange(libraries=change.libraries)
        elif log.held or log.kept:
            change.library = None
        try:
            with self.stores.changing(Settings) as settings:
                change.apply_to(settings)
        except Refusal as refusal:
            raise Conflict(str(refusal).rstrip(".")) from None

    @property
    def claude_settings(self) -> str:
        """The real path of Claude Code's settings file, which is often a link into dotfiles."""
        return self.disk.resolve(self.locations.profile.settings)

    def directory(self, typed: str | os.PathLike[str]) -> str:
        """The real path of a directory as a person typed it, or as ccs printed it."""
        return real_directory(self.disk, self.locations.system, self._expanded(typed))

    def spellings(
        self, typed: str | os.PathLike[str], recorded: Iterable[str | None] = ()
    ) -> list[str]:
        """The paths under which a directory may be recorded, even if gone, linked or foreign.

        Each comes after the other letter cases and Unicode forms that it has among `recorded`.
        """
        path = self._expanded(typed)
        if paths.is_windows(path) and os.name != "nt":
            return [path]
        parent, name = os.path.split(os.path.abspath(path))
        forms = [os.path.join(self.directory(parent), name), os.path.join(parent, name)]
        places, found = sorted(set(filter(None, recorded))), list[str | None]()
        for form in dict.fromkeys([*forms, self.directory(path)]):
            found += [*(paths.spelling_in(self.disk, each, form) for each in places), form]
        return list(dict.fromkeys(filter(None, found)))

    def _expanded(self, typed: str | os.PathLike[str]) -> str:
        path = os.fspath(typed)
        if not path.strip() or "\0" in path:
            raise refuse("invalid", "The directory's name is blank or invalid.", "Give its path.")
        return expand_home(path, self.locations.home)

    @property
    def is_demo(self) -> bool:
        """Whether this is a demo's made-up home, which the real app cannot be using."""
        where = self.locations
        inside = os.path.join(where.home, "")
        marked = self.named_home is not None and self.disk.stat(inside + DEMO_MARK) is not None
        return marked and all(path.startswith(inside) for path in where.claude_folders)
