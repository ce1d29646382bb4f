"""How other programs change the disk. Each change is durable, so that a crash cannot undo it."""

import os
import re

from journal.disk import own_files
from tests.crash.world import is_private

_FIRST_REPLY = re.compile(rb'(?<="text":")\w+ \d{8}(?=")')


def _sync(disk, path):
    while path != os.sep:
        disk.sync([path])
        path = os.path.dirname(path)
    disk.sync([os.sep])


def read(disk, path):
    return disk.read(path) if disk.stat(path) else b""


def save(disk, path, data, in_place=False):
    """Hard links see a write in place, and keep the old bytes after a write and a rename."""
    if in_place:
        disk.write_end(path, 0, data)
    else:
        own_files.save(disk, path, data)
    _sync(disk, path)


def append(disk, path, data):
    if not disk.stat(path):
        save(disk, path, b"")
    disk.append(path, [data])
    _sync(disk, path)


def delete(disk, path):
    """A file or a whole folder, apart from hidden private names and the folders that hold them."""
    found = disk.stat(path)
    if found is None or is_private(path):
        return
    for name in disk.names(path):
        delete(disk, f"{path}/{name}")
    if not disk.names(path):
        _sync(disk, path)
        disk.unlink(path)
        _sync(disk, os.path.dirname(path))


def with_a_reply_replaced(data, serial, same_size):
    """Every id stays."""
    return _FIRST_REPLY.sub(b"%b %08d" % (b"blank" if same_size else b"cut", serial), data, 1)
