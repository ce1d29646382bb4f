import importlib
import inspect
import pkgutil
import runpy
from types import SimpleNamespace

import pytest
from crosshair.core_and_libs import analyze_function, run_checkables
from crosshair.options import AnalysisKind, AnalysisOptionSet
from crosshair.statespace import MessageType

import protocols
from journal import replay
from journal.protocol import Protocol
from protocols import PROTOCOLS
from tests.protocols import contracts

OPTIONS = AnalysisOptionSet(
    analysis_kind=[AnalysisKind.PEP316], per_condition_timeout=120, report_all=True
)
# Replay sees only the table, so machines that differ in name alone share one proof.
MACHINES = {}
for declared in (each for current in PROTOCOLS.values() for each in current.versions.values()):
    shape = declared.phases, declared.table, tuple(map(declared.work.get, declared.phases))
    MACHINES.setdefault(shape, []).append(declared)

LINES_KEPT = contracts.a_file_counts_as_held_exactly_if_its_lines_are_kept_in_order
PLANTED = {
    "an interruption outranks the commit": (
        "if replayed.committed or (forward != NOWHERE and not interrupted):",
        "if forward != NOWHERE and not interrupted:",
        contracts.committed_never_rolls_back,
    ),
    "the commit is forgotten at the next record": (
        "committed = committed or current == table.commit",
        "committed = current == table.commit",
        contracts.committed_never_rolls_back,
    ),
    "a rollback counts as a commit": (
        "current == table.commit",
        "current >= table.commit",
        contracts.every_operation_reaches_an_end,
    ),
    "the commit counts one record early": (
        "current == table.commit",
        "current == table.commit - 1",
        contracts.uncommitted_never_completes,
    ),
    "an interruption is ignored": (
        "forward != NOWHERE and not interrupted",
        "forward != NOWHERE",
        contracts.uncommitted_never_completes,
    ),
    "there is no way back": (
        "return table.back[replayed.phase]",
        "return NOWHERE",
        contracts.every_operation_reaches_an_end,
    ),
    "an unknown phase matches a missing transition": (
        "if phase == NOWHERE:",
        "if False:",
        contracts.exactly_the_illegal_logs_are_refused,
    ),
    "an illegal record ends the replay quietly": (
        "else:\n            return None",
        "else:\n            break",
        contracts.exactly_the_illegal_logs_are_refused,
    ),
    "the record after the commit is skipped": (
        "        return forward\n",
        "        return table.forward[forward] if replayed.phase == table.commit else forward\n",
        contracts.irreversible_work_waits_for_a_record_after_the_commit,
    ),
    "order and repeats are ignored": ("unused = iter(kept)", "unused = list(kept)", LINES_KEPT),
    "one kept line is enough": ("                break", "                return True", LINES_KEPT),
    "a missing line is passed over": ("return False", "continue", LINES_KEPT),
    "the last line is not sought": ("line in wanted:", "line in list(wanted)[:-1]:", LINES_KEPT),
}


def verdict(contract):
    (message,) = run_checkables(analyze_function(contract, OPTIONS))
    return message


def assert_confirmed(contract):
    message = verdict(contract)
    assert message.state is MessageType.CONFIRMED, message.message


@pytest.mark.parametrize("contract", contracts.ON_EVERY_MACHINE, ids=lambda each: each.__name__)
@pytest.mark.parametrize(
    "alike",
    [
        pytest.param(alike, marks=[] if PROTOCOLS["share"] in alike else pytest.mark.slow)
        for alike in MACHINES.values()
    ],
    ids=lambda alike: "+".join(each.name for each in alike),
)
def test_the_contract_is_confirmed(alike, contract, monkeypatch):
    """The quick suite proves only the machine that has every phase."""
    monkeypatch.setattr(contracts, "protocol", alike[0])
    assert_confirmed(contract)


def test_the_contract_on_comparing_lines_is_confirmed():
    assert_confirmed(LINES_KEPT)


@pytest.mark.slow
@pytest.mark.parametrize("bug", PLANTED)
def test_a_planted_bug_is_caught(bug, tmp_path, monkeypatch):
    right, wrong, contract = PLANTED[bug]
    source = inspect.getsource(replay)
    assert source.count(right) == 1, "replay.py has changed: plant this bug anew"
    copy = tmp_path / "planted.py"
    copy.write_text(source.replace(right, wrong), encoding="utf-8")
    monkeypatch.setattr(contracts, "core", SimpleNamespace(**runpy.run_path(str(copy))))
    monkeypatch.setattr(contracts, "protocol", PROTOCOLS["move"])
    message = verdict(contract)
    assert message.state is MessageType.POST_FAIL, message.message


def test_every_declared_machine_is_proved():
    found = pkgutil.walk_packages(protocols.__path__, "protocols.")
    modules = [importlib.import_module(module.name) for module in found]
    values = [value for module in modules for value in vars(module).values()]
    current = [value for value in (*values, *protocols._DECLARED) if isinstance(value, Protocol)]
    declared = {each for protocol in current for each in protocol.versions.values()}
    assert declared == {protocol for alike in MACHINES.values() for protocol in alike}
