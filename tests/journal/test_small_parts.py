"""The codec, names, error texts, housekeeping, and corners of the real disk."""

import errno
import os
import stat
import sys

import pytest

from journal import codec
from journal.disk import own_files
from journal.disk.descriptors import naming
from journal.disk.interface import Stat
from journal.disk.private_names import OLD, parse_private_name, private_name
from journal.records import Drop, Group
from journal.reporting import explain
from tests.journal.simulated import after_power_loss, full


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a":NaN}', "malformed"),
        (b'["\\ud83d"]', "Expected `object`"),
        (b'{"\\ud83d":' + b"[" * 100_000, "nested too deeply"),
    ],
    ids=["not JSON", "another shape", "too deep"],
)
def test_what_cannot_be_decoded_is_a_value_error_with_the_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        codec.decode(data, dict)


def test_json_is_written_as_javascript_writes_it():
    assert codec.encode({"é": ["\ud83d"]}) == '{"é":["\\ud83d"]}'.encode()
    assert codec.encode(float("nan")) == b"null"
    assert codec.encode({"é": 1}, indent=2) == '{\n  "é": 1\n}'.encode()


def test_a_private_name_tells_its_original():
    row = os.path.join("folder", "row.json")
    assert parse_private_name(private_name(row, "0123abcd", OLD)) == (row, "0123abcd", OLD)


def test_an_error_is_explained_with_its_file_if_it_has_one():
    errors = OSError(5, "broken", "row"), OSError(5, "broken"), OSError("broken")
    assert [explain(error) for error in errors] == ["row: broken", "broken", "broken"]


def test_an_error_that_names_a_file_keeps_that_name():
    with pytest.raises(OSError, match="source"), naming("target"):
        raise OSError(errno.EIO, "broken", "source")


def test_files_without_inodes_are_never_the_same_file():
    found = Stat(stat.S_IFREG, 0, 0, 0, inode=0, device=1, links=1)
    assert not found.same_file(found)


def test_only_a_folder_is_a_folder(sim):
    sim.write("a/file", b"")
    assert [sim.disk.is_folder(sim.path(n)) for n in ("a", "a/file", "b")] == [True, False, False]


def test_a_keeper_outside_the_roots_is_refused(sim):
    (held,) = sim.journal.preflight([Group("drop", (Drop(sim.path("a"), sim.journal.folder),))])
    assert "is outside" in held.why


def test_a_folder_where_a_row_should_be_is_a_conflict(rig):
    rig.write("row/file", b"")
    (held,) = rig.journal.preflight([Group("row", (rig.edit("row", b"", None),))])
    assert held.why.endswith("changed by another program")


@pytest.mark.parametrize("durable", [True, False])
def test_a_saved_file_is_private_and_durable_if_asked(sim, durable):
    own_files.save(sim.disk, sim.path("new/file"), b"data", durable=durable)
    assert (sim.files(), sim.stat("new/file").permissions) == ({"new/file": b"data"}, 0o600)
    assert sim.disk.unsynced == ((0, 0) if durable else (2, 1))
    assert after_power_loss(sim.disk).files() == (sim.files() if durable else {})


def test_a_save_that_fails_leaves_the_old_file_and_no_draft(sim):
    sim.write("file", b"old")
    sim.disk.rename_over = full
    with pytest.raises(OSError, match="space"):
        own_files.save(sim.disk, sim.path("file"), b"new")
    assert sim.files() == {"file": b"old"}


def test_a_draft_of_an_earlier_process_with_this_id_is_no_obstacle(sim):
    sim.write(f"file.{os.getpid()}.draft", b"half")
    own_files.save(sim.disk, sim.path("file"), b"new")
    assert sim.files() == {"file": b"new"}


def test_only_what_is_absent_is_a_missing_folder(sim):
    assert own_files.missing_folders(sim.disk, sim.path("a/b")) == [sim.path("a"), sim.path("a/b")]


def test_the_search_for_missing_folders_ends_at_a_missing_drive(sim):
    sim.disk.stat = lambda path: None
    assert own_files.missing_folders(sim.disk, os.sep) == [os.sep]


if sys.platform != "win32":

    def test_writing_leaves_no_descriptor_open(rig):
        before = len(os.listdir("/dev/fd"))
        rig.write("file", b"data")
        assert len(os.listdir("/dev/fd")) <= before

    def test_a_null_byte_does_not_cut_a_target_short(rig):
        rig.write("a", b"data")
        with pytest.raises(ValueError, match="null"):
            rig.disk.rename(rig.path("a"), rig.path("b\0c"))
        assert rig.files() == {"a": b"data"}

    def test_a_folder_that_cannot_be_entered_is_not_writable(rig, monkeypatch):
        rig.write("folder/file", b"")
        monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.X_OK)  # root too
        assert not rig.disk.can_write(rig.path("folder"))
        assert rig.disk.can_write(rig.path("folder/file"))


if sys.platform == "linux":

    def test_a_rename_is_one_step_where_the_system_offers_it(rig):
        rig.write("a", b"data")
        rig.disk.link = full
        rig.disk.rename(rig.path("a"), rig.path("b"))
        assert rig.files() == {"b": b"data"}

    def test_a_c_library_without_renameat2_still_renames(rig, monkeypatch):
        monkeypatch.setattr("journal.disk.posix_rename._libc", object())
        rig.write("a", b"data")
        rig.disk.rename(rig.path("a"), rig.path("b"))
        assert rig.files() == {"b": b"data"}


def test_a_fraction_survives_beside_half_an_emoji():
    assert codec.decode(b'[1.5, "\\ud83d"]', list) == [1.5, "\ud83d"]
