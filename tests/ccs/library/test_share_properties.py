"""Three machines, each with its own copy of the library, and an unreliable client between them."""

import itertools
import json
import os

import pytest
from hypothesis import HealthCheck, given, settings, strategies as st

from ccs import api
from ccs.demo.made_up import MadeUpHome, made_up_id
from journal.disk import own_files
from tests.crash.world import LIBRARY, workspace
from tests.support.simulated_disk import SimulatedDisk

NAMES = ["desktop", "laptop", "server"]
CONVERSATIONS = ["one", "two"]


def messages_in(data):
    """Fails on a torn line."""
    lines = [json.loads(line) for line in data.splitlines()]
    return tuple(line["uuid"] for line in lines if "uuid" in line)


def starts_with(messages, earlier):
    return messages[: len(earlier)] == earlier


class Machine:
    def __init__(self, name):
        self.name, self.disk = name, SimulatedDisk()
        self.home = MadeUpHome(self.disk, f"/{name}")
        self.project = self.home.project("app")
        self.own_folder = f"{LIBRARY}/{name}"
        self.versions = {}  # by path: all that it ever published there, oldest first
        self.publications = []  # each a conversation's messages, and its library files by path
        api.use_library(self.workspace(), LIBRARY)
        api.name_machine(self.workspace(), name)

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

    def others_files(self):
        files = self.disk.files(LIBRARY).items()
        return {path: data for path, data in files if not path.startswith(f"{self.own_folder}/")}

    def remember_publications(self):
        for path, data in self.disk.files(self.own_folder).items():
            if self.versions.setdefault(path, [])[-1:] != [data]:
                self.versions[path].append(data)
        for identifier in map(made_up_id, CONVERSATIONS):
            folder = f"{self.own_folder}/{identifier}"
            if files := self.disk.files(folder):
                self.publications.append(
                    (messages_in(files[f"{folder}/{identifier}.jsonl"]), files)
                )


class World:
    def __init__(self):
        self.machines = [Machine(name) for name in NAMES]
        self.turns = itertools.count()
        self.written = {name: [] for name in CONVERSATIONS}  # its messages after each turn
        self.results = {}  # by a turn's last message: the name and bytes of its saved tool result

    def say(self, who, conversation):
        """A turn, if the machine has the conversation or nobody has begun it."""
        machine = self.machines[who]
        earlier = machine.transcript(conversation)
        if self.written[conversation] and not earlier:
            return
        turn, path = next(self.turns), machine.path(conversation)
        said = [f"question {turn}", f"answer {turn}"]
        lines = machine.home.turns(conversation, machine.project, said, entrypoint="cli")
        bookkeeping = b'{"type":"last-prompt","lastPrompt":"question %d"}\n' % turn
        machine.home.write(path, earlier + lines + bookkeeping)
        name, result = f"{turn}.txt", b"the whole result of turn %d" % turn
        machine.home.write(f"{path.removesuffix('.jsonl')}/tool-results/{name}", result)
        self.written[conversation].append(machine.messages(conversation))
        self.results[messages_in(lines)[-1]] = name, result

    def share(self, who):
        machine = self.machines[who]
        before = {name: machine.messages(name) for name in CONVERSATIONS}
        arrived, space = machine.others_files(), machine.workspace()

        outcome = api.apply(space, api.plan_share(space))

        assert outcome.result != "rolled_back"
        assert machine.others_files() == arrived
        for conversation, earlier in before.items():
            messages = machine.messages(conversation)
            assert starts_with(messages, earlier), "a message was lost"
            assert messages == earlier or messages in self.whole_among(arrived), "half-arrived"
            results = dict(self.results[each] for each in messages if each in self.results)
            assert machine.side_files(conversation) == results
        machine.remember_publications()
        return outcome

    def whole_among(self, arrived):
        published = (each for machine in self.machines for each in machine.publications)
        return [messages for messages, files in published if files.items() <= arrived.items()]

    def carry(self, source, target, faults=()):
        """Each fault makes one file stay behind, arrive as it once was, or arrive cut short."""
        versions = self.machines[source].versions
        sent = {path: history[-1] for path, history in versions.items()}
        for position, fault, amount in faults if versions else ():
            path = sorted(versions)[position % len(versions)]
            history = versions[path]
            lines = history[-1].splitlines(keepends=True)
            sent[path] = {
                "late": None,
                "stale": history[amount % len(history)],
                "cut": history[-1][: len(history[-1]) * amount // 10],
                "cut at a line": b"".join(lines[: amount % len(lines)]),
            }[fault]
        for path, data in sent.items():
            if data is not None:
                own_files.save(self.machines[target].disk, path, data, durable=False)

    def hand_over(self, source, distance, faults):
        target = (source + distance) % len(NAMES)
        self.share(source)
        self.carry(source, target, faults)
        self.share(target)
        return target

    def let_everything_arrive(self):
        everyone = range(len(NAMES))
        # One round publishes, one imports, and one publishes what was imported.
        for _ in range(3):
            for who in everyone:
                self.share(who)
            for source, target in itertools.permutations(everyone, 2):
                self.carry(source, target)
        return [self.share(who) for who in everyone]


FAULT = st.tuples(
    st.integers(0, 11),
    st.sampled_from(["late", "stale", "cut", "cut at a line"]),
    st.integers(0, 9),
)
# The person talks, then goes to another machine. Now and then they walk to one without sharing.
VISIT = st.tuples(
    st.lists(st.sampled_from(CONVERSATIONS), min_size=1, max_size=2),
    st.integers(1, 2),
    st.lists(FAULT, max_size=4),
    st.sampled_from([0, 0, 0, 1, 2]),
)
VISITS = st.lists(VISIT, min_size=3, max_size=8)
SEEDED = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)


def check(visits):
    world, who = World(), 0
    for conversations, distance, faults, detour in visits:
        for conversation in conversations:
            world.say(who, conversation)
        who = (world.hand_over(who, distance, faults) + detour) % len(NAMES)

    outcomes = world.let_everything_arrive()

    assert not any(outcome.changes for outcome in outcomes), "it never comes to rest"
    diverged = []
    for conversation, written in world.written.items():
        longest = max(written, key=len, default=())
        held = [machine.messages(conversation) for machine in world.machines]
        published = world.whole_among(world.machines[0].disk.files(LIBRARY))
        for messages in written:
            assert any(starts_with(each, messages) for each in held)
            assert any(starts_with(each, messages) for each in published)
        if all(starts_with(longest, messages) for messages in written):
            assert held == [longest] * len(NAMES)
        else:
            diverged.append(made_up_id(conversation)[:8])
    for outcome in outcomes:
        assert {held.subject[:8] for held in outcome.held} == set(diverged)


@settings(SEEDED, max_examples=25)
@given(VISITS)
def test_nothing_is_lost_or_half_imported_and_all_agree_in_the_end(visits):
    check(visits)


@pytest.mark.slow
@settings(SEEDED, max_examples=200)
@given(VISITS)
def test_the_same_over_many_more_histories(visits):
    check(visits)
