"""Benchmarks of `ccs share`, between two homes that see one library."""

import json
import re
import tempfile
import time
from pathlib import Path
from random import Random

from tests.bench.machine import (
    SETTLING_SECONDS,
    TRANSCRIPT_BYTES,
    make_session,
    project_machine,
    transcript_path,
    write_transcript,
)
from tests.bench.measure import Job, run_once
from tests.bench.report import Result
from tests.bench.scenarios import CCS, HUGE_TRANSCRIPT_BYTES, require, rows_of, scenario
from tests.bench.transcripts import Conversation, compact

SHARED_SESSIONS = 1000
START_OF_MESSAGE_ID = re.compile(rb'(?:(?<="uuid":")|(?<="parentUuid":"))[0-9a-f]{8}')


def share(home):
    """The made-up sessions are up to 20 days old, and all of them should count."""
    where = ["--dir", home.parent / "library", "--machine", home.name]
    return [*CCS, "share", *where, "--days", "30", "--apply", "--json"]


def two_homes(folder):
    (Path(folder) / "library").mkdir()
    homes = Path(folder, "desktop"), Path(folder, "laptop")
    (homes[1] / "code" / "project-00").mkdir(parents=True)
    (homes[1] / ".claude" / "sessions").mkdir(parents=True)
    return homes


@scenario("share-idle")
def nothing_new(bench):
    count = max(1, round(SHARED_SESSIONS * bench.scale))

    def compares_them_all(output):
        outcome = json.loads(output)
        require(outcome["result"] == "nothing_to_do", f"the result is {outcome['result']}")
        wanted = {"already_here": count, "already_published": count}
        require(outcome["skipped"] == wanted, f"it skipped {outcome['skipped']}")

    def lists_them_all(output):
        require(all(each.id[:8] in output for each in machine.sessions), "some are not listed")

    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        desktop, laptop = two_homes(folder)
        machine = project_machine(desktop, count)
        for row in rows_of(machine):  # an archived session would not be shared
            row.write_bytes(row.read_bytes().replace(b'"isArchived":true', b'"isArchived":false'))
        for home in (desktop, laptop, laptop):  # publish, import, and publish what was imported
            run_once(share(home), home)
        time.sleep(SETTLING_SECONDS)
        listing, sharing = bench.measure(
            Job([*CCS, "list"], desktop, lists_them_all),
            Job(share(desktop), desktop, compares_them_all),
        )
    name = f"`share`, {count:,} sessions, nothing new (the peer is a warm `ccs list`)"
    yield Result(name, sharing, listing, times_slower=3)


def huge_transcript(home, size):
    """Turns repeat, each time under new ids: it is the ids that `share` keeps in memory."""
    random = Random(0)
    session = make_session(random, home, 0)
    path = write_transcript(random, home, session, TRANSCRIPT_BYTES)
    pieces = START_OF_MESSAGE_ID.split(path.read_bytes())
    with path.open("ab") as file:
        while file.tell() < size:
            file.write((b"%08x" % random.getrandbits(32)).join(pieces))
    return session, path


@scenario("share-huge")
def huge_share(bench):
    size = round(HUGE_TRANSCRIPT_BYTES * bench.scale)

    def step(name, home, source=None, target=None):
        cost, _ = run_once(share(home), home)
        if target:  # what was published is checked by its import
            require(last_message(target) == last_message(source), f"{name}: a turn is missing")
            require(target.stat().st_size >= source.stat().st_size, f"{name}: the copy is short")
        return Result(f"`share` of {size / 1e9:g} GB, {name} (one run)", cost, under_megabytes=150)

    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        desktop, laptop = two_homes(folder)
        session, original = huge_transcript(desktop, size)
        there = session._replace(directory=str(laptop / "code" / "project-00"))
        imported = transcript_path(laptop, there)
        yield step("publishing", desktop)
        yield step("importing", laptop, original, imported)
        conversation = Conversation(Random(1), session)
        conversation.parent = last_message(original)
        with original.open("ab") as file:
            file.writelines(compact(record) + b"\n" for record in conversation.turn())
        yield step("publishing one more turn", desktop)
        yield step("fast-forwarding", laptop, original, imported)


def last_message(path):
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TRANSCRIPT_BYTES))
        return re.findall(rb'"uuid":"([^"]+)"', file.read())[-1].decode()
