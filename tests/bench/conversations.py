"""Reading every conversation for `doctor`, and transcripts of a million records."""

import json
import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from tests.bench.machine import SETTLING_SECONDS
from tests.bench.measure import Job
from tests.bench.report import Result
from tests.bench.scenarios import CCS, GROWTH, require, scenario
from tests.bench.transcripts import compact
from tests.bench.varied import Chat, varied_home

SESSIONS, SIZE, RECORDS = 400, 500_000_000, 1_000_000
ROOM_FOR_NOISE = 1.3
DECODE_EVERY_LINE = """
import glob, os, msgspec
decode, lines = msgspec.json.Decoder().decode, 0
for path in glob.glob(os.environ["HOME"] + "/.claude/projects/*/*.jsonl"):
    with open(path, "rb") as file:
        for line in file:
            lines += bool(decode(line))
print(lines)
"""
# `doctor` exits with 1 when it finds a problem, which is its job here.
DOCTOR = ["/bin/sh", "-c", '"$@"; test $? -le 1', "sh", *CCS, "doctor", "--json"]


def first_doctor(home, broken):
    def finds_the_broken(output):
        found = [f["session_id"] for f in json.loads(output)["findings"] if f["turns"]]
        require(found == broken, f"found {found} broken, not {broken}")

    def forget():
        shutil.rmtree(home / ".ccs-journal", ignore_errors=True)

    return Job(DOCTOR, home, finds_the_broken, forget)


@scenario("doctor-first")
def doctor_first(bench):
    size = round(SIZE * bench.scale)
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        home = Path(folder)
        chat = varied_home(home, round(SESSIONS * bench.scale), size)[0]
        chat.conversation.parent = "lost"
        chat.conversation.session = chat.conversation.session._replace(last_activity=time.time())
        chat.add_turn()
        time.sleep(SETTLING_SECONDS)
        first = first_doctor(home, [chat.id])
        decode = Job([sys.executable, "-c", DECODE_EVERY_LINE], home, lambda n: require(int(n), n))
        bare, cold, warm = bench.measure(decode, first, first._replace(prepare=lambda: None))
    name = f"The first `doctor` of {size / 1e6:g} MB (the peer is a bare decode)"
    yield Result(name, cold, bare, times_slower=3, under_megabytes=150)
    yield Result("The next `doctor`", warm)


# By a record's number and the count of all, the number of its parent.
SHAPES = {
    "a chain": lambda number, count: number - 1 if number else None,
    "a cycle": lambda number, count: (number - 1) % count,
    "a chain broken at every prompt": lambda number, count: number - 1 if number % 2 else -1,
}


def shaped(home, shape, count):
    chat = Chat(home, 0)
    with chat.path.open("wb") as file:
        for number in range(count):
            parent, role = SHAPES[shape](number, count), ("user", "assistant")[number % 2]
            record = {
                "parentUuid": parent if parent is None else f"{parent}-{number * (parent < 0)}",
                "type": role,
                "message": {"role": role, "content": f"Turn {number}"},
                "uuid": f"{number}-0",
                "timestamp": datetime.fromtimestamp(1.7e9 + 10 * number, UTC).isoformat(),
                "cwd": chat.conversation.session.directory,
            }
            file.write(compact(record) + b"\n")
    return first_doctor(home, [chat.id] * ("broken" in shape))


@scenario("doctor-long")
def doctor_long(bench):
    many = round(RECORDS * bench.scale)
    for shape in SHAPES:
        with tempfile.TemporaryDirectory(dir=bench.work) as folder:
            jobs = [shaped(Path(folder, str(n)), shape, n) for n in (many // GROWTH, many)]
            small, large = bench.measure(*jobs)
        name = f"`doctor` on {shape}, {many:,} records against {many // GROWTH:,}"
        yield Result(name, large, grown_from=(small, GROWTH * ROOM_FOR_NOISE))
