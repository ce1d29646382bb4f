"""Inputs that the fuzzer found to be accepted, though they are not safe to use."""

import json

import pytest

from tests.fuzz.inputs import seeds
from tests.fuzz.targets import TARGETS

FINDINGS = {
    "a held group past the plan's last": ("log", b'"group":1', b'"group":2'),
    "a held group before the plan's first": ("log", b'"group":1', b'"group":-1'),
    "a time that no calendar holds": ("log", b"1767225600002", b"%d" % 10**30),
    "NaN beside a cut emoji": ("row", b'"default"', b"NaN"),
    "a number too large beside a cut emoji": ("row", b'"default"', b"1e999"),
}


@pytest.mark.parametrize(("name", "sound", "odd"), FINDINGS.values(), ids=FINDINGS)
def test_a_finding_is_refused(name, sound, odd):
    seed = next(seed for seed in seeds()[name] if sound in seed and rb"\ud83d" in seed)
    assert TARGETS[name](seed)
    assert not TARGETS[name](seed.replace(sound, odd))


def test_an_empty_file_with_the_digest_of_another():
    seed = next(seed for seed in seeds()["pack"] if b'"size": 9,' in seed)
    assert TARGETS["pack"](seed)
    assert not TARGETS["pack"](seed.replace(b'"size": 9,', b'"size": 0,'))


@pytest.mark.parametrize("year", [1960, 9999])
def test_a_message_from_a_year_that_windows_cannot_show(year):
    line = {"uuid": "a", "timestamp": f"{year}-01-01T00:00:00Z"}
    assert TARGETS["transcript"](json.dumps(line).encode())


def test_a_row_from_a_year_that_windows_cannot_show():
    fields = json.loads(seeds()["row"][0]) | {"lastActivityAt": 9e13}
    assert TARGETS["row"](json.dumps(fields).encode())
