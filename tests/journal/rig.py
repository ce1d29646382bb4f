"""Runs the real engine on generic files, on any disk."""

import os
from contextlib import suppress

import pytest

from journal.disk import own_files
from journal.disk.digests import digest_of
from journal.engine import Journal
from journal.records import Append, Copy, Drop, Edit, Group, Intent, Move
from protocols import PROTOCOLS

LONG_AGO_NS = 1_600_000_000 * 10**9
STAMP = b'{"type":"relocated"}\n'


class Killed(BaseException):
    pass


def digest(data):
    return None if data is None else digest_of([data])


def no_guard(guards):
    pass


def kill():
    raise Killed


class Rig:
    """Files are named from the one root, with `/` on every system."""

    def __init__(self, disk, folder):
        self.disk = disk
        self.root = os.path.join(folder, "files")
        self.journal = Journal(disk, os.path.join(folder, "journal"), PROTOCOLS, [self.root])
        self.contents = {}
        own_files.make_folders(disk, self.root)
        own_files.make_folders(disk, self.journal.ops_folder)

    def path(self, name):
        return os.path.join(self.root, *name.split("/"))

    def stat(self, name):
        return self.disk.stat(self.path(name))

    def write(self, name, data, permissions=0o644):
        path = self.path(name)
        own_files.make_folders(self.disk, os.path.dirname(path))
        with suppress(FileNotFoundError):
            self.disk.unlink(path)
        self.disk.create(path, [data], permissions)
        self.disk.set_mtime(path, LONG_AGO_NS)
        self.disk.sync([path, os.path.dirname(path)])

    def add(self, name, data):
        self.disk.append(self.path(name), [data])

    def files(self, prefix=""):
        """All regular files, private names included."""
        found = {}
        for name in self.disk.names(self.path(prefix)):
            if self.stat(prefix + name).is_folder:
                found |= self.files(f"{prefix}{name}/")
            elif self.stat(prefix + name).is_file:
                found[prefix + name] = self.disk.read(self.path(prefix + name))
        return found

    def move(self, source, target):
        found = self.stat(source)
        return Move(self.path(target), self.path(source), found.size, found.mtime_ns)

    def copy(self, source, target, data, replaces=None):
        paths = self.path(target), self.path(source)
        return Copy(*paths, len(data), digest(data), LONG_AGO_NS, digest(replaces))

    def edit(self, name, before, after, **options):
        self.contents[digest(after)] = after
        return Edit(self.path(name), digest(before), digest(after), **options)

    def append(self, name, offset, lines, **options):
        self.contents[digest(lines)] = lines
        return Append(self.path(name), offset, digest(lines), LONG_AGO_NS, **options)

    def add_turns(self, name, lines):
        """As an import does: they come from the file "source", and follow what is there now."""
        self.write("source", lines)
        data = self.disk.read(self.path(name))
        return self.append(name, len(data), lines, follows=digest(data), source=self.path("source"))

    def drop(self, name, keeper, vouch=None):
        return Drop(self.path(name), self.path(keeper), vouch)

    def run(self, *groups, before=None, guard=no_guard, summary="a test", kind="undo", **options):
        """`before` maps a phase to what happens just before its work begins."""
        pending = dict(before or {})

        def progress(phase, done, total):
            if phase in pending:
                pending.pop(phase)()

        groups = tuple(g if isinstance(g, Group) else Group("files", tuple(g)) for g in groups)
        intent = Intent(kind, summary, groups, **options)  # "undo" admits every effect
        with self.journal.locked():
            return self.journal.run(intent, self.contents, guard, progress)

    def killed_before(self, phase, *groups, **options):
        with pytest.raises(Killed):
            self.run(*groups, before={phase: kill}, **options)
        return self.journal.unfinished()[0]

    def recover(self):
        with self.journal.locked():
            (log,) = self.journal.unfinished()
            self.journal.recover(log, no_guard)
        return log

    def every_effect(self):
        """Writes BEFORE, and returns the effects that lead to AFTER."""
        for name, data in BEFORE.items():
            self.write(name, data)
        return [
            self.move("a/text", "b/text"),
            self.append("b/text", 4, STAMP),
            self.copy("a/long", "b/copy", b"whole\n"),
            self.drop("a/short", "a/long"),
            self.edit("rows/changed", b"old", b"new"),
            self.edit("rows/made", None, b"made"),
            self.edit("rows/removed", b"gone", None),
        ]


BEFORE = {
    "a/text": b"one\n",
    "a/long": b"whole\n",
    "a/short": b"who",
    "rows/changed": b"old",
    "rows/removed": b"gone",
}
AFTER = {
    "b/text": b"one\n" + STAMP,
    "a/long": b"whole\n",
    "b/copy": b"whole\n",
    "rows/changed": b"new",
    "rows/made": b"made",
}
