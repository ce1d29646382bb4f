"""Takes packs and bundles apart, and puts them together in ways that ccs never would."""

import io
import json
import tarfile
from itertools import chain, repeat

import pyrage

from journal import Piece, digest_of, sealed
from journal.packs import streams, tar
from journal.packs.format import entry_names


def flipped(data, at, bit=0):
    changed = bytearray(data)
    changed[at] ^= 1 << bit
    return bytes(changed)


def header(name, size=0, kind=tarfile.REGTYPE, target=""):
    info = tarfile.TarInfo(name)
    info.size, info.type, info.linkname = size, kind, target
    return info.tobuf(tarfile.USTAR_FORMAT)


def entry(name, data):
    return header(name, len(data)) + data + bytes(tar.padding(len(data)))


def entries_of(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as opened:
        return {each.name: opened.extractfile(each).read() for each in opened}


def zeros(megabytes):
    return repeat(bytes(1 << 20), megabytes)


class OpenPack:
    """A pack on the disk, with its record and its other entries."""

    def __init__(self, path, secret=None):
        self.path, self.secret, self.data = path, secret, path.read_bytes()
        packed = self.data
        if secret:
            packed = pyrage.decrypt(packed, [pyrage.x25519.Identity.from_str(secret)])
        self.entries = entries_of(streams.zstd.decompress(packed))
        self.record = json.loads(self.entries.pop("record.json"))

    def save(self, *more, record=None, end=tar.END):
        """Writes it again. Each of `more` is some chunks, to follow the entries."""
        first = entry("record.json", record or json.dumps(self.record).encode())
        rest = chain((entry(*each) for each in self.entries.items()), *more, [end])
        self.path.write_bytes(b"".join(sealed(streams.compressed([first], rest), self.secret)))

    def add_file(self, path, data=b"forged"):
        """With a true digest, so that only its path is wrong."""

        piece = {"path": path, "size": len(data), "digest": digest_of([data]), "mtime_ns": 1}
        self.record["pieces"].append(piece)
        self.entries[entry_names([Piece(**piece)])[0]] = data
        self.save()
