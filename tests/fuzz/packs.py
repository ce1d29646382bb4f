"""The target for packs. How its input starts says which reader it is for."""

import json
import os
from contextlib import suppress
from pathlib import Path

from ccs.demo.made_up import made_up_id
from ccs.library.library import Library
from ccs.library.store.records import EXTRAS_ID
from ccs.messages import HoldBack
from journal import PackedDisk, PackRecord, Tally, codec, own_files
from journal.packs import streams, tar
from journal.packs.format import RECORD_NAME, entry_names
from tests.support.simulated_disk import SimulatedDisk

SAMPLES = Path(__file__).parents[1] / "samples" / "library-2"
SECRET = json.loads((SAMPLES / "own" / "keys.json").read_bytes())["keys"][0]["secret"]
SESSION_ID = made_up_id("login")
# The content of every file in packs that are made from records alone.
CONTENT = b"".join(b"%d\n" % number for number in range(100))
PLACE = os.sep + "library"


def whole_copies(data):
    """The records of the copies that were read in full, from a library made of `data`."""
    plain = SimulatedDisk()
    for path, content in _files(data):
        own_files.save(plain, path, content, durable=False)
    disk = PackedDisk(plain, lambda path: [SECRET] * data.startswith(b"age-"))
    library, whole = Library(disk, PLACE, "laptop"), []
    store = library.store
    for name in disk.bundle(PLACE).files if library.folder != PLACE else ():
        assert not {"", ".", ".."} & set(name.replace("\\", "/").split("/"))
    for found in [*library.all_copies, *store.extras()]:
        for copy in filter(None, (found, store.what_is_left(found))):
            with suppress(HoldBack):
                store.check(copy)
                for file in copy.record.files:
                    with disk.open(store.fetch(copy, file)) as opened:
                        digest = Tally().read(opened, file.size + 1)
                        assert (opened.tell(), digest) == (file.size, file.digest)
                whole.append(copy.record)
    if data.startswith(b"{"):  # nothing may vanish without a word
        assert whole or library.all_copies or any(store.extras()) or store.problems
    return whole


def _files(data):
    if data.startswith(b"{"):
        owner = EXTRAS_ID if EXTRAS_ID.encode() in data else SESSION_ID
        lines = data.split(b"\n")
        return [(_path(n, owner), _from_record(line)) for n, line in enumerate(lines)]
    if data.startswith(b"age-"):
        return [(_path(1) + ".age", data)]
    if data.startswith(b"\x28\xb5"):
        return [(_path(1), data)]
    if data.startswith(RECORD_NAME.encode()):
        return [(_path(1), b"".join(streams.compressed([_with_checksums(data)])))]
    return [(PLACE, _with_checksums(data))]


def _path(serial, owner=SESSION_ID):
    return os.path.join(PLACE, "desk", owner, "v1-00000000", f"{serial:06}-{'0' * 16}.tar.zst")


def _from_record(line):
    """A pack with this record, and the entries that it asks for."""
    chunks = list(tar.entry(RECORD_NAME, len(line), [line], 0))
    with suppress(ValueError):
        pieces = codec.decode(line, PackRecord).pieces
        for name, piece in zip(entry_names(pieces), pieces, strict=True):
            if part := CONTENT[piece.offset : piece.size]:
                chunks += tar.entry(name, len(part), [part], 0)
    return b"".join(streams.compressed([*chunks, tar.END]))


def _with_checksums(archive):
    """Or no change to a header would get past."""
    data = bytearray(archive)
    for at in range(0, len(data) - tar.BLOCK + 1, tar.BLOCK):
        if data[at + 257 : at + 262] == b"ustar":
            data[at + 148 : at + 156] = b" " * 8
            data[at + 148 : at + 155] = b"%06o\0" % sum(data[at : at + tar.BLOCK])
    return bytes(data)
