"""What `mirror` promises, over small machines whose few names are made to collide."""

import json
import os
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from hypothesis import HealthCheck, example, given, settings, strategies as st

from ccs import api
from ccs.demo.made_up import HOUR_MS, MadeUpHome, made_up_id
from tests.crash.world import HOME, is_row, workspace
from tests.support.accounts import name_of, row_id
from tests.support.simulated_disk import SimulatedDisk

QUICK = settings(
    max_examples=80,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
    report_multiple_bugs=False,
)
ACCOUNTS = ["work", "play", "team", "club"]
ROWS = ["r", "s", "t"]
# "longer" continues "short", and "other" shares nothing with either.
TURNS = {"short": ["a", "b"], "longer": ["a", "b", "c", "d"], "other": ["x", "y"]}
IDS = {name: row_id(name) for name in ROWS} | {name: made_up_id(name) for name in (*TURNS, "gone")}
NAMES = {identifier: name for name, identifier in IDS.items()}
START_MS = 1_700_000_000_000


class Row(NamedTuple):
    opens: str | None
    used: int | None = 1
    saved: int = 1
    title: str | None = "One"
    archived: bool = False
    color: str | None = None
    damaged: bool = False


hours = st.integers(1, 3)
rows = st.builds(
    Row,
    st.sampled_from([*TURNS, *TURNS, "gone", None]),
    st.sampled_from([1, 2, 3, None]),
    hours,
    st.sampled_from(["One", "Two", "a", None]),
    st.booleans(),
    st.sampled_from([None, "red"]),
    st.sampled_from([False] * 9 + [True]),
)
sidebars = st.tuples(
    st.dictionaries(st.sampled_from(ROWS), rows),
    st.dictionaries(st.sampled_from([*ROWS, *TURNS]), hours, max_size=1),
)
machines = st.lists(sidebars, min_size=2, max_size=4)
positions = st.integers(0, 3)
seldom = st.sampled_from([None] * 8 + [0, 1])


class Flags(NamedTuple):
    update: bool = False
    deletions: bool = False
    skip_archived: bool = False
    app_open: bool = False
    source: int | None = None
    to: int | None = None
    only: str | None = None


flags = st.builds(
    Flags,
    *[st.booleans()] * 3,
    st.sampled_from([False] * 4 + [True]),
    seldom,
    seldom,
    st.sampled_from([None] * 8 + [IDS["r"], "Two"]),
)
steps = st.one_of(
    st.tuples(st.just("mirror"), flags),
    st.tuples(st.just("sync"), positions, positions, st.booleans()),
    st.tuples(st.just("move"), st.sampled_from(list(TURNS))),
    st.tuples(st.just("repair"), positions),
)


class Machine:
    def __init__(self, described, accounts=ACCOUNTS):
        self.disk = SimulatedDisk()
        self.home = MadeUpHome(self.disk, HOME)
        self.accounts = accounts[: len(described)]
        self.sidebars = [self.home.sidebar(account) for account in self.accounts]
        self.shop = self.home.project("shop")
        for name, said in TURNS.items():
            self.home.transcript(name, self.shop, said)
        for sidebar, (listed, markers) in zip(self.sidebars, described, strict=True):
            for name, row in listed.items():
                self._write_row(sidebar, name, row)
            for name, hour in markers.items():
                self._write(f"{sidebar}/deleted_{IDS[name]}", b"%d" % moment(hour), hour)

    def _write(self, path, data, hour):
        self.disk.set_mtime(self.home.write(path, data), moment(hour) * 1_000_000)

    def _write_row(self, sidebar, name, row):
        fields = {
            "sessionId": f"local_{IDS[name]}",
            "cliSessionId": IDS.get(row.opens),
            "cwd": self.shop,
            "lastActivityAt": row.used and moment(row.used),
            "title": row.title,
            "isArchived": row.archived,
            "color": row.color,
        }
        data = json.dumps({key: value for key, value in fields.items() if value is not None})
        path = self.home.row_path(sidebar, name)
        self._write(path, b"\0" * 9 if row.damaged else data.encode(), row.saved)

    def _name(self, position):
        return None if position is None else name_of(self.accounts[position % len(self.accounts)])

    def _run(self, planner, app_open=False):
        """Returns the changes. Planning may refuse; applying what was planned may not."""
        here, plan = workspace(self.disk, app_open), None
        with suppress(api.Refusal):
            plan = planner(here)
        outcome = plan and api.apply(here, plan)
        assert not outcome or outcome.result in ("completed", "nothing_to_do")
        return [(c.action, c.subject, c.detail) for c in outcome.changes] if outcome else []

    def mirror(self, flags):
        ends = self._name(flags.source), self._name(flags.to)
        options = api.MirrorOptions(
            flags.only, *ends, flags.skip_archived, flags.update, flags.deletions, flags.app_open
        )
        return self._run(lambda here: api.plan_mirror(here, options), flags.app_open)

    def sync(self, source, to, update):
        options = api.SyncOptions(self._name(to), self._name(source), update=update)
        return self._run(lambda here: api.plan_sync(here, options))

    def move(self, name):
        target = self.home.project("notes")
        return self._run(lambda here: api.plan_move(here, IDS[name], target))

    def repair(self, position):
        return self._run(lambda here: api.plan_repair(here, store=self._name(position)))

    def files(self):
        return [
            {os.path.basename(path): data for path, data in self.disk.files(sidebar).items()}
            for sidebar in self.sidebars
        ]

    def listed(self):
        """For each sidebar, what each of its readable rows opens."""
        return [
            {
                NAMES.get(name[6:-5], name): NAMES.get(json.loads(data).get("cliSessionId"))
                for name, data in files.items()
                if is_row(name) and data.startswith(b"{")
            }
            for files in self.files()
        ]

    def reachable_turns(self):
        opened = {opens for listed in self.listed() for opens in listed.values()}
        return {turn for opens in opened for turn in TURNS.get(opens, ())}


def moment(hour):
    return START_MS + hour * HOUR_MS


@QUICK
@given(machines, flags, st.permutations(ACCOUNTS))
def test_the_order_of_the_sidebars_does_not_matter(described, flags, accounts):
    first, second = Machine(described), Machine(described, accounts)
    first.mirror(flags), second.mirror(flags)
    assert first.files() == second.files()


@QUICK
@given(machines, flags)
@example(
    [({"t": Row("longer")}, {}), ({"t": Row("short")}, {}), ({}, {"short": 1})],
    Flags(deletions=True),
)
@example(
    [({"t": Row("other")}, {}), ({"s": Row("other")}, {}), ({"s": Row("gone", title="Two")}, {})],
    Flags(update=True, only="Two"),
)
@example(
    [({"r": Row("longer")}, {}), ({"r": Row("other", saved=3, title=None, archived=True)}, {})],
    Flags(update=True, source=0),
)
@example(
    [
        ({"t": Row("short")}, {}),
        ({}, {}),
        ({"t": Row("other", saved=3, title="Two")}, {"short": 2}),
    ],
    Flags(update=True),
)
@example(
    [({"r": Row("other")}, {}), ({}, {}), ({"r": Row("longer", used=2, title="a")}, {})],
    Flags(update=True, to=1),
)
@example(
    [({}, {"t": 1}), ({"s": Row("other", used=None, saved=3), "t": Row("other")}, {})],
    Flags(update=True, deletions=True),
)
def test_a_second_run_plans_nothing(described, flags):
    machine = Machine(described)
    machine.mirror(flags)
    assert machine.mirror(flags) == []


@QUICK
@given(machines, flags)
def test_without_deletions_every_row_stays_and_every_turn_can_be_reached(described, flags):
    machine = Machine(described)
    turns, listed = machine.reachable_turns(), machine.listed()
    machine.mirror(flags._replace(deletions=False))
    assert machine.reachable_turns() >= turns
    assert all(set(old) <= set(new) for old, new in zip(listed, machine.listed(), strict=True))


@QUICK
@given(machines, st.lists(flags, min_size=1, max_size=3))
@example(
    [
        ({"r": Row("other")}, {}),
        ({"r": Row("longer", saved=2)}, {}),
        ({"s": Row("other")}, {}),
        ({}, {"r": 2}),
    ],
    [Flags(update=True), Flags()],
)
def test_a_deleted_session_never_returns(described, runs):
    machine = Machine(described)
    at_first = machine.listed()
    for flags in runs:
        machine.mirror(flags)
    for (own, markers), before, after in zip(described, at_first, machine.listed(), strict=True):
        marked = markers.keys() - own.keys()
        opened = {listed[name] for listed in at_first for name in marked & listed.keys()}
        deleted = (marked | opened) - {None, *before.values()}
        assert not deleted & {*after, *after.values()}


@QUICK
@given(machines, st.lists(steps, min_size=1, max_size=4))
def test_no_mix_of_commands_lists_a_conversation_twice(described, steps):
    machine = Machine(described)
    for command, *arguments in steps:
        before = machine.listed()
        getattr(machine, command)(*arguments)
        for old, new in zip(before, machine.listed(), strict=True):
            added = Counter(new.values()) - Counter(old.values())
            twice = [o for o in added if o in TURNS and list(new.values()).count(o) > 1]
            assert not twice, (old, new)
