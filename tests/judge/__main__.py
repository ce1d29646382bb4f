"""Try every damage at every line against the real CLI. Exits 1 if `ccs` is wrong about any."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.judge.trial import Court
from tests.judge.written import SCRIPTS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.judge", description=__doc__)
    parser.add_argument("scripts", nargs="*", help=f"any of: {', '.join(SCRIPTS)} (default: all)")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try every Nth case")
    arguments, is_right = parser.parse_args(), True
    for script in arguments.scripts or SCRIPTS:
        verdicts = Counter()
        with tempfile.TemporaryDirectory() as folder:
            court = Court(Path(folder), script)
            for case in list(court.cases())[:: arguments.every]:
                try:
                    verdicts[court.hear(case)] += 1
                except AssertionError as failure:
                    verdicts["wrong"] += 1
                    print(script, case, str(failure)[:500], flush=True)
        print(script, verdicts.total(), dict(verdicts), flush=True)
        is_right &= not verdicts["wrong"]
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
