"""The installed `ccs` on the real disk, with a fault at each system call that changes a file."""

import re
import shutil
import sys

import pytest

from protocols import PROTOCOLS
from tests.faults.scenarios import ON_PACKS, ONE, SCENARIOS


def test_every_declared_machine_has_a_scenario():
    assert {name.split()[0] for name in SCENARIOS | ON_PACKS} == set(PROTOCOLS)


if sys.platform == "linux":
    from tests.faults import strace
    from tests.faults.strace import KILL
    from tests.faults.trial import Trial

    HOUSEKEEPING = re.compile(r"\.ccs-journal($|/(ops|catalog|cache|lock|index|health))")
    FAULTS = [KILL, "ENOSPC", "EIO"]
    each_fault = pytest.mark.parametrize("fault", FAULTS)

    def assert_survives(trial, fault, calls, record_property):
        record_property("points", len(calls))
        failures = trial.failures(fault, calls)
        assert not failures, "\n".join(failures)

    def calls_on_transcript(calls, name):
        ours = (call for call in calls if re.fullmatch(rf"~/\.claude/.*/{ONE}\.jsonl", call.path))
        return [call for call in ours if call.name.startswith(name)]

    @pytest.mark.slow
    @pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
    class TestUnderStrace:
        @each_fault
        @pytest.mark.parametrize("kind", SCENARIOS)
        def test_an_operation(self, kind, fault, tmp_path, record_property):
            trial = Trial(tmp_path, kind)
            assert_survives(trial, fault, trial.calls, record_property)

        @pytest.mark.parametrize("kind", ON_PACKS)
        def test_an_operation_on_packs(self, kind, tmp_path, record_property):
            """Every other call takes one of the faults, in turn. The journal's are swept above."""
            trial = Trial(tmp_path, kind)
            calls = [call for call in trial.calls if not HOUSEKEEPING.search(call.path)][::2]
            record_property("points", len(calls))
            turns = (trial.failures(fault, calls[n::3]) for n, fault in enumerate(FAULTS))
            failures = [failure for found in turns for failure in found]
            assert not failures, "\n".join(failures)

        # Between them, these have every kind of effect. A discard has nothing to take back.
        @each_fault
        @pytest.mark.parametrize(
            ("kind", "direction"),
            [
                *((kind, "forward") for kind in ("move", "share", "exclude")),
                *((kind, "back") for kind in ("move", "share", "exclude in format 1")),
            ],
        )
        def test_recovery(self, kind, direction, fault, tmp_path, record_property):
            trial = Trial(tmp_path, kind)
            trial.turn_to_recovery(direction)
            assert_survives(trial, fault, trial.calls, record_property)

        @pytest.mark.parametrize("fault", ["EXDEV", "EPERM"])
        @pytest.mark.parametrize("kind", ["move", "undo"])
        def test_a_refused_link_becomes_a_copy(self, kind, fault, tmp_path, record_property):
            trial = Trial(tmp_path, kind)
            trial.allowed = [trial.after]
            links = [call for call in trial.calls if call.name.startswith("link")]
            assert_survives(trial, fault, links, record_property)

        @pytest.mark.parametrize("kind", ["move", "share"])
        def test_lines_whose_sync_failed_are_written_again(self, kind, tmp_path):
            trial = Trial(tmp_path, kind)
            sync = calls_on_transcript(trial.calls, "fsync")[0]
            assert trial.inject("EIO", sync).code == 1
            recovery = strace.run(trial.home, ["recover"])
            assert recovery.code == 0
            assert calls_on_transcript(recovery.calls, "")[0].name in ("write", "pwrite64")

        @each_fault
        def test_a_move_across_devices(self, fault, tmp_path, record_property):
            trial = Trial(tmp_path, "move", standing=["linkat:error=EXDEV"])
            assert not any(call.name.startswith("link") for call in trial.calls)
            assert_survives(trial, fault, trial.calls, record_property)
