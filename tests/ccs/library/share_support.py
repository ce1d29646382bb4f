"""Made-up machines that share one library."""

import json
import os
import time
from pathlib import Path

from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome, made_up_id
from journal.disk.real import real_disk
from tests.support.cli import Ccs, fields_of, snapshot

LOGIN = made_up_id("login")
FIRST = ["Tell me about login", "Here is login."]
DAY = 24


class Computer(MadeUpHome):
    """Signed in, with the project ~/code/shop. Its session is "login" unless another is named."""

    def __init__(self, root, name):
        root = root.resolve()
        super().__init__(real_disk(), str(root / name), this_system())
        Path(self.home, DEMO_MARK).write_text('{"format":1}\n')
        self.ccs, self.library = Ccs(self.home), root / "library"
        self.shop, self.work = self.project("shop"), self.sidebar(name)
        self.sign_in(name)
        self.library.mkdir(exist_ok=True)
        settings = {"library": str(self.library), "machine": name}
        self.write(f"{self.home}/.ccs-journal/settings.json", json.dumps(settings).encode())
        self.entry = self.library / name / LOGIN
        self.copy, self.record = self.entry / f"{LOGIN}.jsonl", self.entry / "record.json"
        self.login = Path(self.transcript_path("login", self.shop))
        self.login_row = Path(self.row_path(self.work, "login"))

    def begin(self, name="login", hours_ago=1, **row):
        self.transcript(name, self.shop, hours_ago=hours_ago)
        self.row(self.work, name, self.shop, hours_ago=hours_ago, **row)

    def say(self, *texts):
        lines = self.turns("login", self.shop, texts, 0.5, len(said(self.login)))
        last = [line["uuid"] for line in lines_of(self.login) if "uuid" in line][-1]
        with self.login.open("ab") as file:
            file.write(lines.replace(b'"parentUuid":null', b'"parentUuid":"%b"' % last.encode()))

    def open_login(self):
        """This process stands in for the CLI."""
        record = {"pid": os.getpid(), "sessionId": LOGIN, "startedAt": time.time() * 1000}
        path = Path(self.config, "sessions", f"{os.getpid()}.json")
        path.write_text(json.dumps(record))
        return path

    def share(self, *arguments):
        result = self.ccs("share", *arguments, "--apply", "--json")
        assert result.code == 0 and not result.json["held"], result
        return result.json

    def held(self, *arguments):
        """Why a change held something back. It must leave Claude's files as they were."""
        before = snapshot(self.home)
        result = self.ccs(*(arguments or ["share"]), "--apply", "--json")
        assert result.json["held"] and result.code != 0, result
        assert snapshot(self.home) == before
        return "\n".join(f"{each['subject']}: {each['why']}" for each in result.json["held"])

    def published(self):
        return {fields_of(path)["title"] for path in self.entry.parent.glob("*/record.json")}


def pair(root):
    return Computer(root, "desk"), Computer(root, "laptop")


def published_pair(root):
    desk, laptop = pair(root)
    desk.begin()
    desk.share()
    return desk, laptop


def shared_pair(root):
    desk, laptop = published_pair(root)
    laptop.share()
    return desk, laptop


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def said(path):
    contents = (line["message"]["content"] for line in lines_of(path) if "uuid" in line)
    return [each if isinstance(each, str) else each[0]["text"] for each in contents]


def files_in(folder):
    return {path: file for path, file in snapshot(folder).items() if file.data is not None}


def hours_old(path):
    return (time.time() - path.stat().st_mtime) / 3600
