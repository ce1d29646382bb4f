"""A seeded sample of what `python -m tests.judge` tries in full."""

from collections import defaultdict
from random import Random

import pytest

from tests.judge.trial import CLOCKS, Case, Court
from tests.judge.written import SCRIPTS
from tests.support.real_cli import why_unavailable


@pytest.fixture(params=SCRIPTS)
def court(request, tmp_path):
    if reason := why_unavailable():
        pytest.skip(reason)
    return Court(tmp_path, request.param)


def test_an_undamaged_one_has_no_finding_and_a_lost_parent_is_mended(court):
    assert {court.hear(Case(clock)) for clock in CLOCKS} == {"harmless"}
    last_prompt = [case for case in court.cases() if case.damage == "hung_from_progress"][-1]
    assert court.hear(last_prompt._replace(damage="parent_missing")) == "mended"


@pytest.mark.slow
def test_ccs_foretells_and_mends_each_damage(court):
    by_damage, random = defaultdict(list), Random(0)
    for case in court.cases():
        by_damage[case.damage].append(case)

    verdicts = {court.hear(c) for cases in by_damage.values() for c in random.sample(cases, 2)}

    assert verdicts >= {"harmless", "mended"}
