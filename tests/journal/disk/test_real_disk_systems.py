"""What only one system's disk has to deal with."""

import errno
import os
import stat
import sys
import time
from types import SimpleNamespace

import pytest

from tests.journal.disk.test_real_disk import (
    PRIVATE,
    RAW,
    WINDOWS,
    at,
    disk,
    failing,
    files,
    synced,
)

__all__ = ["at", "files", "synced"]  # Fixtures.

if not WINDOWS:
    from journal.disk import posix as posix_disk, posix_rename

    def test_permissions_are_exact_whatever_the_umask(at):
        before = os.umask(0o077)
        try:
            disk.create(at("a"), [], 0o664)
            os.umask(0)
            disk.make_folder(at("b"))
        finally:
            os.umask(before)
        assert (disk.stat(at("a")).permissions, disk.stat(at("b")).permissions) == (0o664, 0o700)

    def test_a_symlink_is_handled_as_itself(at):
        os.symlink(at("nowhere"), at("a"))
        disk.link(at("a"), at("b"))
        disk.set_mtime(at("b"), 10**9)
        with pytest.raises(FileExistsError):
            disk.create(at("a"), [RAW], 0o600)
        assert (disk.stat(at("b")).is_link, disk.stat(at("b")).mtime_ns) == (True, 10**9)
        assert (disk.resolve(at("b")), disk.names(at(""))) == (at("nowhere"), ["a", "b"])

    def test_sync_passes_odd_names_by_and_reaches_a_linked_folder(at, synced):
        disk.make_folder(at("folder"))
        os.mkfifo(at("fifo"))
        for name, behind in {"dangling": "nowhere", "loop": "loop", "linked": "folder"}.items():
            os.symlink(behind, at(name))
        disk.sync(map(at, ["fifo", "dangling", "loop", "linked"]))
        assert synced == [disk.stat(at("folder")).inode]

    def test_a_folder_may_lack_fsync_but_not_fail_it(at, monkeypatch):
        monkeypatch.setattr(os, "fsync", failing(errno.EINVAL))
        disk.sync([at("")])
        monkeypatch.setattr(os, "fsync", failing(errno.EIO))
        with pytest.raises(OSError, match=os.strerror(errno.EIO)):
            disk.sync([at("")])

    def test_one_full_sync_ends_a_batch(at, synced, monkeypatch):
        def sync_with(fcntl):
            monkeypatch.setattr(posix_disk, "fcntl", SimpleNamespace(fcntl=fcntl))
            disk.sync([at("a", RAW), at("b", RAW)])

        monkeypatch.setattr(posix_disk, "_FULL_SYNC", 51)
        sync_with(lambda descriptor, _: synced.append(("full", os.fstat(descriptor).st_ino)))
        first, second = disk.stat(at("a")).inode, disk.stat(at("b")).inode
        assert synced == [first, second, ("full", first)]
        sync_with(failing(errno.ENOTSUP))
        with pytest.raises(OSError, match=os.strerror(errno.EIO)):
            sync_with(failing(errno.EIO))

    @pytest.mark.parametrize(("source", "target"), [("row", PRIVATE), (PRIVATE, "row")])
    def test_the_fallback_rename_keeps_a_row_saved_at_the_last_moment(
        at, files, monkeypatch, source, target
    ):
        def after_a_save(call):
            def save_then_call(*names):
                os.replace(at("saved", b"theirs"), at("row"))
                call(*names)

            return save_then_call

        monkeypatch.setattr(posix_rename, "_call", lambda *_: errno.EINVAL)
        monkeypatch.setattr(os, "rename", after_a_save(os.rename))
        monkeypatch.setattr(os, "unlink", after_a_save(os.unlink))
        disk.rename(at(source, b"old"), at(target))
        assert files() == {target: b"theirs"}

    def test_a_null_byte_does_not_cut_a_path_short(at, files):
        with pytest.raises(ValueError):
            disk.rename(at("a", RAW) + "\0b", at("c"))
        assert files() == {"a": RAW}


if sys.platform == "win32":
    from journal.disk import windows as windows_disk

    CHANGES = {
        "unlink": (lambda at: disk.unlink(at("row")), {"new": b"2"}),
        "rename": (lambda at: disk.rename(at("row"), at("out")), {"new": b"2", "out": b"1"}),
        "rename_over": (lambda at: disk.rename_over(at("new"), at("row")), {"row": b"2"}),
        "replace": (
            lambda at: disk.replace(at("new"), at("row"), at("out")),
            {"row": b"2", "out": b"1"},
        ),
    }

    @pytest.mark.parametrize(("change", "result"), CHANGES.values(), ids=CHANGES)
    def test_a_file_held_open_is_left_alone_until_it_is_closed(
        at, files, monkeypatch, change, result
    ):
        at("new", b"2")
        with open(at("row", b"1"), "rb") as held:
            monkeypatch.setattr(time, "sleep", lambda _: None)
            with pytest.raises(PermissionError) as caught:
                change(at)
            assert at("row") in (caught.value.filename, caught.value.filename2)
            assert files() == {"new": b"2", "row": b"1"}
            monkeypatch.setattr(time, "sleep", lambda _: held.close())
            change(at)
        assert files() == result

    def test_a_read_only_file_that_cannot_be_removed_stays_read_only(at, monkeypatch):
        monkeypatch.setattr(time, "sleep", lambda _: None)
        disk.create(at("a"), [RAW], 0o400)
        with open(at("a"), "rb"), pytest.raises(PermissionError):
            disk.unlink(at("a"))
        assert not disk.can_write(at("a"))
        assert disk.read(at("a")) == RAW

    def test_a_replace_that_stopped_between_its_renames_is_finished(at, files, monkeypatch):
        def stop_halfway(target, new, backup):
            os.rename(target, backup)
            raise OSError(0, "Unable to move the replacement", target, 1177)

        monkeypatch.setattr(windows_disk, "_replace_file", stop_halfway)
        disk.replace(at("new", b"2"), at("row", b"1"), at("out"))
        assert files() == {"row": b"2", "out": b"1"}

    def test_a_junction_is_a_link_and_is_not_removed_as_a_folder(at, monkeypatch):
        disk.make_folder(at("a"))
        # Wine cannot make a junction, so a folder is given the tag of one.
        found = os.lstat(at("a"))
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("st_")}
        junction = SimpleNamespace(**fields | {"st_reparse_tag": stat.IO_REPARSE_TAG_MOUNT_POINT})
        with monkeypatch.context() as patch:
            patch.setattr(os, "lstat", lambda _: junction)
            assert disk.stat(at("a")).is_link
            with pytest.raises(NotADirectoryError):
                disk.remove_folder(at("a"))
        assert disk.stat(at("a")).is_folder
