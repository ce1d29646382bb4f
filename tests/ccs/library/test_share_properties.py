"""Machines with a copy of the library each, and an unreliable sync client between them.

Two are up to date, one may still write format 1, and the first may be cloned on the way.
"""

import copy
import itertools
import json
import os
from contextlib import suppress
from unittest import mock

import pytest
from hypothesis import HealthCheck, event, example, given, settings, strategies as st

from ccs import api
from ccs.demo.made_up import MadeUpHome, made_up_id
from ccs.library.publishing import merging
from ccs.messages import HoldBack
from journal import own_files
from tests.ccs.library.share_support import (
    content_of,
    give_one_key,
    library_of,
    publish_in_format_1,
)
from tests.crash.world import LIBRARY, workspace
from tests.support.simulated_disk import SimulatedDisk

NAMES = ["desktop", "laptop", "server"]
CONVERSATIONS = ["one", "two"]
EIGHT_DAYS_NS = 8 * 86_400 * 10**9


def messages_in(data):
    """Fails on a torn line."""
    lines = [json.loads(line) for line in data.splitlines()]
    return tuple(line["uuid"] for line in lines if "uuid" in line)


def starts_with(messages, earlier):
    return messages[: len(earlier)] == earlier


def all_within(earlier, later):
    return all(any(starts_with(each, messages) for each in later) for messages in earlier)


class Machine:
    def __init__(self, name, is_old=False):
        self.name, self.is_old, self.disk = name, is_old, SimulatedDisk()
        self.home = MadeUpHome(self.disk, f"/{name}")
        self.project = self.home.project("app")
        self.sent = {}  # by path: each change that it made there, as a time and bytes or None
        self.as_of = {}  # by path: the time of the change that it has in full
        api.use_library(self.workspace(), LIBRARY)
        api.name_machine(self.workspace(), name)

    def clone(self):
        twin = copy.copy(self)
        twin.disk, twin.sent, twin.as_of = self.disk.after_kill(), {}, dict(self.as_of)
        twin.home = MadeUpHome(twin.disk, self.home.home)
        return twin

    def workspace(self):
        return workspace(self.disk, home=self.home.home)

    def path(self, conversation):
        return self.home.transcript_path(conversation, self.project)

    def transcript(self, conversation):
        path = self.path(conversation)
        return self.disk.read(path) if self.disk.stat(path) else b""

    def messages(self, conversation):
        return messages_in(self.transcript(conversation))

    def side_files(self, conversation):
        files = self.disk.files(self.path(conversation).removesuffix(".jsonl"))
        return {os.path.basename(path): data for path, data in files.items()}

    def receive(self, path, data):
        if data is not None:
            own_files.save(self.disk, path, data, durable=False)
        elif self.disk.stat(path):
            self.disk.unlink(path)


class World:
    def __init__(self, kind):
        self.encrypted = kind.startswith("encrypted")
        self.machines = [Machine(name, name == "server" and "old" in kind) for name in NAMES]
        if self.encrypted:
            give_one_key(*(machine.workspace() for machine in self.upgraded))
        self.clock = itertools.count(1)
        self.written = {name: [] for name in CONVERSATIONS}  # its messages after each turn
        self.results = {}  # by a turn's last message: the name and bytes of its saved tool result
        self.whole = set()  # the messages of every copy that was published
        self.warnings, self.publishers, self._read = [], set(), {}

    @property
    def upgraded(self):
        return [machine for machine in self.machines if not machine.is_old]

    def say(self, machine, conversation):
        """A turn, if the machine has the conversation or nobody has begun it."""
        earlier, written = machine.transcript(conversation), self.written[conversation]
        if written and not earlier:
            return
        turn, path = next(self.clock), machine.path(conversation)
        said = [f"question {turn}", f"answer {turn}"]
        lines = machine.home.turns(conversation, machine.project, said, 2, entrypoint="cli")
        bookkeeping = b'{"type":"last-prompt","lastPrompt":"question %d"}\n' % turn
        machine.home.write(path, earlier + lines + bookkeeping, 2)
        name, result = f"{turn}.txt", b"the whole result of turn %d" % turn
        machine.home.write(f"{path.removesuffix('.jsonl')}/tool-results/{name}", result, 2)
        self.results[messages_in(lines)[-1]] = name, result
        if not (machine.is_old and self.encrypted):  # or it must never reach the others
            written.append(machine.messages(conversation))

    def check_results(self, found, messages):
        needed = dict(self.results[each] for each in messages if each in self.results)
        # What a clone builds inside a merged pack has that pack's later side files as well.
        allowed = dict(self.results.values()) if len(self.machines) > 3 else needed
        assert needed.items() <= found.items() <= allowed.items()

    def restorable(self, machine):
        """The messages of each copy that its library gives in full, with their tool results."""
        found = set()
        for name, identifier in itertools.product(NAMES, map(made_up_id, CONVERSATIONS)):
            files = frozenset(machine.disk.files(f"{LIBRARY}/{name}/{identifier}").items())
            if (key := (files, machine.is_old)) not in self._read:
                self._read[key] = set(self._read_copies(machine.workspace(), name, identifier))
            found |= self._read[key]
        return found

    def _read_copies(self, space, name, identifier):
        for each in library_of(space).store.copies_of(name, identifier):
            with suppress(HoldBack):
                files = content_of(space, each)
                messages = messages_in(files.pop(each.record.transcript.path))
                sides = {os.path.basename(path): data for path, data in files.items()}
                self.check_results(sides, messages)
                yield messages

    def restorable_once_all_has_arrived(self):
        observer = self.machines[0].clone()
        for source in self.machines:
            self.carry(source, observer)
        return self.restorable(observer)

    def run(self, machine, planner):
        """Applies a plan, and hands what that did to the library to the sync client."""
        before, space, outcome = machine.disk.files(LIBRARY), machine.workspace(), None
        if machine.is_old:
            publish_in_format_1(space)
        else:
            outcome = api.apply(space, planner(space))
            assert outcome.result != "rolled_back" and not outcome.refusal
            self.warnings += outcome.warnings
        after = machine.disk.files(LIBRARY)
        for path in sorted(before.keys() | after.keys()):
            if before.get(path) != after.get(path):
                assert path.startswith(f"{LIBRARY}/{machine.name}/")
                is_rewritten = path in before and path in after
                assert machine.is_old or not is_rewritten, "a published file was changed"
                machine.as_of[path] = next(self.clock)
                machine.sent.setdefault(path, []).append((machine.as_of[path], after.get(path)))
        return outcome

    def share(self, machine):
        before = {name: machine.messages(name) for name in CONVERSATIONS}
        arrived, sent = self.restorable(machine), set(machine.sent)

        outcome = self.run(machine, api.plan_share)

        self.publishers |= {machine} if machine.sent.keys() - sent else set()
        for conversation, earlier in before.items():
            messages = machine.messages(conversation)
            assert starts_with(messages, earlier), "a message was lost"
            assert messages == earlier or messages in arrived & self.whole, "half-arrived"
            self.check_results(machine.side_files(conversation), messages)
            self.whole.add(messages)
        return outcome

    def tidy(self, machine, chore):
        """Nothing that could be restored may be lost, here or once everything has arrived."""
        if machine.is_old:
            return
        if chore == "discard":
            for path, node in machine.disk.tree(LIBRARY).items():
                machine.disk.set_mtime(path, node.mtime_ns - EIGHT_DAYS_NS)
        planner = {"undo": api.plan_undo, "prune": lambda space: api.plan_prune(space, 0)}
        here, everywhere = self.within_reach(machine), self.restorable_once_all_has_arrived()
        stored = self.restorable(machine)
        try:
            outcome = self.run(machine, planner.get(chore, api.plan_merge))
        except api.Refusal as refusal:
            assert chore == "undo", refusal
            return
        event(f"{chore}: {'changes' if outcome.changes else 'nothing'}")
        assert all_within(here, self.within_reach(machine))
        assert all_within(stored, self.restorable(machine))
        # A clone that has not been heard of may build on what is pruned. It then publishes afresh.
        if chore != "prune" or len(self.machines) == 3:
            assert all_within(everywhere, self.restorable_once_all_has_arrived())

    def within_reach(self, machine):
        return (self.restorable(machine) | set(map(machine.messages, CONVERSATIONS))) - {()}

    def carry(self, source, target, faults=(), only_deletions=False):
        """Each fault makes one file stay behind, arrive as it once was, or arrive cut short."""
        due = {p: h for p, h in source.sent.items() if h[-1][0] > target.as_of.get(p, 0)}
        paths = sorted(due, key=lambda path: -due[path][-1][0])
        faulty = {paths[at % len(paths)]: fault for at, *fault in (faults if paths else ())}
        for path, history in due.items():
            (time, data), (fault, amount) = history[-1], faulty.get(path, (None, 0))
            if fault == "late" or (only_deletions and data is not None):
                continue
            if fault == "stale":
                time, data = history[amount % len(history)]
            if fault == "cut" and data:
                time, data = target.as_of.get(path, 0), data[: len(data) * amount // 10]
            if time >= target.as_of.get(path, 0):
                target.as_of[path] = time
                target.receive(path, data)

    def let_everything_arrive(self):
        # Rounds publish, import and publish that; a clone's turns reach its twin through a third.
        for _ in range(8):
            for source, target in itertools.permutations(self.machines, 2):
                self.carry(source, target)
            start = next(self.clock)
            outcomes = list(filter(None, map(self.share, self.machines)))
            merges = [self.run(machine, api.plan_merge) for machine in self.upgraded]
            if next(self.clock) == start + 1 and not any(o.changes for o in outcomes + merges):
                return outcomes
        raise AssertionError("it never comes to rest")


FAULT = st.tuples(st.integers(0, 7), st.sampled_from(["late", "stale", "cut"]), st.integers(0, 9))
CHORES = ["merge", "merge", "discard", "discard", "prune", "clone"]
# Only a copy that is behind can be pruned, and only that or an import can be undone.
ON_ARRIVAL = [[], [], ["prune"], ["prune", "undo"], ["share", "undo"], ["share", "share", "prune"]]
# The person talks and tidies, then goes to another machine. Now and then they walk on from that.
VISIT = st.fixed_dictionaries(
    {
        "turns": st.lists(st.sampled_from(["one", *CONVERSATIONS]), min_size=1, max_size=5),
        "chores": st.lists(st.sampled_from(CHORES), max_size=3),
        "distance": st.integers(1, 3),
        "faults": st.lists(FAULT, max_size=3),
        "only_deletions": st.sampled_from([False, False, False, True]),
        "on_arrival": st.sampled_from(ON_ARRIVAL),
        "detour": st.sampled_from([0, 0, 0, 1, 2]),
    }
)
VISITS = st.lists(VISIT, min_size=3, max_size=7)
KINDS = st.sampled_from(["plain", "encrypted", "plain, one old", "encrypted, one old"])
SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)


def visit(turns, chores=(), distance=1, only_deletions=False):
    plain = {"faults": [], "on_arrival": [], "detour": 0, "only_deletions": only_deletions}
    return {"turns": turns, "chores": chores, "distance": distance, **plain}


def make_visits(world, visits):
    machines = world.machines
    here = machines[0]
    for each in visits:
        for conversation in each["turns"]:
            world.say(here, conversation)
            world.share(here)
        for chore in each["chores"]:
            if chore != "clone":
                world.tidy(here, chore)
            elif len(machines) == 3 and machines[0].sent:
                machines.append(machines[0].clone())
        there = machines[(machines.index(here) + each["distance"]) % len(machines)]
        world.carry(here, there, each["faults"], each["only_deletions"])
        for chore in each["on_arrival"]:
            world.share(there) if chore == "share" else world.tidy(there, chore)
        world.share(there)
        here = machines[(machines.index(there) + each["detour"]) % len(machines)]


# With the real limits, a history would need many times the turns to reach a merge.
@mock.patch.multiple(merging, _MOST_PACKS=2, _MOST_LARGE_PACKS=1)
def check(kind, visits):
    world = World(kind)
    make_visits(world, visits)

    outcomes = world.let_everything_arrive()

    published, expected = world.restorable(world.machines[0]), set()
    for conversation, written in world.written.items():
        longest = max(written, key=len, default=())
        held = [machine.messages(conversation) for machine in world.upgraded]
        assert all_within(written, published)
        if all_within(written, [longest]):
            assert set(held) == {longest}
        else:
            expected.add(made_up_id(conversation)[:8])
    if world.encrypted and any(
        machine.is_old and len(machine.sent) > 1 for machine in world.machines
    ):
        expected.add("Machine ")
    subjects = [{held.subject[:8] for held in outcome.held} for outcome in outcomes]
    assert subjects[1] == expected and all(each <= expected for each in subjects)
    twins = world.machines[::3]
    both_wrote = len(twins) == 2 and twins[1] in world.publishers
    is_said = any("id is shared" in warning for warning in world.warnings)
    assert is_said <= (len(twins) == 2) and both_wrote <= is_said
    event(f"{kind}{', cloned' * both_wrote}{', diverged' * bool(expected - {'Machine '})}")


# The twin goes on from a state that the first then merges over; the deletions arrive first.
CLONED_BEFORE_A_MERGE = [
    visit(["one"], ["clone"], distance=0),
    visit(["one"] * 3, ["merge", "discard"], distance=3, only_deletions=True),
    visit(["one"] * 3, ["merge", "discard"], distance=2),
]


@settings(SEEDED, max_examples=4)
@given(KINDS, VISITS)
@example("encrypted", CLONED_BEFORE_A_MERGE)
def test_nothing_is_lost_or_half_imported_and_all_agree_in_the_end(kind, visits):
    check(kind, visits)


@pytest.mark.slow
@settings(SEEDED, max_examples=30)
@given(KINDS, VISITS)
def test_the_same_over_many_more_histories(kind, visits):
    check(kind, visits)
