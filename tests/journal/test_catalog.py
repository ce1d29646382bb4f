"""A change reads no more with many finished operations, and misses no unfinished one for it."""

import os
import shutil
from pathlib import Path

import pytest

from journal.catalog import Catalog
from journal.engine import Unfinished
from tests.journal.rig import Rig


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
        assert "".join(log.intent.summary for log in rig.journal.foreground()) == expected
        create(rig, chr(ord(expected[0]) + 1))


def test_an_operation_that_a_release_without_the_catalog_left_still_blocks(rig, tmp_path):
    create(rig, "a")
    other = Rig(rig.disk, str(tmp_path / "other"))
    log = other.killed_before("committed", [other.edit("row", None, b"new")])
    shutil.copytree(log.folder, os.path.join(rig.journal.ops_folder, log.op_id))
    with pytest.raises(Unfinished, match=log.op_id):
        create(rig, "b")


def test_a_sample_of_format_1_is_read(rig):
    sample = Path(__file__).parents[1] / "samples" / "catalog-1"
    shutil.copytree(sample, rig.journal.folder, dirs_exist_ok=True)
    catalog = Catalog(rig.disk, rig.journal.ops_folder)
    catalog._ops_stamp = lambda: (1, 2)
    assert catalog.load()
    assert [each.op_id for each in catalog.newest_first()] == ["1b2c3d4e", "0a1b2c3d"]
    assert catalog.totals.background == [("2c3d4e5f", 1798000000002, 900)]
