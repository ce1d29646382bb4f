"""Made-up homes that back themselves up, and what can be got back from that."""

import json
import os
import time
from pathlib import Path

from ccs import api
from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import HOUR_MS, MadeUpHome, made_up_id
from journal.disk.real import real_disk
from tests.support.cli import OWN_FOLDER, Ccs, fields_of

LOGIN = made_up_id("login")
DAY = 24


class Home(MadeUpHome):
    """Has the project ~/code/shop and the default library. Sessions begin in a terminal."""

    def __init__(self, root, user="ann"):
        super().__init__(real_disk(), str(root.resolve() / user), this_system())
        Path(self.home, DEMO_MARK).write_text('{"format":1}\n')
        self.ccs, self.shop = Ccs(self.home), self.project("shop")
        self.library, self.own = Path(self.home, ".ccs-library"), Path(self.home, OWN_FOLDER)
        self.history = Path(self.config, "history.jsonl")
        self.instructions = Path(self.config, "CLAUDE.md")
        self.settings = Path(self.config, "settings.json")
        self.write(str(self.own / "settings.json"), json.dumps({"machine": user}).encode())

    def put(self, path, text, hours_ago=1):
        return Path(self.write(str(path), text.encode(), hours_ago))

    def path(self, name="login", directory=None):
        return Path(self.transcript_path(name, directory or self.shop))

    def begin(self, name="login", directory=None, said=None, hours_ago=1, **extra):
        extra = {"entrypoint": "cli"} | extra
        return Path(self.transcript(name, directory or self.shop, said, hours_ago, **extra))

    def say(self, text, name="login", hours_ago=0):
        messages = [line for line in lines_of(self.path(name)) if "uuid" in line]
        extra = {"entrypoint": "cli", "parentUuid": messages[-1]["uuid"]}
        with self.path(name).open("ab") as file:
            file.write(self.turns(name, self.shop, [text], hours_ago, len(messages), **extra))

    def memory(self, directory=None):
        return self.path(directory=directory).parent / "memory" / "MEMORY.md"

    def type(self, text, directory=None, name="login"):
        """Add a prompt to the history."""
        fields = {"display": text, "pastedContents": {}, "timestamp": time.time_ns() // 10**6}
        fields |= {"project": directory or self.shop, "sessionId": made_up_id(name)}
        with self.history.open("a", encoding="utf-8") as file:
            print(json.dumps(fields), file=file)

    def fill(self):
        """One session, and one of each extra."""
        self.begin()
        self.put(self.memory(), "The shop sells tea.")
        self.put(self.instructions, "Be brief.")
        self.type("Tell me about login")
        return self

    def turn_ends(self, name="login"):
        """Run the hook without its waits. True if it published."""
        return api.publish_turn(api.Workspace(self.home), made_up_id(name), sleep=lambda _: None)

    def titles(self):
        return {each["title"] for each in self.ccs("library", "--json").json["sessions"]}

    def packs(self, folder=None):
        return set((folder or self.library).rglob("*.tar.zst*"))

    def findings(self):
        return {each["kind"]: each for each in self.ccs("doctor", "--json").json["findings"]}

    def turn_back(self, hours):
        """Make all that the hook has noted so much older."""

        def older(value):
            if isinstance(value, dict):
                return {name: older(each) for name, each in value.items()}
            return (
                value - round(hours * HOUR_MS) if type(value) is int and value > 10**12 else value
            )

        for path in [*self.own.glob("automatic.json"), *self.own.glob("queue/*.json")]:
            path.write_text(json.dumps(older(fields_of(path))))

    def restored(self, source=None):
        """A new home, to which all of this one's backup has been restored."""
        root = Path(self.home).parent
        other = Home(root, f"new{len(os.listdir(root))}")
        other.ccs.applied("restore", "--all", "--from", source or self.library)
        return other


def without_scrypt(monkeypatch):
    """Wrap and unwrap keys at once, where the passphrase's strength is not the point."""
    import pyrage

    def wrap(data, passphrase):
        return b"age-encryption.org/v1\n-> scrypt x 1\n%b\n%b" % (passphrase.encode(), data[::-1])

    def unwrap(wrapped, passphrase):
        *_, known, data = wrapped.split(b"\n", 3)
        if known != passphrase.encode():
            raise pyrage.DecryptError("Decryption failed")
        return data[::-1]

    monkeypatch.setattr(pyrage.passphrase, "encrypt", wrap)
    monkeypatch.setattr(pyrage.passphrase, "decrypt", unwrap)
    monkeypatch.setenv("CCS_PASSPHRASE", "open sesame")


def lines_of(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def said(path):
    contents = (line["message"]["content"] for line in lines_of(path) if "uuid" in line)
    return [each if isinstance(each, str) else each[0]["text"] for each in contents]


def typed(home):
    return [line["display"] for line in lines_of(home.history)] if home.history.exists() else []


def days_idle(path):
    return (time.time() - path.stat().st_mtime) / 86_400


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[-10] ^= 1
    path.chmod(0o600)
    path.write_bytes(data)
