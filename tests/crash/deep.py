"""The long profile of the crash test. It uses only the simulated disk.

A history is one distinct crashed state, recovered and checked. The search goes on after a failure,
and ends with a tally of failures and the shortest story of each sort, as a script.
"""

import argparse
import math
import sys
import time
import traceback
from collections import Counter

from hypothesis import seed, settings
from hypothesis.stateful import run_state_machine_as_test

from tests.crash.explorer import Depth, Failure, tally
from tests.crash.machine import SEARCH, Crashes
from tests.crash.scripts import MORE_OPERATIONS, PACK_HAZARDS, RERUNS, play

ROUND = settings(SEARCH, max_examples=10, stateful_step_count=12, derandomize=False)
DEEP = Depth(samples=6, second_crashes=0.02)
# Few crashes of each operation, and so many more operations and actors in the same time.
WIDE = Depth(steps=0.15, power_cuts=0.1)


class Findings:
    def __init__(self):
        self.counts = Counter()
        self.first_seen = {}
        self.shortest = {}

    def add(self, failure, story, trouble):
        later = filter(None, (trouble.during, trouble.between)) if failure.disturbed else ()
        actors = " and ".join(type(actor).__name__ for actor in later) or "no actor since the plan"
        sort = failure.kind, failure.op_type, actors
        self.counts[sort] += 1
        self.first_seen.setdefault(sort, tally["histories"] + 1)
        told = [*(f"{step!r}," for step in story), f"crashed at {failure.phase}"]
        told.append(ascii(str(failure.error))[:400])
        if not isinstance(failure.error, AssertionError):
            told += traceback.format_tb(failure.error.__traceback__)[-3:]
        self.shortest[sort] = min(self.shortest.get(sort, told), told, key=len)

    def show(self):
        for sort, told in sorted(self.shortest.items()):
            print("\n" + ", ".join(sort), *told, sep="\n    ")
        if self.counts:
            print("\nhistories  the first  failure")
        for sort, count in sorted(self.counts.items()):
            print(f"{count:9,}  {self.first_seen[sort]:9,}  {', '.join(sort)}")


def search(number, chosen_depth, findings):
    @seed(number)
    class GoingOn(Crashes):
        depth = chosen_depth

        def on_failure(self, failure):
            findings.add(failure, self.story, self.trouble)

        def operate(self, trouble, planner, *arguments, **options):
            self.trouble = trouble
            try:
                super().operate(trouble, planner, *arguments, **options)
            except Exception as error:
                self.on_failure(Failure(error, planner.__name__, "no step", disturbed=True))

    run_state_machine_as_test(GoingOn, settings=ROUND)


def play_scripts(words):
    """Every step of the scripts on packs, of which the suite crashes only a sample."""
    for name, script in (MORE_OPERATIONS | PACK_HAZARDS | RERUNS).items():
        if words in name:
            play(script, Depth(second_crashes=0.01), True)
            print(f"{name}: {tally['histories']:,} histories so far", flush=True)


def main():
    parser = argparse.ArgumentParser("python -m tests.crash.deep", description=__doc__)
    parser.add_argument("histories", type=int, nargs="?", default=1_000_000)
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("--wide", action="store_true", help="crash each operation at few steps")
    parser.add_argument("--seconds", type=float, default=math.inf, help="stop after this CPU time")
    parser.add_argument("--scripts", nargs="?", const="", metavar="WORDS", help="play these")
    options, findings = parser.parse_args(), Findings()
    if options.scripts is not None:
        return play_scripts(options.scripts)
    number = options.first_seed
    while tally["histories"] < options.histories and time.process_time() < options.seconds:
        search(number, WIDE if options.wide else DEEP, findings)
        seconds, failed = time.process_time(), findings.counts.total()
        print(
            f"seed {number}, {seconds:.0f} s, {failed} of {tally['histories']:,} failed", flush=True
        )
        number += 1
    print(dict(tally))
    findings.show()
    return bool(findings.counts)


if __name__ == "__main__":
    sys.exit(main())
