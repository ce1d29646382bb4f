"""Crashes as each log format left them. A sample is every file of a made-up machine, by path.

Format 1 plans could replace or drop a transcript for one with the same ids, here a trimmed one.
"""

import json
import os
from pathlib import Path

import pytest

from ccs import api
from ccs.claude.locations import System
from journal import codec
from journal.disk import own_files
from journal.disk.private_names import parse_private_name
from tests.support.simulated_disk import SimulatedDisk

SAMPLES = Path(__file__).parents[2] / "samples"


def crashed(sample):
    disk = SimulatedDisk()
    own_files.make_folders(disk, "/desk/code/shop")
    for path, text in json.loads((SAMPLES / f"{sample}.json").read_bytes()).items():
        own_files.save(disk, path, text.encode())
    workspace = api.Workspace("/desk", disk=disk, system=System.LINUX, processes=lambda system: [])
    return workspace, disk


def texts_in_reach(workspace, disk):
    sessions = api.list_sessions(workspace).sessions
    paths = [session.path for session in sessions] + list(disk.files("/library"))
    return b"".join(disk.read(path) for path in paths if path.endswith(".jsonl"))


if os.name == "posix":

    @pytest.mark.parametrize(
        "sample", ["share-staged", "share-published", "share-committed", "prune-committed"]
    )
    def test_a_format_1_plan_justifies_no_removal(sample):
        workspace, disk = crashed(f"format-1/crashed/{sample}")
        [local] = api.list_sessions(workspace).sessions
        if sample.startswith("prune"):
            disk.unlink(local.path)
        recovery = api.recover(workspace, apply=True)
        assert recovery.result == ("completed" if "committed" in sample else "rolled_back")
        assert bool(recovery.held) == ("committed" in sample)
        api.apply(workspace, api.plan_repair(workspace))
        assert not any(map(parse_private_name, disk.files()))
        assert b"Here is login." in texts_in_reach(workspace, disk)
        assert b"[trimmed]" in texts_in_reach(workspace, disk)

    @pytest.mark.parametrize(
        ("format", "last_phases"), [(1, ["stamped"]), (2, ["stamped", "remembered"])]
    )
    def test_a_log_opens_whole_and_ends_on_the_machine_that_began_it(format, last_phases):
        workspace, disk = crashed(f"format-{format}/crashed/import-committed")
        [log] = workspace.journal().unfinished()
        written = [json.loads(line)["entry"] for line in disk.read(log.path).splitlines()]
        assert json.loads(codec.encode(log.entries)) == written
        assert api.recover(workspace, apply=True).result == "completed"
        phases = [entry.phase for entry in workspace.journal().operations()[0].entries]
        assert phases[3:] == ["committed", "retiring", *last_phases, "completed"]
        [session] = api.list_sessions(workspace).sessions
        assert [turn.text for turn in api.turns(workspace, session)][-1] == "And then?"
        settings = json.loads(disk.read("/desk/.ccs-journal/settings.json"))
        assert settings["maps"] == {"/old": "/desk/code/shop"}
