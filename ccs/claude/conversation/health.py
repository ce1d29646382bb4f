"""How a resume of each transcript would fare. A remembered answer loads none of the reader."""

import os
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Literal

from msgspec import Struct

from ccs.claude.cache import CheckedFile, Shelf, StatKey, index_name
from ccs.claude.transcript.facts import Transcript
from journal import Disk, Progress, Stat, codec

FORMAT = 6  # raise it when the same lines would be read or judged differently
Cause = Literal["damaged_line", "missing_parent", "wrong_parent", "loop", "wrong_thread"]


class Health(Struct, array_like=True):
    """How a resume would fare."""

    turns: int = 0  # those that it should send
    at_stake: int = 0  # those of them that it would leave out
    fails: bool = False
    causes: tuple[Cause, ...] = ()
    can_be_mended: bool = False
    has_remains: bool = False  # of records that cannot be read
    lacks_summary: bool = False


def remembered_health(
    disk: Disk,
    own_folder: str,
    transcripts: Collection[Transcript],
    judge: Callable[[str, Stat], Health],
    progress: Progress,
) -> dict[str, Health | OSError]:
    """The health of each, or why it cannot be read, by its path. Only changed ones are judged."""
    seed = zlib.crc32(repr([FORMAT, Health.__annotations__]).encode())
    saved = CheckedFile(disk, os.path.join(own_folder, "health"), seed)
    shelf: Shelf[Health] = Shelf({})
    with suppress(ValueError):
        shelf = Shelf(codec.decode(saved.load(), dict[str, tuple[StatKey, Health]]))
    found: dict[str, Health | OSError] = {}
    done, total = 0, sum(each.stat.size for each in transcripts)

    def read() -> Health:
        progress("reading conversations", done, total)
        return judge(path, stat)

    for _, path, stat, _ in transcripts:
        try:
            found[path] = shelf.get(index_name(path), stat, read)
        except OSError as error:
            found[path] = error
        done += stat.size
    if shelf.changed:
        saved.save(codec.encode(shelf.current))
    return found
