"""Reads and writes packs with tarfile, zstd and pyrage, and none of ccs's own code."""

import hashlib
import io
import json
import re
import sys
import tarfile
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import pyrage

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_KEY = pyrage.x25519.Identity.generate()
SECRET = str(_KEY)  # of every encrypted library in these tests
_PACK = re.compile(r".*/\.?\d{6}-[0-9a-f]{16}\.tar\.zst(\.age)?(\.ccs-[0-9a-f]{8}\.\w+)?")
_BLOCK = 256 << 10


@lru_cache(1 << 12)
def is_pack(path):
    """Under its own name, or a private one."""
    return bool(_PACK.fullmatch(path))


class Opened(NamedTuple):
    record: dict  # empty if not even that can be read
    pieces: list  # each as the record lists it, with as many of its bytes as there are
    whole: bool


def digest(data):
    link = b""
    for start in range(0, len(data) + 1, _BLOCK):
        link = hashlib.sha256(link + data[start : start + _BLOCK]).digest()
    return link.hex()


def _decrypted(data):
    plain = io.BytesIO()
    with suppress(pyrage.DecryptError, OSError):
        pyrage.decrypt_io(io.BytesIO(data), plain, [_KEY])
    return plain.getvalue()


def _decompressed(data):
    """As much as can be had, and whether that is all."""
    archive = b""
    with suppress(zstd.ZstdError):
        while data:
            frame = zstd.ZstdDecompressor()
            archive += frame.decompress(data)
            if not frame.eof:
                break
            if not (data := frame.unused_data):
                return archive, True
    return archive, False


def entries(archive):
    """Each entry's name and bytes. The last may be cut short."""
    found = []
    with suppress(tarfile.TarError), tarfile.open(fileobj=io.BytesIO(archive), mode="r:") as tar:
        while entry := tar.next():
            found.append((entry.name, archive[entry.offset_data :][: entry.size]))
    return found


@lru_cache(1 << 11)
def opened(data):
    archive, ended = _decompressed(_decrypted(data) if data.startswith(b"age-") else data)
    parts = [part for _, part in entries(archive)]
    try:
        record = json.loads(parts.pop(0))
    except (IndexError, ValueError):
        return Opened({}, [], False)
    pieces = []
    for piece in record["pieces"]:
        has_bytes = piece["size"] > piece.get("offset", 0)
        pieces.append((piece, parts.pop(0) if has_bytes and parts else b""))
    return Opened(record, pieces, ended and archive.endswith(bytes(1024)))


@lru_cache(1 << 10)
def unpacked(packs):
    """What the packs of one folder hold, given as pairs of a name and bytes.

    That is each file as it stood at each piece, by the pack's name, the piece's position and the
    file's path. A piece counts only with all that it builds on. A pack under a private name counts
    as far as it was written, and any other only whole.
    """
    found, waiting = {}, []
    for name, data in packs:
        if (pack := opened(data)).whole or name.startswith("."):
            waiting += [(name, n, piece, part) for n, (piece, part) in enumerate(pack.pieces)]
    while True:
        known = len(found)
        for name, position, piece, part in waiting:
            offset, key = piece.get("offset", 0), (name, position, piece["path"])
            starts = (data[:offset] for (by, _, _), data in found.items() if by[0] != ".")
            bases = (start for start in starts if digest(start) == piece["base"])
            if key not in found and (base := next(bases, None) if offset else b"") is not None:
                found[key] = base + part
        if len(found) == known:
            return dict(sorted(found.items()))


def written(record, parts, sealed):
    """The bytes of a pack. The same arguments give the same bytes."""
    return _written(json.dumps(record).encode(), tuple(parts), sealed)


@lru_cache(1 << 8)
def _written(record, parts, sealed):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in (("record.json", record), *parts):
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
        end = tar.offset + 1024  # ccs adds no padding after the two blocks that end an archive
    data = zstd.compress(
        archive.getvalue()[:end], options={zstd.CompressionParameter.checksum_flag: 1}
    )
    return pyrage.encrypt(data, [_KEY.to_public()]) if sealed else data
