"""What a killed save leaves in ccs's own folder goes, and a save under way is left alone."""

import os
import subprocess
import sys

import pytest

from tests.faults.scenarios import Machine, retitle
from tests.support.cli import OWN_FOLDER


@pytest.mark.parametrize("command", [retitle, lambda machine: ["recover"]])
def test_only_the_drafts_of_ended_processes_are_swept(command, tmp_path):
    machine = Machine(tmp_path.resolve() / "home")
    with subprocess.Popen([sys.executable, "-c", ""]) as ended:
        pass
    names = [f"cache.{ended.pid}", f"snapshots/day.zip.{ended.pid}", f"queue/a.json.{ended.pid}"]
    names.append(f"seen.json.{os.getpid()}")
    drafts = [os.path.join(machine.home, OWN_FOLDER, f"{name}.draft") for name in names]
    for draft in drafts:
        machine.write(draft, b"half")
    assert machine.ccs(*command(machine)).code == 0
    assert all(map(os.path.exists, drafts))
    assert machine.ccs(*command(machine), "--apply").code == 0
    assert list(map(os.path.exists, drafts)) == [False, False, False, True]
