"""What a person can get at through `ccs.api`. Answers are cached by the bytes that decide them."""

import re
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

from ccs import api
from ccs.demo.made_up import MadeUpHome
from journal.disk import own_files
from tests.crash import packs, promises, world
from tests.crash.content import View, assert_nothing_lost, lines_of
from tests.crash.threads import is_message
from tests.crash.world import PROJECTS, is_private, session_at, workspace
from tests.support.simulated_disk import SimulatedDisk

_IN_A_LIBRARY = re.compile(
    rf"({world.LIBRARY}|{world.NEW_LIBRARY}|{world.SEALED_LIBRARY})"
    rf"/(\w+)/({world.SESSION_ID})/(.+)"
)


class Reach(NamedTuple):
    sessions: frozenset
    lines: frozenset
    restorable: frozenset  # the lines that a library would give to a machine with none


@cache
def _empty_machine(library):
    disk = SimulatedDisk()
    MadeUpHome(disk, world.HOME)
    for directory in world.DIRECTORIES:
        own_files.make_folders(disk, directory)
    api.use_library(workspace(disk), library)
    api.name_machine(workspace(disk), "here")
    if library == world.SEALED_LIBRARY:
        world.give_key(disk, library)
    return disk


def _brought(disk, planner, *arguments):
    """The lines that a command brings to this machine, which stays as it is."""
    disk = disk.after_kill()
    with suppress(api.Refusal):
        api.apply(workspace(disk), planner(workspace(disk), *arguments))
    return frozenset().union(*map(lines_of, disk.files(PROJECTS).values()))


@lru_cache(1 << 10)
def _restored(library, machine, session_id, files):
    """The lines that can be restored from a machine's copy, where no other stands before it."""
    disk = _empty_machine(library).after_kill()
    for name, data in files:
        own_files.save(disk, f"{library}/{machine}/{session_id}/{name}", data)
    lines = _brought(disk, api.plan_restore, session_id)
    versions = {name.partition("/")[0] if packs.is_pack(name) else "" for name, _ in files}
    for number in range(1, len(versions) + 1) if len(versions) > 1 else ():
        options = api.RestoreOptions(session_id, version=number)
        lines |= _brought(disk, api.plan_restore_backup, options)
    return lines


@lru_cache(1 << 8)
def _restored_from_file(path, data):
    disk = _empty_machine(world.LIBRARY).after_kill()
    own_files.save(disk, path, data)
    if b".tar.zst.age" in data:
        world.give_key(disk, path)
    return _brought(disk, api.plan_restore_backup, api.RestoreOptions(source=path))


def _is_read(path):
    """A file that was named in a report can be restored from, whatever its name."""
    has_content = ".jsonl" in path or path.endswith("/record.json") or packs.is_pack(path)
    return path.startswith(world.DRIVE) or (has_content and not is_private(path))


class Prober:
    """Lasts for one operation, whose histories end in few distinct states."""

    def __init__(self, disk, start):
        self._start = start
        self._reach = {}
        self._repaired = {}
        self._at_start = self.reach(disk, start)
        self._hidden_at_start = start.lines - self._at_start.lines
        self._private_at_start = {p: d for p, d in start.transcripts.items() if is_private(p)}

    def reach(self, disk, view):
        files = ((p, node.data) for p, node in view.tree.items() if node.data and _is_read(p))
        key = world.library_in_use(disk), frozenset(files)
        if key not in self._reach:
            self._reach[key] = self._probe(disk.after_kill(), *key)
        return self._reach[key]

    def _probe(self, disk, library_in_use, files):
        listing = api.list_sessions(workspace(disk)).sessions
        sessions = {each.session_id for each in listing if each.path or each.machine}
        lines, restorable, copies = set(), set(), {}
        for path, data in files:
            if place := _IN_A_LIBRARY.fullmatch(path):
                copies.setdefault(place.groups()[:3], set()).add((place[4], data))
            elif path.startswith(world.DRIVE):
                lines |= _restored_from_file(path, data)
            elif "/subagents/" in path or session_at(path) in sessions:
                lines |= lines_of(data)
        for (library, machine, session_id), copy in copies.items():
            if session_id == world.EXTRAS:
                continue
            restored = _restored(library, machine, session_id, frozenset(copy))
            # After `library move` both libraries stay, and `library use` opens either.
            if restored and (session_id in sessions or library != library_in_use):
                sessions.add(session_id)
                restorable |= restored
        return Reach(frozenset(sessions), frozenset(lines | restorable), frozenset(restorable))

    def assert_still_restorable(self, disk, view, before=None):
        """What the libraries gave at the start, and `before` too, they still give."""
        owed = self._at_start.restorable & (before or self._at_start).restorable
        lost = list(filter(is_message, owed - self.reach(disk, view).restorable))
        assert not lost, f"no longer restorable: {min(lost)}"

    def assert_no_less(self, before, after, rolled_back):
        sessions, lines = before.sessions - after.sessions, before.lines - after.lines
        if rolled_back:  # it may hide again what only this operation had brought to light
            sessions, lines = sessions & self._at_start.sessions, lines - self._hidden_at_start
            # Or what a repair was bringing to light, even if an actor has since taken its twin.
            for path, data in self._private_at_start.items():
                sessions, lines = {s for s in sessions if s not in path}, lines - lines_of(data)
        assert not sessions, f"out of reach: session {min(sessions)}"
        turns = list(filter(is_message, lines))
        assert not turns, f"out of reach: {min(turns)}"

    def assert_kept_is_reachable(self, disk, view, owed, kept):
        """What no command shows is reported, and one repair shows it and buries no turn."""
        hidden = (owed.lines & view.lines) - self.reach(disk, view).lines
        turns = set(filter(is_message, hidden))
        for line in turns:
            holders = view.holders_of(line)
            assert any(
                promises.is_reported(path, kept) or self._was_hidden(path, line) for path in holders
            ), f"kept unreported: {holders}"
        # A single file is in no library, so what it has of its last, torn entry is only kept.
        turns = {t for t in turns if not min(view.holders_of(t)).startswith(world.DRIVE)}
        ids = list(filter(None, map(session_at, view.transcripts)))
        if turns or len(set(ids)) < len(ids):
            repaired, reach = self._after_repair(disk, view)
            assert_nothing_lost(repaired, owed._replace(documents=frozenset()), self._start)
            still = turns - reach.lines
            assert not still, f"hidden after repair: {view.holders_of(min(still))}"
            promises.assert_last_turns_resume(repaired, "turn buried by repair")

    def _was_hidden(self, path, line):
        """An earlier operation or a mishap left it there, so this one has nothing to report."""
        was_there = line in lines_of(self._start.transcripts.get(path, b""))
        place = _IN_A_LIBRARY.fullmatch(path)
        whole_file = place and ".tar.zst" not in path
        record = whole_file and "/".join([*place.groups()[:3], "record.json"])
        unrecorded = record and record not in self._start.tree
        return was_there and (is_private(path) or unrecorded or line in self._hidden_at_start)

    def _after_repair(self, disk, view):
        key = frozenset(view.transcripts.items()), frozenset(view.documents.items())
        if key not in self._repaired:
            twin = disk.after_kill()
            try:
                api.apply(workspace(twin), api.plan_repair(workspace(twin)))
            except api.Refusal as refusal:
                raise AssertionError(f"repair refused: {refusal}") from None
            repaired = View(twin)
            self._repaired[key] = repaired, self.reach(twin, repaired)
        return self._repaired[key]
