"""Remembers whose side files were all here once, so that a deleted one is not brought again."""

from contextlib import suppress

from ccs.library.importing.incoming import IncomingCopy
from ccs.library.store.interface import LibraryCopy
from ccs.stored import Seen, StoredFiles
from journal import Log, digest_of

_MOST_MARKS = 4  # for one key, which the copies of clones share


def seen_key(copy: LibraryCopy) -> str:
    """A copy's key in `Seen.held` and `Seen.sides`."""
    return f"{copy.machine}/{copy.record.id}"


def _mark(copy: LibraryCopy) -> str | None:
    """A digest of a copy's side files, or None if it has none."""
    sides = sorted((f.path, f.digest, f.mtime_ns) for f in copy.record.files if not f.is_transcript)
    return digest_of([ascii(sides).encode()])[:16] if sides else None


class SidesSeen:
    """What `Seen.sides` knows, and what one plan will add to that once it is applied."""

    def __init__(self, seen: Seen, stores: StoredFiles) -> None:
        self._seen, self._stores = seen, stores
        self._expected: list[tuple[str, str, set[str]]] = []  # a key, a mark, the effects' paths

    def has_news(self, copy: LibraryCopy) -> bool:
        """Whether a copy has side files that have not all been here in this state."""
        mark = _mark(copy)
        return mark is not None and mark not in self._seen.sides.get(seen_key(copy), "").split()

    def expect(self, copy: LibraryCopy, incoming: IncomingCopy) -> None:
        """Note that a copy's side files will be here once these effects are done."""
        if (mark := _mark(copy)) and not incoming.is_partial:
            self._expected.append((seen_key(copy), mark, {e.path for e in incoming.effects}))

    def remember(self, log: Log | None) -> None:
        """Save what the operation has brought about."""
        groups = log.active_groups.values() if log else ()
        done = {effect.path for group in groups for effect in group.effects}
        if arrived := [(key, mark) for key, mark, paths in self._expected if paths <= done]:
            with suppress(OSError):
                seen = self._stores.load_or_empty(Seen)
                for key, mark in arrived:
                    marks = dict.fromkeys([mark, *seen.sides.get(key, "").split()])
                    seen.sides[key] = " ".join([*marks][:_MOST_MARKS])
                self._stores.save(seen)
