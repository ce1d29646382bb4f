"""Judges whether one file holds the content of another, by reading both and trusting no plan."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

from msgspec import Struct

from journal import codec
from journal.disk.interface import Disk
from journal.disk.private_names import LINES, is_staging, parse_private_name, public_name
from journal.packs.names import BadPack, parse_packed
from journal.replay import found_in_order

# These records only say where one copy of a transcript is filed, so each copy has its own.
BOOKKEEPING = ("relocated", "worktree-state")
_BOOKKEEPING_MARKS = [b'"%b"' % kind.encode() for kind in BOOKKEEPING]
# The key that marks each line of a mend. Such a line is no news: its record is there already.
MEND_KEY = "ccsMend"
MEND_MARK = b'"%b":true' % MEND_KEY.encode()
# The key that marks a record that a move wrote again, for a new place. That is bookkeeping too.
MOVED_KEY = "ccsMoved"
MOVED_MARK = b'"%b":true' % MOVED_KEY.encode()
# The key that marks a title that a person gave through ccs. In a transcript, it is content.
NAMED_KEY = "ccsNamed"
_NAMED_MARK = b'"%b":true' % NAMED_KEY.encode()


class _Record(Struct):
    """Any JSON object."""


class _Typed(Struct):
    type: str


def is_bookkeeping(line: bytes) -> bool:
    """Whether the line is one whole record: of a `BOOKKEEPING` type, or repeated by a move."""
    if line.rstrip().endswith(MOVED_MARK + b"}"):
        return _is_one_record(line)
    if not any(mark in line for mark in _BOOKKEEPING_MARKS):
        return False
    try:
        return codec.decode(line, _Typed).type in BOOKKEEPING
    except ValueError:
        return False


def _is_one_record(line: bytes) -> bool:
    try:
        codec.decode(line, _Record)
    except ValueError:
        return False
    return True


def is_mend(line: bytes) -> bool:
    """Whether a mend wrote the line. Anywhere but at its end, the mark may be a tool's data."""
    return MEND_MARK in line and line.rstrip().endswith(MEND_MARK + b"}")


def is_stamp(line: bytes) -> bool:
    """Whether the line can follow any other and change no thread: bookkeeping, or our title."""
    is_named = line.rstrip().endswith(_NAMED_MARK + b"}")
    return _is_one_record(line) if is_named else is_bookkeeping(line)


def has_only_stamps(disk: Disk, staged: str) -> bool:
    """Whether these staged lines have no content but titles that a person gave through ccs."""
    with disk.open(staged) as file:
        return all(map(is_stamp, _content(file, staged)))


def starts_with(disk: Disk, keeper: str, path: str) -> bool:
    """Whether `keeper` is the same file as `path`, or begins with all of its bytes."""
    ours, theirs = disk.stat(path), disk.stat(keeper)
    if ours is None or theirs is None:
        return False
    # Cloud drives and shared folders can give different files one inode, but then have no links.
    if ours.same_file(theirs) and ours.links > 1:
        return True
    if not (ours.is_file and theirs.is_file) or is_in_bad_packs(disk, keeper):
        return False
    with disk.open(keeper) as kept:
        return all(kept.read(len(chunk)) == chunk for chunk in disk.chunks(path))


def holds(disk: Disk, keeper: str, path: str, known_as: str | None = None) -> bool:
    """Whether `keeper` starts with the file or, for JSON lines, has each line of it in order."""
    if starts_with(disk, keeper, path):
        return True
    # `known_as` is the name that the file had before it was renamed to `path`.
    name, found = known_as or path, [disk.stat(path), disk.stat(keeper)]
    has_lines = public_name(name).endswith(".jsonl") or _is_staged_lines(name)
    if not (has_lines and all(stat and stat.is_file for stat in found)):
        return False
    if is_in_bad_packs(disk, keeper):
        return False
    with disk.open(path) as ours, disk.open(keeper) as kept:
        return found_in_order(_content(ours, name), kept, _is_line)


def is_blank_staging(disk: Disk, path: str, known_as: str | None = None) -> bool:
    """Whether this is a staging file with no content to lose: empty, or only bookkeeping."""
    name, found = known_as or path, disk.stat(path)
    if not (is_staging(name) and found and found.is_file):
        return False
    with disk.open(path) as file:
        return not any(_content(file, name))


def holds_all_but_a_mend(disk: Disk, keeper: str, staged: str) -> bool:
    """Whether `keeper` has each of these staged lines in order, but for those of a mend."""
    found = disk.stat(keeper)
    if not (found and found.is_file):
        return False
    with disk.open(staged) as ours, disk.open(keeper) as kept:
        others = (line for line in _content(ours, staged) if not is_mend(line))
        return found_in_order(others, kept, _is_line)


def is_in_bad_packs(disk: Disk, keeper: str) -> bool:
    """Whether it is a file in packs that prove damaged. Like a missing one, it holds nothing."""
    try:
        if parse_packed(keeper):
            disk.open(keeper).close()
    except BadPack:
        return True
    return False


def _is_staged_lines(name: str) -> bool:
    private = parse_private_name(name)
    return private is not None and private.role == LINES


def _content(lines: Iterable[bytes], name: str) -> Iterator[bytes]:
    for line in lines:
        if not line.endswith(b"\n"):
            # Lines are staged whole, so this is one that ccs was killed while writing.
            if _is_staged_lines(name):
                return
            line = line.rstrip(b"\0")  # space that a power cut left unwritten
        if line.strip() and not is_bookkeeping(line):
            yield line


def _is_line(line: bytes, kept: bytes) -> bool:
    """Whether `kept` is this line, ignoring a BOM. A line cut short matches a longer one too."""
    line, kept = line.removeprefix(BOM_UTF8), kept.removeprefix(BOM_UTF8)
    return kept.startswith(line) or line == kept + b"\n"
