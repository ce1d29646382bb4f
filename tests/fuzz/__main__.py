"""Fuzzes one reader with atheris, which must be installed: python -m tests.fuzz TARGET SECONDS

It stops at the first finding, and leaves that input in a temporary folder.
"""

import argparse
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from random import Random

import atheris

with atheris.instrument_imports(include=["ccs", "journal", "protocols"]):
    import journal.packs.bundle  # these two are loaded on first use, which is too late
    import journal.packs.folder  # noqa: F401
    from tests.fuzz.inputs import seeds, with_an_odd_value
    from tests.fuzz.targets import TARGETS


def mutate(data, longest, seed):
    """Most changes to bytes end in the JSON parser, which atheris cannot see into."""
    random = Random(seed)
    if random.random() < 0.5:
        with suppress(ValueError, RecursionError):
            return with_an_odd_value(data, random)[:longest]
    return atheris.Mutate(data, longest)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("seconds", type=int)
    arguments = parser.parse_args()
    if arguments.seconds < 1:
        parser.error("seconds must be 1 or more")
    # libFuzzer ends the process itself, so nothing here could remove the folder.
    corpus = Path(tempfile.mkdtemp(prefix=f"ccs-fuzz-{arguments.target}-"))
    for number, seed in enumerate(seeds()[arguments.target]):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-max_total_time={arguments.seconds}", f"-artifact_prefix={corpus}/", "-timeout=10"]

    def run(data):
        TARGETS[arguments.target](data)

    command = [sys.argv[0], str(corpus), "-print_final_stats=1", *options]
    atheris.Setup(command, run, custom_mutator=mutate)
    atheris.Fuzz()


main()
