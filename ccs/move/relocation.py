"""Carries transcripts and rows to another directory, for a move or for the undo of one."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Unpack

from ccs.claude import (
    Fields,
    Row,
    Survey,
    Transcript,
    TreeItem,
    paths,
    relocation_stamp,
    worktree_stamp,
    worktree_state,
)
from ccs.core import IDLE, About, Plan, TranscriptMove, about_of, require_idle
from ccs.messages import REPAIR, cannot_read, option, refuse, short, why
from journal import Copy, Effect, Group, Move, codec, starts_with

_RECENT_MS = 10 * 60 * 1000
_NAMING_SAMPLE = 10


def directories_of(groups: Iterable[Group]) -> set[str | None]:
    legs = (leg for group in groups for leg in about_of(group).get("legs", []))
    return {directory for leg in legs for directory in (leg.from_directory, leg.to_directory)}


class Relocation:
    """Builds one group. Raises Refusal for whatever stops it, having changed no plan."""

    def __init__(self, plan: Plan, survey: Survey) -> None:
        self._plan = plan
        self._survey = survey
        self._legs: list[TranscriptMove] = []
        self._make: list[str] = []
        self._vacate: list[str] = []
        self._ids: list[str] = []
        self.effects: list[Effect] = []

    def carry(
        self,
        transcript: Transcript,
        folder: str,
        directory: str | None,
        new_worktree: Callable[[dict[str, Any] | None], dict[str, Any] | None],
    ) -> None:
        """`new_worktree` says what the session's worktree state becomes."""
        require_idle(self._survey, transcript.id)
        self._ids.append(transcript.id)
        try:
            transcript = self._survey.afresh(transcript)
            worktree = worktree_state(self._survey.disk, transcript.path)
            side_files = self._survey.projects.side_files(transcript)
        except OSError as error:
            raise refuse(
                "unreadable", f"{cannot_read(None, error)}.", "Check its permissions."
            ) from None
        name = os.path.basename(transcript.path)
        stamps = b""
        if (wanted := new_worktree(worktree)) != worktree:
            stamps += worktree_stamp(transcript.id, wanted)
        if directory and (stamps or directory != transcript.facts.directory):
            stamps += relocation_stamp(transcript.id, directory)
        if folder != transcript.folder:
            self.carry_files(
                transcript.folder, folder, [TreeItem(name, transcript.stat), *side_files]
            )
        elif not stamps:
            return
        size, mtime_ns = transcript.stat.size, transcript.stat.mtime_ns
        if stamps and not self._survey.disk.can_write(transcript.path):
            step = "Make it writable, and try again."
            raise refuse("unwritable", f"{transcript.path} is read-only.", step)
        if stamps:
            self.effects.append(
                self._plan.append(os.path.join(folder, name), size, stamps, mtime_ns)
            )
        self._legs.append(
            TranscriptMove(
                transcript.id.lower(),
                transcript.folder,
                folder,
                transcript.facts.directory,
                directory,
                size,
                size + len(stamps),
                changed_worktree=wanted != worktree,
            )
        )

    def carry_files(
        self,
        from_folder: str,
        to_folder: str,
        entries: Iterable[TreeItem],
        keep_source: bool = False,
    ) -> None:
        self._vacate.append(from_folder)
        for relative, stat in entries:
            source, target = os.path.join(from_folder, relative), os.path.join(to_folder, relative)
            there = self._survey.stat(target)
            if stat.is_folder and (there is None or there.is_folder):
                self._make.append(target)
                self._vacate.append(source)
            elif there is None and keep_source:
                digest = self._survey.digest(source) or ""
                self.effects.append(Copy(target, source, stat.size, digest, stat.mtime_ns))
            elif there is None:
                self.effects.append(Move(target, source, stat.size, stat.mtime_ns))
            elif there.size == stat.size and starts_with(self._survey.disk, target, source):
                if not keep_source:
                    self.effects.append(self._survey.drop(source, target))
            else:
                raise refuse(
                    "conflict",
                    f"A different file is already at {target}, and ccs never overwrites.",
                    f"Compare it with {source}, move one away, and try again.",
                )

    def rewrite(self, row: Row, change: Callable[[Fields], Fields]) -> None:
        try:
            document = self._survey.read_row(row)
            fields = document.fields()
        except (OSError, ValueError) as error:
            raise refuse(
                "unreadable", f"{row.path} cannot be read: {why(error)}.", "Try again."
            ) from None
        if (changed := change(fields)) == fields:
            return
        if reason := self._survey.unwritable(row):
            raise refuse(
                "unwritable",
                f"ccs will not write {row.path}: {reason}. Left as it is, it would open nothing.",
                "Make it one ordinary file in an ordinary folder, and try again.",
            )
        # The mtime says which sidebar's copy was used last, and a move is no use.
        edit = self._plan.replace(document, codec.encode(changed), document.stat.mtime_ns)
        self.effects.append(edit)

    def finish(self, label: str, vacate: Iterable[str] = (), **about: Unpack[About]) -> None:
        if not self.effects:
            return
        self._plan.guards.update(IDLE + identifier.lower() for identifier in self._ids)
        if self._legs:
            about["legs"] = self._legs
        folders = tuple(dict.fromkeys([*self._vacate, *vacate]))
        self._plan.add(label, self.effects, self._make, folders, **about)


def transcript_to_move(survey: Survey, identifier: str, heading_for: str) -> Transcript | None:
    """The transcript to carry. A second copy is tolerated only in the folder it is heading for."""
    copies = survey.projects.transcripts.get(identifier, [])
    elsewhere = [copy for copy in copies if copy.folder != heading_for]
    if len(elsewhere) > 1:
        message = (
            f"Session {short(identifier)} is in {len(copies)} folders, and the copies may differ."
        )
        raise refuse(
            "conflict", message, "Run " + REPAIR + " first", among=[c.path for c in copies]
        )
    return next(iter(elsewhere or copies), None)


def require_settled(survey: Survey, transcript: Transcript) -> None:
    """Where Claude Code keeps no list of running sessions, a recent write is the only sign."""
    if not survey.live.tracked and survey.now - transcript.mtime < _RECENT_MS:
        raise refuse(
            "in_use",
            f"Session {short(transcript.id)} was written in the last 10 minutes and may still be "
            "open.",
            "Wait, or add " + option(force=True) + " if you know that it is closed.",
        )


def require_known_naming(survey: Survey) -> None:
    ordinary = [
        (transcript, directory)
        for copies in survey.projects.transcripts.values()
        for transcript in copies
        if (directory := transcript.facts.directory)
        and not (transcript.facts.in_worktree or paths.worktree_of(directory))
    ]
    newest = sorted(ordinary, key=lambda pair: pair[0].stat.mtime_ns)[-_NAMING_SAMPLE:]
    if len(newest) == _NAMING_SAMPLE and not any(
        survey.projects.folder_for(directory) == transcript.folder
        for transcript, directory in newest
    ):
        raise refuse(
            "newer_format",
            "None of your ten newest transcripts is in the folder where ccs expects it, so Claude "
            "Code may have changed how it names them.",
            "Update ccs before moving anything.",
        )
