"""Mutation testing of `journal` and `protocols`: python -m tests.mutation [MODULE...]

Each mutant lives in a forked child, which runs the tests that reach its line until one fails.
Only function bodies are mutated, not constants or default arguments. Needs Linux.
"""

import argparse
import gc
import importlib
import json
import os
import resource
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.mutants import find_live_functions, mutants_of

ROOT = Path(__file__).resolve().parent.parent
TESTS = ["tests/journal", "tests/protocols", "--ignore=tests/protocols/test_proofs.py"]
TESTS += ["tests/fuzz/test_findings.py", "tests/faults/test_drafts.py"]
TESTS += ["tests/support/test_simulated_disk.py"]
TOO_SLOW = "not flipped_bit"


def in_child(work):
    """What the work returns, or None if the child ended early."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with os.fdopen(writing, "w") as pipe:
                json.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return json.loads(answer) if answer else None


class Runner:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, modules, killed_file, scratch):
        self.modules = modules
        self.killed_file = killed_file
        self.scratch = scratch
        self.failed = False
        self.survivors = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item, call):
        # Describing a failure takes longer than most tests do.
        self.failed |= bool(call.excinfo) and not call.excinfo.errisinstance(pytest.skip.Exception)
        outcome = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, item.location, {}, outcome, None, call.when)

    def fails(self, item):
        item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
        return self.failed

    def measure(self):
        """For each test, its CPU seconds and the lines that it reaches."""
        paths = {module.__file__ for module in self.modules}

        def trace(frame, event, argument):
            if frame.f_code.co_filename in paths:
                lines.add((frame.f_code.co_filename, frame.f_lineno))
                return trace
            return None

        measured = []
        for item in self.items:
            lines, start = set(), time.process_time()
            sys.settrace(trace)
            if self.fails(item):
                return item.nodeid
            measured.append((time.process_time() - start, list(lines)))
        return measured

    def first_failure(self, mutant, tests):
        try:
            mutant.apply()
        except Exception as error:
            return f"cannot apply {mutant.name}: {error!r}"
        for limit in resource.RLIMIT_AS, resource.RLIMIT_FSIZE:
            resource.setrlimit(limit, (1 << 30, 1 << 30))
        for test in tests:
            signal.setitimer(signal.ITIMER_PROF, 0.5 + 3 * self.seconds[test])
            signal.alarm(20)
            if self.fails(self.items[test]):
                return [test]
        return []

    def judge(self, mutant, kills):
        lines = range(mutant.node.lineno, mutant.node.end_lineno + 1)
        tests = {test for line in lines for test in self.reaching.get((mutant.path, line), ())}
        if not tests:
            return "not reached"
        order = sorted(tests, key=lambda test: self.seconds[test] / (1 + 4 * kills[test]))
        failure = in_child(lambda: self.first_failure(mutant, order))
        if failure is None:
            return "timed out"
        assert isinstance(failure, list), failure
        kills.update(failure)
        return "killed" if failure else "survived"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session):
        assert not session.testsfailed, "the tests cannot be collected"
        self.items = session.items
        os.chdir(self.scratch)  # where a mutant's stray relative path does no harm
        session.config.pluginmanager.unregister(name="terminalreporter")
        find_live_functions()
        gc.freeze()
        measured = in_child(self.measure)
        assert isinstance(measured, list), f"fails without any mutant: {measured}"
        self.seconds = [seconds for seconds, _ in measured]
        self.reaching = {}
        for test, (_, lines) in enumerate(measured):
            for path, line in lines:
                self.reaching.setdefault((path, line), []).append(test)
        for module in self.modules:
            self.try_module(module)
        return True

    def try_module(self, module):
        verdicts, kills = Counter(), Counter()
        with open(self.killed_file, "a+", encoding="utf-8", buffering=1) as killed:
            killed.seek(0)
            earlier = set(killed.read().splitlines())
            for mutant in mutants_of(module):
                verdict = "killed earlier" if mutant.name in earlier else self.judge(mutant, kills)
                verdicts[verdict] += 1
                if verdict in ("survived", "not reached"):
                    self.survivors += 1
                    print(f"  {verdict}, line {mutant.node.lineno}: {mutant.name}", flush=True)
                elif mutant.name not in earlier:
                    print(mutant.name, file=killed)
        print(f"{module.__name__}: {verdicts.total()} mutants, {dict(verdicts)}", flush=True)


def all_modules():
    paths = sorted([*ROOT.glob("journal/**/[a-z]*.py"), *ROOT.glob("protocols/[a-z]*.py")])
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    return [*(name for name in names if "windows" not in name), "tests.support.simulated_disk"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=all_modules(), metavar="MODULE")
    parser.add_argument("--killed", default=os.devnull, help="a file of mutants not to try again")
    parser.add_argument("-k", default=TOO_SLOW, help="which tests to use, as in pytest")
    options = parser.parse_args()
    modules = [importlib.import_module(name) for name in options.modules]
    killed_file = os.path.abspath(options.killed)
    os.chdir(ROOT)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(modules, killed_file, scratch)
        quiet = ["-qq", "-s", "-pno:cacheprovider", "-pno:logging", "-pno:unraisableexception"]
        arguments = [*TESTS, *quiet, "-k", options.k, f"--basetemp={scratch}/tests"]
        status = pytest.main(arguments, plugins=[runner])
    return int(status) or int(runner.survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
