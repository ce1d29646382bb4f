"""Measure ccs on a made-up machine, on Linux or macOS. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.bench import (  # noqa: F401
    backup,
    conversations,
    history,
    machine,
    mirroring,
    picking,
    report,
    searching,
    sharing,
)
from tests.bench.measure import BenchmarkError
from tests.bench.scenarios import PEER_NAME, PEER_VERSION, SCENARIOS, Bench


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", help=f"any of: {', '.join(SCENARIOS)} (default: all)")
    add("--peer", type=Path, help=f"a virtual environment with {PEER_NAME} (default: make one)")
    add("--work", type=Path, help="keep the generated machine here, and reuse it")
    add("--scale", type=float, default=1, help="multiplies the sessions, and the size moved")
    add("--runs", type=int, default=5, help="timed runs of each command (default: 5)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(SCENARIOS):
        parser.error(f"no benchmark {', '.join(sorted(unknown))}; there are {', '.join(SCENARIOS)}")
    if arguments.scale <= 0 or arguments.runs <= 0:
        parser.error("--scale and --runs must be above zero")
    return arguments


def conditions(bench):
    rows = round(machine.ROWS_PER_SIDEBAR * bench.scale)
    transcripts = round(machine.TRANSCRIPTS * bench.scale)
    return (
        f"{machine.SIDEBARS} sidebars of {rows} rows of {machine.ROW_BYTES // 1000} KB, and "
        f"{transcripts} transcripts of {machine.TRANSCRIPT_BYTES // 1000} KB. "
        f"The peer is {PEER_NAME} {PEER_VERSION}.\n"
        f"Time is the median of {bench.runs} runs and memory the highest peak RSS. "
        "The page cache is warm in every run, the cold one too."
    )


def main():
    arguments = parse_arguments()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        work = (arguments.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        peer = arguments.peer and arguments.peer.resolve()
        bench = Bench(work, peer, arguments.scale, arguments.runs)
        for name in arguments.names or SCENARIOS:
            print(f"Measuring {name}", file=sys.stderr)
            try:
                results += SCENARIOS[name](bench)
            except BenchmarkError as error:
                return f"{name}: {error}"
    if costs := [each for each in results if isinstance(each, report.Result)]:
        print(report.table(costs), conditions(bench), sep="\n\n", end="\n\n")
    if figures := [each for each in results if isinstance(each, report.Figure)]:
        print(report.figure_table(figures), end="\n\n")
        print(f"What is repeated is the median of {bench.runs} runs. The page cache is warm.")
    print(f"Hardware: {report.hardware()}.")
    return 0 if all(met for result in results for _, met in result.targets()) else 1


if __name__ == "__main__":
    sys.exit(main())
