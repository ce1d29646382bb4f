"""A change reads no more with many finished operations, and misses no unfinished one for it."""

import os
import shutil
from pathlib import Path

import pytest

from journal.catalog import Catalog
from journal.disk import own_files
from journal.engine import Unfinished
from journal.log import Log
from tests.journal.rig import Rig, no_guard
from tests.journal.simulated import after_power_loss


def copy_folder(source, target):
    """Wine lacks the call by which Windows copies a file with its times."""
    shutil.copytree(source, target, copy_function=shutil.copyfile, dirs_exist_ok=True)


def create(rig, name, **options):
    return rig.run([rig.edit(name, None, b"new")], summary=name, **options)


@pytest.mark.parametrize("name", ["catalog.json", "catalog.txt"])
@pytest.mark.parametrize("harm", ["gone", "empty", "other bytes", "another format"])
def test_a_harmed_catalog_changes_no_result(rig, name, harm):
    for each in "abc":
        create(rig, each, background=each == "b")
    path = Path(rig.journal.folder, name)
    data = path.read_bytes()
    path.unlink()
    if harm != "gone":
        other = data.replace(b'"format":1', b'"format":2').replace(b" ", b"-")
        path.write_bytes({"empty": b"", "other bytes": b"\0" * len(data)}.get(harm, other))
    for expected in ("ca", "dca", "edca"):
        assert summaries(rig) == expected
        create(rig, chr(ord(expected[0]) + 1))


def test_an_operation_that_a_release_without_the_catalog_left_still_blocks(rig, tmp_path):
    create(rig, "a")
    other = Rig(rig.disk, str(tmp_path / "other"))
    log = other.killed_before("committed", [other.edit("row", None, b"new")])
    copy_folder(log.folder, os.path.join(rig.journal.ops_folder, log.op_id))
    with pytest.raises(Unfinished, match=log.op_id):
        create(rig, "b")


def test_a_sample_of_format_1_is_read(rig):
    sample = Path(__file__).parents[1] / "samples" / "catalog-1"
    copy_folder(sample, rig.journal.folder)
    catalog = Catalog(rig.disk, rig.journal.ops_folder)
    catalog._ops_stamp = lambda: (1, 2)
    assert catalog.load()
    assert [each.op_id for each in catalog.newest_first()] == ["1b2c3d4e", "0a1b2c3d"]
    assert catalog.totals.background == [("2c3d4e5f", 1798000000002, 900)]


def summaries(rig):
    return "".join(log.intent.summary for log in rig.journal.foreground())


def catalog_of(rig):
    return Catalog(rig.disk, rig.journal.ops_folder)


def watch_reads(rig, monkeypatch):
    """The ids of the operations whose log is read, or whose folder is listed, from now on."""
    ids, names, open_log = set(), rig.disk.names, Log.open

    def noting_names(folder):
        if os.path.dirname(folder) == rig.journal.ops_folder:
            ids.add(os.path.basename(folder))
        return names(folder)

    def noting_open(disk, folder, protocols):
        ids.add(os.path.basename(folder))
        return open_log(disk, folder, protocols)

    monkeypatch.setattr(rig.disk, "names", noting_names)
    monkeypatch.setattr(Log, "open", noting_open)
    return ids


@pytest.mark.parametrize("recovered", [False, True], ids=["after a run", "after a recovery"])
def test_a_change_reads_only_the_newest_log(rig, monkeypatch, recovered):
    create(rig, "a")
    create(rig, "b", background=True)
    if recovered:
        rig.killed_before("committed")
    newest = rig.recover() if recovered else create(rig, "c")
    read = watch_reads(rig, monkeypatch)
    own = create(rig, "d")
    assert read - {own.op_id} == {newest.op_id}


def test_finding_the_users_last_operation_reads_only_its_log(sim, monkeypatch):
    logs = [create(sim, each, background=each == "c") for each in "abc"]
    read = watch_reads(sim, monkeypatch)
    assert next(sim.journal.foreground()).op_id == logs[1].op_id
    assert read == {logs[1].op_id}


@pytest.mark.parametrize("op_id", [b"../../..", b" " * 8])
def test_a_damaged_line_neither_hides_nor_repeats_an_operation(sim, op_id):
    for each in "abc":
        create(sim, each)
    path = os.path.join(sim.journal.folder, "catalog.txt")
    sim.disk.write_end(path, 0, op_id + sim.disk.read(path)[8:])
    assert summaries(sim) == "cba"


def test_a_damaged_log_is_passed_over_with_the_catalog_and_without(sim):
    logs = [create(sim, each) for each in "abc"]
    sim.disk.append(logs[1].path, [b"junk\n"])
    assert summaries(sim) == "ca"
    catalog_of(sim).invalidate()
    assert summaries(sim) == "ca"


@pytest.mark.parametrize("whole_history", [False, True])
def test_an_operation_that_was_deleted_by_hand_blocks_nothing(sim, whole_history):
    own_files.remove_folder(sim.disk, create(sim, "a").folder)
    if whole_history:
        sim.disk.remove_folder(sim.journal.ops_folder)
    assert (sim.journal.unfinished(), summaries(sim)) == ([], "")


def store_catalog(rig):
    """As the system does in its own time."""
    rig.disk.sync([os.path.join(rig.journal.folder, "catalog.json"), rig.journal.folder])


def test_totals_that_outlast_a_power_cut_have_their_lines(sim):
    create(sim, "a")
    store_catalog(sim)
    assert catalog_of(after_power_loss(sim.disk)).load()


def test_no_catalog_hides_an_unfinished_operation_after_a_power_cut(sim):
    """On this disk, as on some real ones, a folder's stat does not show a new name in it."""
    create(sim, "a")
    store_catalog(sim)
    log = sim.killed_before("committed")
    assert [each.op_id for each in after_power_loss(sim.disk).journal.unfinished()] == [log.op_id]


def test_recovering_the_newer_of_two_operations_leaves_the_older_blocking(sim):
    older, away = sim.killed_before("committed"), os.path.join(sim.journal.ops_folder, "away")
    sim.disk.rename(older.folder, away)
    create(sim, "a")  # so that the next one starts later, even within a millisecond
    newer = sim.killed_before("committed")
    sim.disk.rename(away, older.folder)
    sim.journal.recover(newer, no_guard)
    assert [each.op_id for each in sim.journal.unfinished()] == [older.op_id]


def test_a_rebuilt_catalog_forgets_the_old_one_and_holds_only_once_it_is_saved(sim):
    log, catalog = create(sim, "a"), catalog_of(sim)
    assert list(catalog.newest_first()) == [] and catalog.load()
    catalog.rebuild([log])
    assert not catalog_of(sim).load()
    catalog.save()
    assert catalog_of(sim).load()


def test_a_catalog_of_no_operations_blocks_nothing(sim):
    catalog = catalog_of(sim)
    catalog.rebuild([])
    catalog.save()
    assert sim.journal.unfinished() == []
