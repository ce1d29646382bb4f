"""Refusals and holds are values, which programs can tell apart without reading them."""

import pytest

from ccs import api


@pytest.mark.parametrize(
    ("name", "kind"), [("nothing like it", "not_found"), ("log", "ambiguous"), (" ", "invalid")]
)
def test_a_refusal_has_a_kind_and_next_steps(machine, login, name, kind):
    machine.transcript("logout", login.old)
    with pytest.raises(api.Refusal) as raised:
        api.plan_move(api.Workspace(machine.home), name, login.new)
    problem = raised.value.problem

    assert problem.kind == kind and problem.steps
    assert str(raised.value).rstrip(":") == " ".join(map(str, [problem.message, *problem.steps]))


def test_a_programs_own_refusal_reads_as_it_was_written():
    refusal = api.Refusal("Choose:", ["one", "two"])

    assert (str(refusal), refusal.candidates) == ("Choose:", ["one", "two"])


def test_a_hold_has_a_kind_and_the_outcome_has_its_words(machine, login):
    login.rows[0].write_bytes(b"{")
    workspace = api.Workspace(machine.home)
    plan = api.plan_move(workspace, "login", login.new)
    [hold], [held] = plan.held, api.preview(workspace, plan).held

    assert hold.problem.kind == "damaged"
    assert held.why == hold.why and held.why.endswith(" See `ccs doctor`.")


def test_a_diagnosis_is_the_finding_before_its_fix_is_worded(machine, login):
    login.rows[0].write_bytes(b"{")
    workspace = api.Workspace(machine.home)
    [diagnosis, _no_backup], [finding, _] = api.diagnose(workspace), api.doctor(workspace)

    assert (diagnosis.kind, str(diagnosis.fix)) == ("damaged_row", "`ccs repair`")
    assert (finding.kind, finding.fix) == ("damaged_row", "ccs repair")


def test_a_program_can_still_add_plain_words_to_a_plan(machine, login):
    workspace = api.Workspace(machine.home)
    plan = api.plan_move(workspace, "login", login.new)
    plan.notes.append("A note.")
    plan.hold("a subject", "a reason")
    outcome = api.preview(workspace, plan)

    assert plan.held == [("a subject", "a reason")]
    assert outcome.held == [api.Held("a subject", "a reason")] and outcome.notes[-1] == "A note."
