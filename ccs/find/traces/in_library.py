"""A session's traces in a library. They are found by name, so a locked or damaged copy counts."""

import os
from collections.abc import Iterator

from ccs.claude import paths
from ccs.find.traces.clues import Clues, FileGroup
from ccs.find.traces.in_claude import prompts_of
from ccs.library.store.format2 import number_of
from ccs.library.store.records import EXTRAS, EXTRAS_ID
from journal import PackFolder


def in_library(clues: Clues, library: str) -> Iterator[FileGroup]:
    """Each version of each machine's copy, and each prompt history with its prompts."""
    # One level more than MACHINE/ID, for what Syncthing keeps in `.stversions`.
    for path, identifier in clues.named(clues.inside(library), depth=2):
        machine = "/".join((paths.below(path, library) or [])[:-1])
        for inner in clues.inside(path) or [path]:
            files = list(clues.below(inner))
            yield FileGroup("library", files, clues.related(identifier), machine, number_of(inner))
    for machine in clues.inside(library):
        for version in filter(number_of, clues.inside(os.path.join(machine, EXTRAS_ID))):
            with clues.reading(version):
                packs = clues.survey.disk.packs(version)
                files = [path for path in clues.below(version) if _has_prompts(clues, packs, path)]
                name = os.path.basename(machine)
                yield FileGroup("library_history", files, None, name, number_of(version))


def _has_prompts(clues: Clues, packs: PackFolder, path: str) -> bool:
    if (known := packs.records.get(path)) and known.about.get("kind") != "history":
        return False
    pack = packs.unpack(path)
    for index, piece in enumerate(pack.record.pieces if pack.record else ()):
        if piece.path == EXTRAS["history"] and prompts_of(clues, pack.open(index).read()):
            return True
    if pack.damage:
        clues.unchecked(path, pack.damage)
    return False
