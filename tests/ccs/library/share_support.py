"""Made-up machines that share one library."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

from msgspec import structs

from ccs import api
from ccs.claude.locations import this_system
from ccs.core.workspace import DEMO_MARK, Workspace
from ccs.demo.made_up import MadeUpHome, made_up_id
from ccs.library import keys
from ccs.library.files import files_of
from ccs.library.library import open_library
from ccs.library.settings import with_identity
from ccs.sidebars.row_fields import for_other_machine
from ccs.stored import Key, Settings
from journal import Slice, own_files, pack_bytes, packed_path
from journal.disk.real import real_disk
from journal.packs.streams import unpacking
from tests.support.cli import Ccs, snapshot

LOGIN = made_up_id("login")
FIRST = ["Tell me about login", "Here is login."]
DAY = 24


class Computer(MadeUpHome):
    """Signed in, with the project ~/code/shop. Its session is "login" unless another is named."""

    def __init__(self, root, name, folder=None, library=None):
        root = root.resolve()
        super().__init__(real_disk(), str(root / (folder or name)), this_system())
        Path(self.home, DEMO_MARK).write_text('{"format":1}\n')
        self.ccs, self.library = Ccs(self.home), library or root / "library"
        self.shop, self.work = self.project("shop"), self.sidebar(name)
        self.sign_in(name)
        self.library.mkdir(exist_ok=True)
        settings = {"library": str(self.library), "machine": name}
        self.write(f"{self.home}/.ccs-journal/settings.json", json.dumps(settings).encode())
        self.entry = self.library / name / LOGIN
        # These two are there only after `share_in_format_1`.
        self.copy, self.record = self.entry / f"{LOGIN}.jsonl", self.entry / "record.json"
        self.login = Path(self.transcript_path("login", self.shop))
        self.login_row = Path(self.row_path(self.work, "login"))

    def clone(self, library=None):
        """Another computer with this one's name, id and "login", as from a copy of its home."""
        twin = Computer(Path(self.home).parent, self.entry.parent.name, "twin", library)
        own = (Path(each.home, ".ccs-journal") for each in (self, twin))
        shutil.copytree(*own, ignore=shutil.ignore_patterns("ops"), dirs_exist_ok=True)
        twin.login.parent.mkdir(parents=True)
        shutil.copy2(self.login, twin.login)
        shutil.copy2(self.login_row, twin.login_row)
        return twin

    def let_days_pass(self, days):
        """For its packs of "login"."""
        for pack in self.packs() if days else ():
            os.utime(pack, (pack.stat().st_mtime - days * DAY * 3600,) * 2)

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

    def share_in_format_1(self, **facts):
        publish_in_format_1(Workspace(self.home), **facts)

    def published(self):
        """The titles of its sessions in the library."""
        return {copy.record.title for copy in library_of(Workspace(self.home)).own_copies}

    def copies(self, name="login"):
        """Its copies of a session, one for each version, the newest first."""
        return library_of(Workspace(self.home)).own(made_up_id(name))

    def stored(self, name="login", version=0):
        """The files of one of those copies, by their paths in it."""
        return content_of(Workspace(self.home), self.copies(name)[version])

    def stored_transcript(self, name="login", version=0):
        return self.stored(name, version)[f"{made_up_id(name)}.jsonl"]

    def stored_said(self, name="login", version=0):
        return said(self.stored_transcript(name, version))

    def packs(self, name="login"):
        """Its packs of a session, the oldest first."""
        return sorted((self.entry.parent / made_up_id(name)).glob("v*/[0-9]*.tar.zst*"))

    def misstate(self, **facts):
        """Writes the newest pack of "login" again, with these facts in its record."""
        workspace, path = Workspace(self.home), self.packs()[-1]
        disk, folder = workspace.disk, str(path.parent)
        record = disk.packs(folder).records[str(path)]
        sources = [packed_path(folder, p.path, p.size, p.digest) for p in record.pieces]
        slices = [
            Slice(piece, source, lambda source=source: disk.open(source))
            for piece, source in zip(record.pieces, sources, strict=True)
        ]
        record = structs.replace(record, about=record.about | facts)
        path.write_bytes(b"".join(pack_bytes(record, slices, library_of(workspace).secret)))


def talk(computer, turns, text="Turn", hours_ago=2):
    """Each turn is published by itself. The session has then been quiet for `hours_ago`."""
    for _ in range(turns):
        computer.say(f"{text} {len(said(computer.login))}")
        os.utime(computer.login, (time.time() - hours_ago * 3600,) * 2)
        workspace = Workspace(computer.home)
        api.apply(workspace, api.plan_share(workspace, api.ShareOptions(publish_only=True)))


def merge(computer, after_days=0):
    computer.let_days_pass(after_days)
    outcome = api.merge_packs(Workspace(computer.home))
    assert not outcome.held and not outcome.refusal
    return outcome


def library_of(workspace):
    return open_library(workspace, workspace.stores.load(Settings))


def content_of(workspace, copy):
    store = library_of(workspace).store
    return {file.path: workspace.disk.read(store.fetch(copy, file)) for file in copy.record.files}


def give_one_key(*workspaces):
    """Makes their library an encrypted one. The key's file is a stand-in, since scrypt is slow."""
    secret = keys.new_secret()
    for workspace in workspaces:
        key = Key(library_of(workspace).folder, keys.key_name(secret), secret, b"wrapped")
        keys.keep(workspace, key)
        own_files.save(workspace.disk, os.path.join(key.library, key.name), key.wrapped)


def encrypt(*computers):
    give_one_key(*(Workspace(computer.home) for computer in computers))


def publish_in_format_1(workspace, **facts):
    """Writes every session as releases before format 2 did: whole files, and then a record."""
    disk, survey = workspace.disk, workspace.survey()
    settings = with_identity(workspace.stores.load(Settings))
    workspace.stores.save(settings)
    own_folder = library_of(workspace).own_folder

    def save(data, *names):
        path = os.path.join(own_folder, *names)
        if not disk.stat(path) or disk.read(path) != data:
            own_files.save(disk, path, data, durable=False)

    save(json.dumps({"id": settings.machine_id, "format": 1}).encode(), "machine.json")
    for session in (each for each in survey.sessions if each.transcript):
        files, row = [], next(iter(session.rows), None)
        for local in files_of(survey, session, settings):
            save(data := disk.read(local.path), session.id, *local.relative.split("/"))
            digest, time_ns = hashlib.sha256(data).hexdigest(), local.stat.mtime_ns
            files.append(
                {"path": local.relative, "size": len(data), "digest": digest, "mtime_ns": time_ns}
            )
        record = {
            "id": session.id,
            "machine_id": settings.machine_id,
            "directory": session.directory,
            "home": survey.locations.home,
            "title": session.title,
            "entrypoint": session.transcript.facts.entrypoint,
            "branch": session.transcript.facts.branch,
            "git": None,
            "row": row and for_other_machine(json.loads(disk.read(row.path))),
            "row_mtime_ns": row.stat.mtime_ns if row else 0,
            "last_used": session.last_activity,
            "live_at": None,
            "messages": disk.read(session.transcript.path).count(b'"uuid":'),
            "files": files,
            "format": 1,
        }
        save(json.dumps(record | facts).encode(), session.id, "record.json")


def pair(root):
    return Computer(root, "desk"), Computer(root, "laptop")


def published_pair(root, format=2):
    """`format` is that of the desk's copy."""
    desk, laptop = pair(root)
    desk.begin()
    desk.share() if format == 2 else desk.share_in_format_1()
    return desk, laptop


def shared_pair(root, format=2):
    desk, laptop = published_pair(root, format)
    laptop.share()
    return desk, laptop


def lines_of(path):
    """The records in a file, or in its bytes."""
    data = path if isinstance(path, bytes) else Path(path).read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def said(path):
    contents = (line["message"]["content"] for line in lines_of(path) if "uuid" in line)
    return [each if isinstance(each, str) else each[0]["text"] for each in contents]


def unpacked(path):
    """The tar archive in a plain pack."""
    with unpacking(real_disk(), str(path), []) as archive:
        return archive.read()


def files_in(folder):
    return {path: file for path, file in snapshot(folder).items() if file.data is not None}


def hours_old(path):
    return (time.time() - path.stat().st_mtime) / 3600
