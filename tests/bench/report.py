"""Results as Markdown tables."""

import os
import platform
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.bench.measure import Cost


class Result(NamedTuple):
    """One line of the table: our cost, the peer's for the same job, and any targets."""

    name: str
    cost: Cost
    peer: Cost | None = None
    times_faster: float | None = None
    times_slower: float | None = None
    times_smaller: float | None = None
    under_megabytes: float | None = None
    grown_from: tuple[Cost, float] | None = None  # an earlier cost, and how the rows grew since
    other_growth: tuple[str, float, float] | None = None  # what grew, by how much, and the limit
    floor: Cost | None = None

    @property
    def speed_ratio(self):
        return self.peer.seconds / self.cost.seconds

    @property
    def memory_ratio(self):
        return self.peer.megabytes / self.cost.megabytes

    def targets(self):
        """Each target in words, and whether it is met."""
        if self.times_faster:
            yield f"{self.times_faster}x faster", self.speed_ratio >= self.times_faster
        if self.times_slower:
            ratio = 1 / self.speed_ratio
            yield f"{ratio:.1f}x the time, at most {self.times_slower}x", ratio <= self.times_slower
        if self.times_smaller:
            yield f"1/{self.times_smaller} of the memory", self.memory_ratio >= self.times_smaller
        if self.under_megabytes:
            yield f"under {self.under_megabytes} MB", self.cost.megabytes < self.under_megabytes
        if self.grown_from:
            earlier, limit = self.grown_from
            for what, now, before in zip(["time", "memory"], self.cost, earlier, strict=True):
                yield f"{now / before:.1f}x the {what}, at most {limit:g}x", now / before <= limit
        if self.other_growth:
            what, ratio, limit = self.other_growth
            yield f"{ratio:.2f}x the {what}, at most {limit:g}x", ratio <= limit


class Figure(NamedTuple):
    """One line of the second table: any quantity, another to compare it with, and any targets."""

    name: str
    unit: str
    value: float
    other: float | None = None
    beside: str = "by restic"  # what `other` is
    times: float | None = None  # the most that it may be, as a multiple of `other`
    under: float | None = None
    at_most: float | None = None

    def targets(self):
        """Each target in words, and whether it is met."""
        if self.times and self.other:
            yield f"at most {self.times:g}x", self.value <= self.times * self.other
        if self.under:
            yield f"under {self.under:g} {self.unit}", self.value < self.under
        if self.at_most:
            yield f"at most {self.at_most:g} {self.unit}", self.value <= self.at_most


def figure_table(figures):
    header = ["Figure", "Value", "Compared with", "Ratio", "Target"]
    return markdown([header, ["---", *["--:"] * 3, "---"], *map(figure_cells, figures)])


def figure_cells(figure):
    def amount(value):
        places = {"s": 3, "files": 0}.get(figure.unit, 1)
        return f"{value:,.{places}f} {figure.unit}"

    other = "" if figure.other is None else f"{amount(figure.other)} {figure.beside}"
    ratio = f"{figure.value / figure.other:.2f}x" if figure.other else ""
    return [figure.name, amount(figure.value), other, ratio, verdicts(figure)]


def verdicts(result):
    return "; ".join(f"{text}: {'met' if met else '**missed**'}" for text, met in result.targets())


def table(results):
    header = ["Run", "Time", "Memory", "Peer time", "Peer memory", "Faster", "Smaller"]
    header += ["Floor", "Target"]
    return markdown([header, ["---", *["--:"] * 7, "---"], *map(cells, results)])


def markdown(lines):
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def cells(result):
    comparison = [""] * 4
    if result.peer:
        ratios = f"{result.speed_ratio:.1f}x", f"{result.memory_ratio:.1f}x"
        comparison = [*cost_cells(result.peer), *ratios]
    least = result.floor and result.floor.seconds
    floor = least and f"{result.cost.seconds / least:.1f}x {least:.3f} s"
    return [result.name, *cost_cells(result.cost), *comparison, floor or "", verdicts(result)]


def cost_cells(cost):
    return f"{cost.seconds:.3f} s", f"{cost.megabytes:.0f} MB"


def hardware():
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{processor()}, {os.cpu_count()} cores, {memory:.0f} GiB; "
        f"{platform.system()} {platform.machine()}, Python {platform.python_version()}"
    )


def processor():
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or "unknown processor"
