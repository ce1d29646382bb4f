import os
import re
from typing import NamedTuple

from ccs.claude import paths
from ccs.library.store.records import Git
from journal import Disk

_SECTION = re.compile(r'\s*\[\s*(\w+)(?:\s+"(.*)")?\s*\]')
_URL = re.compile(r'\s*url\s*=\s*"?([^"\s]+)', re.IGNORECASE)
# scheme://user:password@host:port/path?token, or user@host:path
_ADDRESS = re.compile(
    r"(?:\w[\w+.-]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/]*@)?([^/:]{2,}):(?!//))([^?#@]+)"
)


class Repository(NamedTuple):
    """A git checkout: its root, its remotes as `plain_remote` gives them, and its branch."""

    root: str
    remotes: list[str]  # origin first
    branch: str | None


def plain_remote(url: str) -> str | None:
    """Reduce a remote's URL to host and path, without credentials. None for a local path."""
    address, *rest = re.split("[?#]", url)
    match = _ADDRESS.fullmatch(address)
    if match is None or "@" in "".join(rest):  # then the cut may have been inside a password
        return None
    return f"{match[1] or match[2]}/{match[3].strip('/').removesuffix('.git')}".lower()


class Repositories:
    """Finds a directory's repository from git's files, since git may not be installed."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._around: dict[str, Repository | None] = {}

    def around(self, directory: str) -> Repository | None:
        """The nearest repository at or above a directory."""
        if directory not in self._around:
            parent = os.path.dirname(directory)
            found = self._at(directory) if os.path.isabs(directory) else None
            self._around[directory] = found or (
                self.around(parent) if parent != directory else None
            )
        return self._around[directory]

    def describe(self, directory: str) -> Git | None:
        """The remote and inner path by which another machine can find a directory, if any."""
        repository = self.around(directory)
        if repository is None or not repository.remotes:
            return None
        return Git(repository.remotes[0], "/".join(paths.below(directory, repository.root) or []))

    def _at(self, root: str) -> Repository | None:
        own = shared = os.path.join(root, ".git")
        try:
            if not self._disk.is_folder(own):  # a worktree or a submodule names its real folder
                own = shared = os.path.join(root, self._text(own).removeprefix("gitdir:").strip())
                if self._disk.stat(os.path.join(own, "commondir")):
                    shared = os.path.join(own, self._text(os.path.join(own, "commondir")).strip())
            head = self._text(os.path.join(own, "HEAD")).strip()
            remotes = _remotes(self._text(os.path.join(shared, "config")))
        except (OSError, ValueError):
            return None
        return Repository(root, remotes, head.partition("refs/heads/")[2] or None)

    def _text(self, path: str) -> str:
        return self._disk.read(path).decode("utf-8-sig")


def _remotes(config: str) -> list[str]:
    found, remote = {}, None
    for line in config.splitlines():
        if section := _SECTION.match(line):
            remote = section[2] if section[1].lower() == "remote" else None
        elif remote and (url := _URL.match(line)) and (plain := plain_remote(url[1])):
            found[remote] = plain
    return [found[name] for name in sorted(found, key=lambda name: name != "origin")]
