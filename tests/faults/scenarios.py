"""A small case of every kind of operation. Each prepares a home and returns the command."""

import json
import os
from pathlib import Path

from ccs.core.workspace import DEMO_MARK
from ccs.demo.made_up import MadeUpHome, made_up_id
from journal.disk.real import real_disk
from tests.support.cli import Ccs, edit_row

ONE = made_up_id("one")


class Machine(MadeUpHome):
    """One session, which the first of two sidebars lists."""

    def __init__(self, home):
        super().__init__(real_disk(), str(home))
        self.write(os.path.join(home, DEMO_MARK), b'{"format":1}\n')
        self.ccs = Ccs(self.home)
        self.directory = self.project("a")
        self.work, self.play = self.sidebar("work"), self.sidebar("play")
        self.sign_in("work")
        self.session = Path(self.transcript("one", self.directory))
        self.listing = self.row(self.work, "one", self.directory)
        self.library = os.path.join(home, "library")

    def join_library(self, library, name):
        for setting in (("use", library), ("name", name)):
            assert self.ccs("library", *setting).code == 0

    def publish(self):
        self.join_library(self.library, "here")
        self.ccs.applied("share")

    def go_on_elsewhere(self):
        """Another machine imports the session, adds a turn, and publishes."""
        other = Machine(Path(self.home).with_name("elsewhere"))
        other.session.unlink()
        other.join_library(self.library, "there")
        other.ccs.applied("share")
        turn = other.turns("one", other.directory, ["And then?"], hours_ago=0.5, first=2)
        other.write(str(other.session), other.session.read_bytes() + turn, hours_ago=0.5)
        other.ccs.applied("share")


def move(machine):
    side_folder = machine.session.with_suffix("")
    machine.write(f"{side_folder}/agent-1.jsonl", b'{"subagent":"of one"}\n')
    return "move", ONE, machine.project("b")


def undo(machine):
    machine.ccs.applied("move", ONE, machine.project("b"))
    return ("undo",)


def sync(machine):
    return "sync", "--to", made_up_id("play")


def update(machine):
    machine.row(machine.play, "one", machine.directory, hours_ago=2, title="older")
    return *sync(machine), "--update"


def repoint(machine):
    machine.transcript("two", machine.directory)
    return "repoint", "--only", ONE, "--to", made_up_id("two")


def new_row(machine):
    return "new-row", "--to", ONE, "--store", made_up_id("play")


def retitle(machine):
    return "retitle", "--only", ONE, "--title", "renamed"


def repair(machine):
    """It mends a row, and joins the halves of a split session."""
    first = Path(machine.transcript("two", machine.directory, entrypoint="cli"))
    last_id = json.loads(first.read_bytes().splitlines()[-1])["uuid"]
    turn = machine.turns("two", machine.project("b"), ["And then?"], first=2, parentUuid=last_id)
    machine.write(machine.transcript_path("two", machine.project("b")), turn)
    machine.row(machine.play, "one", machine.directory)
    machine.write(machine.listing, b"\0" * 20)
    return ("repair",)


def mirror(machine):
    machine.row(machine.play, "one", machine.directory, hours_ago=2)
    edit_row(machine.listing, title="renamed")
    machine.disk.set_mtime(machine.listing, machine.session.stat().st_mtime_ns)
    return "mirror", "--update"


def tidy(machine):
    return "tidy", "--older-than", "0"


def share(machine):
    """It imports a turn, and publishes a session."""
    machine.publish()
    machine.go_on_elsewhere()
    machine.transcript("two", machine.directory)
    return ("share",)


def restore(machine):
    machine.publish()
    machine.session.unlink()
    return "library", "restore", ONE


def prune(machine):
    machine.publish()
    machine.go_on_elsewhere()
    return "library", "prune", "--days", "0"


def exclude(machine):
    machine.publish()
    return "library", "exclude", ONE


def library_move(machine):
    machine.publish()
    return "library", "move", os.path.join(machine.home, "library2")


def hook(machine):
    machine.join_library(machine.library, "here")
    machine.write(os.path.join(machine.config, "settings.json"), b'{"theme": "dark"}\n')
    return "library", "hook", "install"


_ALL = [move, undo, sync, update, repoint, new_row, retitle, repair, mirror, tidy]
_ALL += [share, restore, prune, exclude, library_move, hook]
SCENARIOS = {prepare.__name__.replace("_", "-"): prepare for prepare in _ALL}
