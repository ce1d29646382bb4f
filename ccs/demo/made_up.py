import os
import time
import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from ccs.claude.locations import System
from ccs.claude.transcript.folder_names import folder_name
from journal import Disk, codec, own_files

HOUR_MS = 3_600_000
_APP_FOLDERS = {
    System.MACOS: ("Library", "Application Support", "Claude"),
    System.WINDOWS: ("AppData", "Roaming", "Claude"),
}


def made_up_id(name: str) -> str:
    """A UUID that is always the same for the same name."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, name))


def _ago(hours: float) -> int:
    return time.time_ns() // 1_000_000 - round(hours * HOUR_MS)


class MadeUpHome:
    """Writes Claude's files into a scratch home on any disk. Ids are derived from short names."""

    def __init__(self, disk: Disk, home: str, system: System = System.LINUX) -> None:
        self.disk, self.home = disk, home
        self.config = os.path.join(home, ".claude")
        self.data_dir = os.path.join(home, *_APP_FOLDERS.get(system, (".config", "Claude")))
        own_files.make_folders(disk, os.path.join(self.config, "sessions"))

    def write(self, path: str, data: bytes, hours_ago: float = 1) -> str:
        """Save a file as if that had happened hours ago, and return its path."""
        own_files.save(self.disk, path, data, durable=False)
        self.disk.set_mtime(path, _ago(hours_ago) * 1_000_000)
        return path

    def project(self, name: str) -> str:
        """Make a project's directory under `~/code`, and return its path."""
        path = os.path.join(self.home, "code", *name.split("/"))
        own_files.make_folders(self.disk, path)
        return path

    def transcript_path(self, name: str, directory: str) -> str:
        """Where Claude Code would file this session."""
        folder = os.path.join(self.config, "projects", folder_name(directory))
        return os.path.join(folder, made_up_id(name) + ".jsonl")

    def turns(
        self,
        name: str,
        directory: str,
        said: Sequence[str],
        hours_ago: float = 1,
        first: int = 0,
        **extra: Any,
    ) -> bytes:
        """Transcript lines, the person's and the model's in turn. Equal turns have equal ids."""
        moment = datetime.fromtimestamp(_ago(hours_ago) / 1000, UTC)
        lines, parent = [], None
        for number, text in enumerate(said, first):
            role = "assistant" if number % 2 else "user"
            reply = {"model": "claude-sonnet-4-5", "content": [{"type": "text", "text": text}]}
            record = {
                "parentUuid": parent,
                "isSidechain": False,
                "type": role,
                "message": {"role": role, **(reply if number % 2 else {"content": text})},
                "uuid": (parent := made_up_id(f"{number} {text}")),
                "timestamp": moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
                "entrypoint": "claude-desktop",
                "cwd": directory,
                "sessionId": made_up_id(name),
                "gitBranch": "main",
                **extra,
            }
            lines.append(codec.encode(record) + b"\n")
        return b"".join(lines)

    def transcript(
        self,
        name: str,
        directory: str,
        said: Sequence[str] | None = None,
        hours_ago: float = 1,
        **extra: Any,
    ) -> str:
        """Write a session's transcript, and return its path."""
        said = said or [f"Tell me about {name}", f"Here is {name}."]
        lines = self.turns(name, directory, said, hours_ago, **extra)
        return self.write(self.transcript_path(name, directory), lines, hours_ago)

    def sidebar(self, account: str, org: str | None = None) -> str:
        """Make an account's sidebar folder, and return its path."""
        ids = made_up_id(account), made_up_id(f"{org or account} org")
        path = os.path.join(self.data_dir, "claude-code-sessions", *ids)
        own_files.make_folders(self.disk, path)
        return path

    def row_path(self, sidebar: str, name: str) -> str:
        """Where a sidebar would keep this session's row."""
        return os.path.join(sidebar, f"local_{made_up_id(f'row {name}')}.json")

    def row(
        self,
        sidebar: str,
        name: str,
        directory: str,
        opens: str | None = None,
        hours_ago: float = 1,
        **extra: Any,
    ) -> str:
        """Write a row, and return its path. A field given as None is left out."""
        path = self.row_path(sidebar, name)
        fields = {
            "sessionId": os.path.basename(path).removesuffix(".json"),
            "cliSessionId": made_up_id(opens or name),
            "cwd": directory,
            "originCwd": directory,
            "createdAt": _ago(hours_ago),
            "lastActivityAt": _ago(hours_ago),
            "model": "claude-sonnet-4-5",
            "isArchived": False,
            "title": name,
            "titleSource": "auto",
            "permissionMode": "default",
            "remoteMcpServersConfig": [],
            **extra,
        }
        present = {key: value for key, value in fields.items() if value is not None}
        return self.write(path, codec.encode(present), hours_ago)

    def sign_in(self, account: str, *, app: bool = True, cli: bool = True) -> None:
        """Make the app's file, the CLI's or both name this account."""
        if app:
            config = {"lastKnownAccountUuid": made_up_id(account), "oauth:tokenCache": "made-up"}
            self.write(os.path.join(self.data_dir, "config.json"), codec.encode(config, 2))
        if cli:
            identity = {
                "accountUuid": made_up_id(account),
                "organizationUuid": made_up_id(f"{account} org"),
                "emailAddress": f"{account}@example.com",
            }
            settings = {"oauthAccount": identity, "projects": {}}
            self.write(os.path.join(self.home, ".claude.json"), codec.encode(settings, 2))
