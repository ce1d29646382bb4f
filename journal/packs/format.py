"""Writes and reads one pack: a tar archive of `record.json`, and then the pieces that it lists."""

import time
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Annotated, Any, BinaryIO, NamedTuple

from msgspec import Meta, Struct

from journal import codec
from journal.disk.digests import digest_of
from journal.disk.interface import CHUNK
from journal.packs import streams, tar
from journal.packs.names import BadPack
from journal.packs.tally import Tally

FORMAT = 2
RECORD_NAME = "record.json"
LARGEST_RECORD = 16 << 20
_MOST_VALUES = 750_000  # in a record. Decoded, an empty list takes thirty times its two bytes
_LONGEST_NAME = 78  # bytes of a piece's path, so that its entry's name fits a plain tar header
_LONGEST_END = 21 * tar.BLOCK  # stock tar ends with two blocks, and pads to a multiple of 20

_Size = Annotated[int, Meta(ge=0, lt=10**15)]
_Hex = Annotated[str, Meta(pattern=r"\A([0-9a-f]{64})?\Z")]


class Piece(Struct, frozen=True, omit_defaults=True):
    """The bytes of a file from `offset` to `size`. With them, the file has this `digest`."""

    path: str
    size: _Size
    digest: _Hex
    mtime_ns: int
    offset: _Size = 0
    base: _Hex = ""  # the digest of the `offset` bytes that it builds on
    chain: _Hex = ""  # lets a `Tally` go on from here

    @property
    def length(self) -> int:
        """How many bytes the pack has of it. None, if only the file's time has changed."""
        return self.size - self.offset


class PackRecord(Struct, frozen=True, omit_defaults=True):
    """What a pack holds, and which state of a set of files that brings about."""

    format: int
    state: str
    pieces: list[Piece]
    about: dict[str, Any]  # the planner's own facts
    follows: str | None = None  # the state before it
    passes: list[str] = []  # in a merged pack, the states in between

    def stands_for(self, other: "PackRecord") -> bool:
        """Whether it brings about the state of `other`, at its end or on its way."""
        return other.state == self.state or other.state in self.passes


class _Versioned(Struct):
    format: int


class Slice(NamedTuple):
    """A piece to be written, and where its bytes come from."""

    piece: Piece
    source: str
    open: Callable[[], BinaryIO]
    base_chain: str = ""  # without it, the source is read from its start
    crc: int | None = None  # of the bytes that were just digested, which is ten times as quick

    def chunks(self) -> Iterator[bytes]:
        """Yield the piece's bytes. Raises BadPack unless they are the planned ones."""
        piece = self.piece
        with self.open() as file:
            if self.crc is None:
                tally = Tally(piece.offset, self.base_chain)
                tally.read(file, piece.offset)
                yield from tally.reading(file, piece.size)
                unchanged = tally.digest == piece.digest
            else:
                file.seek(piece.offset)
                crc, left = 0, piece.length
                while chunk := file.read(min(CHUNK, left)):
                    crc, left = zlib.crc32(chunk, crc), left - len(chunk)
                    yield chunk
                unchanged = (crc, left) == (self.crc, 0)
        if not unchanged:
            raise BadPack(self.source, "it was changed by another program")


def pack_bytes(record: PackRecord, slices: Sequence[Slice], secret: str | None) -> Iterable[bytes]:
    """The bytes of a pack, given one slice for each of the record's pieces."""
    data, now = codec.encode(record), int(time.time())

    def pieces() -> Iterator[bytes]:
        for name, each in zip(entry_names(record.pieces), slices, strict=True):
            if each.piece.length:
                yield from tar.entry(name, each.piece.length, each.chunks(), now)
        yield tar.END

    # The record has a frame of its own, so that it is checked even where the rest is not read.
    frames = tar.entry(RECORD_NAME, len(data), [data], now), pieces()
    return streams.sealed(streams.compressed(*frames), secret)


def entry_names(pieces: Sequence[Piece]) -> list[str]:
    """Each piece's name in the archive: PATH@OFFSET, and ~N if a later piece replaces it."""
    later = Counter((piece.path, piece.offset) for piece in pieces)
    names = []
    for piece in pieces:
        later[piece.path, piece.offset] -= 1
        path, replaced = piece.path.encode(errors="replace"), later[piece.path, piece.offset]
        if len(path) > _LONGEST_NAME:
            path = digest_of([path])[:8].encode() + b"-" + path[9 - _LONGEST_NAME :]
        name = f"{path.decode(errors='ignore')}@{piece.offset}"
        names.append(f"{name}~{replaced}" if replaced else name)
    return names


def read_record(archive: BinaryIO, path: str) -> PackRecord:
    """Read the record at the start of a pack's archive. Raises BadPack if there is none."""
    try:
        name, size = tar.parse_header(archive.read(tar.BLOCK))
        if name != RECORD_NAME or size > LARGEST_RECORD:
            raise ValueError("it does not start with a record of a possible size")
        data = archive.read(size + tar.padding(size))[:size]
        if len(data) > _MOST_VALUES and sum(map(data.count, b",[{")) > _MOST_VALUES:
            raise ValueError("its record holds more than any can")
        if (found := codec.decode(data, _Versioned).format) != FORMAT:
            raise BadPack(path, f"it has format {found}, which needs a newer ccs", newer=True)
        record = codec.decode(data, PackRecord)
        if not all(map(_is_possible, record.pieces)):
            raise ValueError("its record lists a piece that cannot be")
    except ValueError as error:
        raise BadPack(path, str(error)) from None
    return record


def _is_possible(piece: Piece) -> bool:
    # An empty file has no bytes that would be checked against its digest later.
    is_true = piece.digest if piece.size else piece.digest == Tally().digest
    return piece.length >= 0 and bool(is_true)


def read_pieces(archive: BinaryIO, path: str, record: PackRecord) -> Iterator[tuple[int, bytes]]:
    """Yield the bytes that follow the record, each with its piece's index. Raises BadPack."""
    for index, name in enumerate(entry_names(record.pieces)):
        if not (left := record.pieces[index].length):
            continue
        try:
            found_name, found_size = tar.parse_header(archive.read(tar.BLOCK))
        except ValueError as error:
            raise BadPack(path, str(error)) from None
        if found_name != name:
            raise BadPack(path, "it has an entry that its record does not list")
        if found_size != left:
            raise BadPack(path, "it does not expand to the size that its record states")
        while left:
            # read1 hands over what came before a cut, where read would drop it.
            if not (chunk := archive.read1(min(CHUNK, left))):  # type: ignore[attr-defined]
                raise BadPack(path, "it is cut short")
            left -= len(chunk)
            yield index, chunk
        archive.read(tar.padding(found_size))
    end = archive.read(_LONGEST_END + 1)
    if len(end) < len(tar.END):
        raise BadPack(path, "it is cut short")
    if len(end) > _LONGEST_END or any(end):
        raise BadPack(path, "it expands past the size that its record states")
