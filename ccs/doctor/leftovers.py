"""The part of `repair` that settles files which no command can reach where they are."""

import os
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ccs.claude import (
    UUID,
    Sidebar,
    Survey,
    filing_stamps,
    paths,
    read_row_facts,
    read_transcript_facts,
    row_id_of,
)
from ccs.core import IDLE, TURNS_STAY, Plan, Workspace, join_halves, require_idle
from ccs.library.files import local_path
from ccs.library.settings import known_libraries
from ccs.library.store.format1 import Library
from ccs.library.store.records import MACHINE_NAME, RECORD_NAME, File, is_safe
from ccs.messages import HoldBack, Refusal, short, why
from ccs.sidebars.row_rules import Destination
from journal import (
    LINES,
    Copy,
    Disk,
    Drop,
    Effect,
    Move,
    Stat,
    is_blank_staging,
    is_staging,
    parse_private_name,
    public_name,
)

_DROPPED = "A staged copy that was dropped is not made again."


class Leftovers(NamedTuple):
    """Files that no recovery will settle: under private names, or in a library with no record."""

    paths: Sequence[str]
    libraries: Sequence[Library]

    def in_library(self, path: str) -> File | None:
        """Its place among a session's files, if it is in a library."""
        around = (each for each in self.libraries if paths.below(path, each.folder))
        place = next((place_in(library, path) for library in around), None)
        return File(place, 0, "", 0) if place else None

    def keeper_of(self, survey: Survey, path: str) -> str | None:
        """A file within reach that holds all of it."""
        original, file = public_name(path), self.in_library(path)
        name = os.path.basename(original)
        owner = (file.owner if file else name.removesuffix(".jsonl")).lower()
        places = [] if original in self.paths else [original]
        for copy in survey.projects.transcripts.get(owner, []):
            places.append(local_path(survey, file, copy.folder, copy.id) if file else copy.path)
        for entry in (e for library in self.libraries for e in library.entries.get(owner, [])):
            recorded = (each for each in entry.record.files if each.names[-1] == name)
            places += [p for p in map(entry.path_of, recorded) if p not in self.paths]
        return next((keeper for keeper in places if survey.holds(keeper, path)), None)


class LeftoverRepair:
    def __init__(
        self,
        plan: Plan,
        survey: Survey,
        destinations: dict[Sidebar, Destination],
        leftovers: Leftovers,
    ) -> None:
        self._plan = plan
        self._survey = survey
        self._destinations = destinations
        self._leftovers = leftovers
        self._folder_of: dict[str, str] = {}  # by id, for the transcripts that this plan names

    def settle_all(self) -> None:
        # What was someone's file has the first claim on its name; side files follow transcripts.
        def turn(path: str) -> tuple[bool, bool]:
            file = self._leftovers.in_library(path)
            return bool(file and not file.is_transcript), is_staging(path)

        for path in sorted(self._leftovers.paths, key=turn):
            was = "left under a private name" if parse_private_name(path) else "in no record"
            try:
                effects, detail, stays = self._settle(path)
            except (HoldBack, Refusal, OSError, ValueError) as error:
                self._plan.hold(path, f"it is {was}, and stays: {why(error)}")
            else:
                self._plan.add(path, effects, detail=f"{was}; {detail}", stays=stays)

    def _settle(self, path: str) -> tuple[list[Effect], str, str | None]:
        """The effects, what they do, and why undo will have to leave them."""
        survey, original, stat = self._survey, public_name(path), self._survey.stat(path)
        name, private = os.path.basename(original), parse_private_name(path)
        if stat is None:
            raise ValueError("it is gone")
        if private and (keeper := self._leftovers.keeper_of(survey, path)):
            return [Drop(path, keeper)], f"dropped, since {keeper} holds all of it", _DROPPED
        if is_blank_staging(survey.disk, path):
            return [Drop(path, None)], "dropped, since it was only being staged", _DROPPED
        is_small = row_id_of(name) or name in (RECORD_NAME, MACHINE_NAME)
        if is_small and (is_staging(path) or not self._is_free(original)):
            document = survey.read(path)
            assert document
            return [self._plan.remove(document)], "removed, and the journal keeps a copy", None
        if private and private.role == LINES and (effects := self._joined(path, original)):
            return effects, f"its turns are added to {original}", TURNS_STAY
        if target := self._own_place(path):
            self._expect_row(target, path)
            verb = "given its name back" if target == original else f"brought back as {target}"
            return [self._carry(path, target, stat)], verb, None
        if not name.endswith(".jsonl"):
            raise ValueError(f"{original} differs from it. Compare them, and keep one.")
        return self._as_session(path, stat)

    def _is_free(self, path: str) -> bool:
        return not (self._survey.stat(path) or self._plan.touches(path))

    def _joined(self, path: str, original: str) -> list[Effect]:
        identifier = os.path.basename(original).removesuffix(".jsonl").lower()
        copies = self._survey.projects.transcripts.get(identifier, [])
        if len(copies) != 1 or self._plan.touches(copies[0].path):
            return []
        require_idle(self._survey, identifier)
        self._plan.guards.add(IDLE + identifier)
        return join_halves(self._plan, self._survey, copies[0], path)

    def _own_place(self, path: str) -> str | None:
        """Where it belongs, if that is free. None for a transcript that needs filing first."""
        survey, target, file = self._survey, public_name(path), self._leftovers.in_library(path)
        if file:
            copies = survey.projects.transcripts.get(file.owner.lower())
            folder = copies[0].folder if copies else self._folder_of.get(file.owner.lower())
            if file.is_transcript or (folder is None and target.endswith(".jsonl")):
                return None
            target = local_path(survey, file, folder, file.owner) if folder else target
        elif is_staging(path) and self._is_transcript(target):
            return None
        return target if self._is_free(target) else None

    def _is_transcript(self, path: str) -> bool:
        return path.endswith(".jsonl") and os.path.dirname(path) in self._survey.projects.names

    def _as_session(self, path: str, stat: Stat) -> tuple[list[Effect], str, None]:
        """Under its own id if that is free, and otherwise under one that its content gives it."""
        survey, original, file = self._survey, public_name(path), self._leftovers.in_library(path)
        identifier = os.path.basename(original).removesuffix(".jsonl")
        session = survey.session_by_id.get(identifier.lower())
        directory = (session and session.directory) or read_transcript_facts(
            survey.disk, path
        ).directory
        private = parse_private_name(path)
        whole = file.is_transcript if file else self._is_transcript(original)
        taken = (session and session.copies) or identifier.lower() in self._folder_of
        if taken or not whole or (private and private.role == LINES):
            identifier = str(uuid.uuid5(uuid.NAMESPACE_OID, survey.digest(path) or ""))
        if self._is_transcript(original) and not session:
            folder = os.path.dirname(original)  # where an import was filing it
        else:
            folder = survey.projects.folder_for(directory or survey.locations.home)
        target = os.path.join(folder, f"{identifier}.jsonl")
        if not self._is_free(target):
            raise ValueError(f"{target} is in its way. Compare them, and keep one.")
        self._folder_of[identifier.lower()] = folder
        effects = [self._carry(path, target, stat)]
        if directory:
            # With a fresh mtime, or Claude Code may delete it as it starts.
            stamps = filing_stamps(survey.disk, path, identifier, directory)
            effects.append(self._plan.append(target, stat.size, stamps, survey.now * 1_000_000))
        return effects, f"no other file holds it, so it becomes session {short(identifier)}", None

    def _carry(self, path: str, target: str, stat: Stat) -> Effect:
        """A library's file that has a proper name keeps it: its record may yet arrive."""
        if parse_private_name(path):
            return Move(target, path, stat.size, stat.mtime_ns)
        return Copy(target, path, stat.size, self._survey.digest(path) or "", stat.mtime_ns)

    def _expect_row(self, original: str, path: str) -> None:
        """If a row is coming back, no second one is built for its conversation."""
        identifier = row_id_of(os.path.basename(original))
        sidebar = self._survey.sidebar_holding(original)
        if identifier and sidebar in self._destinations and (document := self._survey.read(path)):
            opens = read_row_facts(document.data, identifier).opens
            self._destinations[sidebar].expect(identifier, opens)


def private_files(library: Library, is_our_operation: Callable[[str], bool]) -> Iterator[str]:
    """Other machines' operations, which may be under way, show through a sync client too."""
    own = os.path.join(library.own_folder, "")
    with suppress(OSError):
        for path in library.files(private=True):
            name = parse_private_name(path)
            if name and (path.startswith(own) or is_our_operation(name.op_id)):
                yield path


def unrecorded_files(disk: Disk, library: Library) -> Iterator[str]:
    """The files of this machine's copies that have no record, or have outgrown it."""
    with suppress(OSError):
        for name in filter(UUID.fullmatch, disk.names(library.own_folder)):
            folder, entry = os.path.join(library.own_folder, name), library.own_entry(name.lower())
            found = disk.stat(os.path.join(folder, f"{name}.jsonl"))
            if entry is None and disk.stat(os.path.join(folder, RECORD_NAME)):
                continue  # a record that cannot be read here is the library's to report
            if entry is None or (found and found.size > entry.record.transcript.size):
                yield from (p for p in library.files(folder) if place_in(library, p))


def place_in(library: Library, path: str) -> str | None:
    """The path that a session's file has in its record. None for any other file."""
    names = os.path.relpath(public_name(path), library.folder).split(os.sep)
    relative = "/".join(names[2:])
    return relative if is_safe(relative) else None


def left_behind(
    workspace: Workspace, survey: Survey, unfinished: Collection[str], *, thorough: bool
) -> Leftovers:
    """`thorough` also walks the side folders of every session."""
    disk, ops_folder = workspace.disk, workspace.journal().ops_folder
    libraries = known_libraries(workspace)
    found = survey.all_private_files() if thorough else survey.private_files
    for library in libraries:
        found += private_files(library, lambda op: bool(disk.stat(os.path.join(ops_folder, op))))
    private = [p for p in found if (name := parse_private_name(p)) and name.op_id not in unfinished]
    # Until recovery, a copy may be ahead of its record.
    unrecorded = [] if unfinished else [p for e in libraries for p in unrecorded_files(disk, e)]
    candidates = Leftovers([*private, *unrecorded], libraries)
    held = set()
    for path in unrecorded:
        with suppress(HoldBack, OSError):
            if candidates.keeper_of(survey, path):
                held.add(path)
    return Leftovers([path for path in candidates.paths if path not in held], libraries)
