"""A small change, and its undo, after few operations and after many."""

import json
import tempfile
from pathlib import Path

from ccs import api
from tests.bench.machine import project_machine
from tests.bench.measure import Job, run_once
from tests.bench.report import Result
from tests.bench.scenarios import CCS, require, rows_of, scenario

FEW, MANY = 5, 5000
SLOWDOWN = 1.2  # room for noise


@scenario("history")
def after_many_operations(bench):
    many = max(FEW, round(MANY * bench.scale))
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        machines = [with_history(Path(folder, f"{n:09}"), n) for n in (FEW, many)]
        for name, job in ("retitle", retitle_job), ("undo", undo_job):
            short, long = bench.measure(*map(job, machines))
            yield Result(f"`{name} --apply`, after {FEW:,} operations", short)
            yield Result(f"`{name} --apply`, after {many:,}", long, grown_from=(short, SLOWDOWN))


def with_history(home, operations):
    machine = project_machine(home, 1)
    workspace = api.Workspace(home, processes=lambda system: [])
    for number in range(operations):
        api.apply(workspace, api.plan_retitle(workspace, machine.sessions[0].id, f"Old {number}"))
    require(len(api.operations(workspace)) == operations, "some operations did not run")
    return machine


def retitling(machine, title):
    return [*CCS, "retitle", "--only", machine.sessions[0].id, "--title", title, "--apply"]


def has_title(machine, title):
    def check(output):
        (row,) = rows_of(machine)
        require(json.loads(row.read_bytes())["title"] == title, f"the title is not {title}")

    return check


def retitle_job(machine):
    def prepare():
        run_once(retitling(machine, "Before"), machine.home)

    return Job(retitling(machine, "New"), machine.home, has_title(machine, "New"), prepare)


def undo_job(machine):
    def prepare():
        run_once(retitling(machine, "A mistake"), machine.home)

    return Job([*CCS, "undo", "--apply"], machine.home, has_title(machine, "New"), prepare)
