"""The app's registry of the git worktrees that it has lent to rows."""

import os

from msgspec import Struct

from ccs.claude import paths
from ccs.claude.desktop.sidebars import UUID
from ccs.claude.locations import DataDir
from ccs.messages import why
from journal import Disk, codec


class _Worktree(Struct, rename="camel"):
    path: str | None = None
    leased_by: str | None = None


class _Registry(Struct):
    worktrees: dict[str, _Worktree] = {}


def registry_path(data_dir: DataDir) -> str:
    """The file in which the app lists its worktrees."""
    return os.path.join(data_dir.path, "git-worktrees.json")


def lease_holder(disk: Disk, data_dir: DataDir, directory: str) -> str | None:
    """The id of the row to which this worktree is lent, if any. Raises ValueError if unknown."""
    if not paths.worktree_of(directory):
        return None
    try:
        registry = codec.decode(disk.read(registry_path(data_dir)), _Registry)
    except FileNotFoundError:
        return None
    except (OSError, ValueError) as error:
        raise ValueError(f"{registry_path(data_dir)} cannot be read ({why(error)})") from None
    for worktree in registry.worktrees.values():
        holder = (worktree.leased_by or "").removeprefix("local_")
        if worktree.path and paths.is_within(directory, worktree.path):
            return holder.lower() if UUID.fullmatch(holder) else None
    return None
