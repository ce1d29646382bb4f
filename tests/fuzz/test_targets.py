"""Keeps the fuzzer's targets and seeds in step with the readers. It needs no atheris."""

import pytest

from tests.fuzz.inputs import seeds
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_accepts_a_sound_input_and_not_a_broken_one(name):
    accepted = [seed for seed in seeds()[name] if TARGETS[name](seed)]
    assert len(accepted) >= 2
    assert not TARGETS[name](accepted[0][:40])


def test_each_kind_of_input_reaches_its_reader_of_packs():
    assert all(map(TARGETS["pack"], seeds()["pack"]))
