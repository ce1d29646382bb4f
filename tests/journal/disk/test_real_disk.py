"""The real disk, on real files. Only pytest is needed, so this runs under Wine too."""

import errno
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import journal
from journal.disk.interface import Busy, CannotSwap
from journal.disk.private_names import OLD, private_name
from journal.disk.real import real_disk

WINDOWS = sys.platform == "win32"
RAW = b"a\nb\r\n\x1a\x00\xff"  # Text mode would change these, or stop at them.
PRIVATE = private_name("row", "0123abcd", OLD)
disk = real_disk()


@pytest.fixture
def at(tmp_path):
    """The path of a name in a scratch folder. Given bytes, the file is written too."""

    def path(name, data=None):
        if data is not None:
            (tmp_path / name).write_bytes(data)
        return str(tmp_path / name)

    return path


@pytest.fixture
def files(tmp_path):
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir()}


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


@pytest.fixture(params=["native"] if WINDOWS else ["native", "links only", "plain rename only"])
def renames(request, monkeypatch):
    """What the file system offers for renaming."""
    if request.param != "native":
        monkeypatch.setattr("journal.disk.posix_rename._call", lambda *_: errno.EINVAL)
    if request.param == "plain rename only":
        monkeypatch.setattr(os, "link", failing(errno.EPERM))
    return request.param


def python(code, *arguments):
    return subprocess.Popen(
        [sys.executable, "-c", f"from journal.disk.real import real_disk\n{code}", *arguments],
        cwd=Path(journal.__file__).parent.parent,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_reading_does_not_load_ctypes(at):
    code = "import sys; real_disk().read(sys.argv[1]); print('ctypes' in sys.modules)"
    assert python(code, at("a", RAW)).communicate()[0] == "False\n"


def test_stat_and_names_describe_what_is_there(at):
    file = at("é\N{GRINNING FACE}", RAW)
    disk.make_folder(at("b"))
    at("a", b"")
    assert disk.names(at("")) == ["a", "b", "é\N{GRINNING FACE}"]
    assert (disk.stat(file).is_file, disk.stat(file).size) == (True, len(RAW))
    assert disk.stat(at("b")).is_folder
    assert disk.can_write(file) and disk.can_write(at("b"))


@pytest.mark.parametrize("name", ["missing", "missing/below", "file/below"])
def test_a_missing_name_is_nothing(at, name):
    at("file", RAW)
    assert disk.stat(at(name)) is None
    assert disk.names(at(name)) == disk.names(at("file")) == []
    assert disk.resolve(at(name)) == at(name)
    assert not disk.can_write(at(name))


def test_could_not_look_is_an_error(at, monkeypatch):
    def unreachable(path):
        raise OSError(errno.EIO, "unreachable", path, 53)  # Windows: no such network path.

    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", unreachable)
        patch.setattr(os, "listdir", unreachable)
        for look in (disk.stat, disk.names):
            with pytest.raises(OSError, match="unreachable"):
                look(at("a"))


def test_short_writes_are_completed_byte_for_byte(at, monkeypatch):
    write = os.write
    monkeypatch.setattr(os, "write", lambda descriptor, data: write(descriptor, data[:3]))
    disk.create(at("a"), [RAW, b"", RAW], 0o600)
    disk.append(at("a"), [RAW])
    assert disk.read(at("a")) == RAW * 3
    assert b"".join(disk.chunks(at("a"), 5)) == RAW[:5]
    disk.write_end(at("a"), 2, RAW)
    assert Path(at("a")).read_bytes() == RAW[:2] + RAW


def test_set_mtime(at):
    disk.set_mtime(at("a", RAW), 1_700_000_000_123_456_700)
    assert disk.stat(at("a")).mtime_ns == os.stat(at("a")).st_mtime_ns == 1_700_000_000_123_456_700


@pytest.mark.parametrize(
    "change",
    [
        disk.read,
        disk.unlink,
        disk.remove_folder,
        lambda path: disk.append(path, [RAW]),
        lambda path: disk.write_end(path, 0, RAW),
        lambda path: disk.set_mtime(path, 0),
        lambda path: disk.rename(path, path + "2"),
    ],
)
def test_a_missing_file_is_named_and_not_created(at, files, change):
    with pytest.raises(FileNotFoundError) as caught:
        change(at("a"))
    assert (caught.value.filename, files()) == (at("a"), {})


def test_a_full_disk_names_the_file(at, monkeypatch):
    monkeypatch.setattr(os, "write", failing(errno.ENOSPC))
    with pytest.raises(OSError) as caught:
        disk.create(at("a"), [RAW], 0o600)
    assert (caught.value.errno, caught.value.filename) == (errno.ENOSPC, at("a"))


def test_only_rename_over_overwrites(at, files):
    source, taken = at("source", b"new"), at("taken", b"old")
    for attempt in (
        lambda: disk.create(taken, [b"new"], 0o600),
        lambda: disk.link(source, taken),
        lambda: disk.make_folder(taken),
    ):
        with pytest.raises(FileExistsError):
            attempt()
    assert files() == {"source": b"new", "taken": b"old"}
    disk.rename_over(source, taken)
    assert files() == {"taken": b"new"}


def test_writing_again_writes_the_bytes_from_the_offset_and_changes_none(at, files, monkeypatch):
    path, written, write = at("a", b"start" + RAW), [], os.write

    def noting_write(descriptor, data):
        written.append(bytes(data))
        return write(descriptor, data)

    monkeypatch.setattr("journal.disk.descriptors.CHUNK", 3)
    monkeypatch.setattr(os, "write", noting_write)
    disk.write_again(path, len(b"start"))
    assert (b"".join(written), files()) == (RAW, {"a": b"start" + RAW})


def test_a_link_outlives_the_first_name_and_stays_read_only(at, files):
    disk.create(at("a"), [RAW], 0o444)
    disk.link(at("a"), at("b"))
    assert disk.stat(at("a")).same_file(disk.stat(at("b")))
    assert disk.stat(at("a")).links == 2
    disk.sync([at("a")])
    disk.unlink(at("a"))
    assert (files(), disk.stat(at("b")).permissions) == ({"b": RAW}, 0o444)
    disk.unlink(at("b"))
    assert files() == {}


def test_only_an_empty_folder_is_removed(at, files):
    disk.make_folder(at("a"))
    inside = at("a/b", RAW)
    with pytest.raises(OSError):
        disk.remove_folder(at("a"))
    disk.unlink(inside)
    disk.remove_folder(at("a"))
    assert files() == {}


def test_rename_moves_files_and_folders(at, files, renames):
    disk.rename(at("a", RAW), at("b"))
    assert files() == {"b": RAW}
    disk.make_folder(at("c"))
    disk.rename(at("c"), at("d"))
    assert disk.names(at("")) == ["b", "d"]


@pytest.mark.parametrize("taken", ["b", PRIVATE])
def test_rename_never_overwrites(at, files, renames, taken):
    with pytest.raises(FileExistsError):
        disk.rename(at("a", b"new"), at(taken, b"old"))
    assert files() == {"a": b"new", taken: b"old"}
    disk.make_folder(at("c"))
    disk.make_folder(at("d"))
    with pytest.raises(FileExistsError):
        disk.rename(at("c"), at("d"))


def test_rename_refuses_another_name_of_the_same_file(at, files):
    disk.link(at("a", RAW), at("b"))
    with pytest.raises(FileExistsError):
        disk.rename(at("a"), at("b"))
    assert files() == {"a": RAW, "b": RAW}


def test_swap_exchanges_or_changes_nothing(at, files, renames):
    first, second = at("a", b"1"), at("b", b"2")
    if renames == "native" and not WINDOWS:
        disk.swap(first, second)
        assert files() == {"a": b"2", "b": b"1"}
    else:
        with pytest.raises(CannotSwap):
            disk.swap(first, second)
        assert files() == {"a": b"1", "b": b"2"}


def test_replace_hands_out_the_old_file_and_never_overwrites_it(at, files, renames):
    disk.replace(at("new", b"2"), at("row", b"1"), at("out"))
    assert files() == {"row": b"2", "out": b"1"}
    with pytest.raises(FileExistsError):
        disk.replace(at("new", b"3"), at("row"), at("out"))
    assert files() == {"new": b"3", "row": b"2", "out": b"1"}


def test_replace_does_not_bring_back_a_deleted_file(at, files, renames):
    with pytest.raises(FileNotFoundError):
        disk.replace(at("new", RAW), at("row"), at("out"))
    assert files() in ({"new": RAW}, {"out": RAW})


def test_replace_loses_no_racing_write(tmp_path, renames):
    """Each round, another thread saves the row once, the way the app does."""
    if renames == "plain rename only":
        # Nothing can guard a free name there, so the writer keeps to a file that exists.
        def save(folder):
            with suppress(FileNotFoundError), open(folder / "row", "r+b") as row:
                row.write(b"theirs")
                (folder / "saved").unlink()
    else:

        def save(folder):
            with suppress(PermissionError):  # Windows may refuse, and then nothing was saved.
                os.replace(folder / "saved", folder / "row")

    def write(folder, start, delay):
        start.wait()
        for _ in range(delay):
            os.getcwd()
        save(folder)

    saves = 0
    for number in range(60 if WINDOWS else 400):
        folder = tmp_path / str(number)
        folder.mkdir()
        for name, data in {"new": b"ours", "row": b"old", "saved": b"theirs"}.items():
            (folder / name).write_bytes(data)
        start = threading.Barrier(2)
        writer = threading.Thread(target=write, args=(folder, start, number % 20 * 5))
        writer.start()
        start.wait()
        with suppress(FileExistsError):
            disk.replace(*(str(folder / name) for name in ("new", "row", PRIVATE)))
        writer.join()
        if not (folder / "saved").exists():
            saves += 1
            assert b"theirs" in [(folder / name).read_bytes() for name in ("row", PRIVATE)]
    assert saves


def test_paths_over_260_characters(at):
    folder = at("x" * 150)
    disk.make_folder(folder)
    folder = os.path.join(folder, "y" * 150)
    disk.make_folder(folder)
    new, row, out, other = (os.path.join(folder, name) for name in ("new", "row", "out", "other"))
    disk.create(new, [b"2"], 0o600)
    disk.create(other, [b"1"], 0o600)
    disk.rename(other, row)
    disk.replace(new, row, out)
    disk.sync([row, folder])
    assert (disk.names(folder), disk.read(row)) == (["out", "row"], b"2")
    missing = at("z" * 150 + "/" + "z" * 150)  # Wine cannot resolve a long path that exists.
    assert disk.resolve(missing) == missing
    with pytest.raises(FileNotFoundError) as caught:
        disk.unlink(new)
    assert caught.value.filename == new


@pytest.fixture
def synced(monkeypatch):
    """The inodes that were really fsynced, in order."""
    inodes, fsync = [], os.fsync

    def record(descriptor):
        fsync(descriptor)
        inodes.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", record)
    return inodes


def test_sync_reaches_each_file_once_and_skips_the_missing(at, synced):
    disk.create(at("read-only"), [RAW], 0o400)
    present = [at("a", RAW), at("read-only")]
    disk.sync([at("missing"), at("a/below"), *present, at("a"), at("")])
    expected = present if WINDOWS else [*present, at("")]
    assert synced == [os.stat(path).st_ino for path in expected]


@pytest.mark.parametrize("code", [errno.EIO, errno.ENOSPC, errno.EACCES, errno.EINVAL])
def test_a_failed_fsync_raises_although_a_second_would_pass(at, monkeypatch, code):
    answers = iter([failing(code), os.fsync])
    monkeypatch.setattr(os, "fsync", lambda descriptor: next(answers)(descriptor))
    with pytest.raises(OSError) as caught:
        disk.sync([at("a", RAW)])
    assert (caught.value.errno, caught.value.filename) == (code, at("a"))


def test_the_lock_refuses_a_second_holder_in_this_process(at, files):
    with disk.lock(at("lock")):
        for _ in range(2):  # A refused attempt must not release it.
            with pytest.raises(Busy), real_disk().lock(at("lock")):
                pass
    with pytest.raises(KeyError), disk.lock(at("lock")):
        raise KeyError
    with disk.lock(at("lock")):
        pass
    assert files() == {"lock": b""}


def test_the_lock_holds_across_processes_until_its_holder_is_killed(at):
    code = "import sys\nwith real_disk().lock(sys.argv[1]): print('held', flush=True); input()"
    with python(code, at("lock")) as holder:
        assert holder.stdout.readline() == "held\n"
        with pytest.raises(Busy), disk.lock(at("lock")):
            pass
        holder.kill()
        holder.wait()
    with disk.lock(at("lock")):
        assert disk.stat(at("lock")).is_file
