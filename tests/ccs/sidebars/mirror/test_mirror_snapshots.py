"""The daily snapshot, and the files of `mirror` that later versions must still read."""

import shutil
import zipfile
from pathlib import Path

import pytest

from ccs import api
from ccs.stored import Baseline
from tests.support.accounts import row_id
from tests.support.cli import CHECKOUT, OWN_FOLDER, edit_row, fields_of

SAMPLES = CHECKOUT / "tests" / "samples" / "format-1"


@pytest.fixture
def folder(machine):
    return Path(machine.home, OWN_FOLDER, "snapshots")


def test_one_snapshot_a_day_is_taken_before_writing(ccs, two, folder):
    row = two.session("login")
    ccs("mirror")
    assert not folder.exists()
    ccs.applied("mirror"), two.session("cart"), ccs.applied("mirror")
    (path,) = folder.iterdir()
    with zipfile.ZipFile(path) as archive:
        (member,) = (each for each in archive.infolist() if each.filename != "index.json")
        assert archive.read(member) == row.read_bytes()
        assert member.compress_type == zipfile.ZIP_DEFLATED


def test_the_newest_ten_are_kept_and_no_other_file_is_removed(ccs, two, folder):
    folder.mkdir(parents=True)
    old, own = [f"2020-01-{day:02}.zip" for day in range(1, 13)], ["1 keep.zip", "mine.zip"]
    for name in (*old, *own):
        (folder / name).write_bytes(b"")
    two.session("login")
    ccs.applied("mirror")
    names = {path.name for path in folder.iterdir()}
    assert names & {*old, *own} == {*old[3:], *own} and len(names) == 12


def test_a_snapshot_that_cannot_be_saved_stops_nothing(ccs, machine, two, folder):
    machine.write(str(folder), b"in the way")
    two.session("login")
    assert "snapshot could not be saved" in " ".join(ccs.applied("mirror")["notes"])


@pytest.mark.parametrize("mishap", [Path.unlink, lambda row: row.write_bytes(b"\0" * 9)])
def test_repair_draws_on_the_newest_sound_snapshot(ccs, two, folder, mishap):
    row = two.session("login", title="Only in the row", isStarred=True)
    original = row.read_bytes()
    ccs.applied("mirror")
    (folder / "2999-01-01.zip").write_bytes(b"PK torn")
    (two.home / row.name).unlink(), mishap(row)
    ccs.applied("repair")
    assert row.read_bytes() == original


def test_the_sample_snapshot_opens_whole(ccs, two, folder):
    shutil.copytree(SAMPLES / "snapshots", folder)
    two.transcript("login"), two.transcript("cart")
    ccs.applied("repair")
    rows = [fields_of(two.work / f"local_{row_id(name)}.json") for name in ("login", "cart")]
    assert [(row["title"], row["cwd"]) for row in rows] == [("login", two.shop), ("cart", two.shop)]
    assert rows[0]["isStarred"] and rows[1]["isArchived"]


def test_the_sample_baseline_opens_whole(ccs, machine, two):
    path = machine.write(
        str(Path(machine.home, OWN_FOLDER, "baseline.json")),
        (SAMPLES / "baseline.json").read_bytes(),
    )
    assert api.Workspace(machine.home).stores.load(Baseline).agreed == fields_of(path)["agreed"]
    changed = two.session("login", hours_ago=9, title="New", isArchived=True, isStarred=False)
    unchanged = two.row("login", two.home)
    edit_row(unchanged, isStarred=True)
    ccs.applied("mirror", "--update")
    for row in map(fields_of, (changed, unchanged)):
        assert (row["title"], row["isArchived"], row["isStarred"]) == ("New", True, False)
