"""`agent.log`, in which the agent and the hook say what they did while nobody was watching."""

import os
import time
from contextlib import suppress

from journal import Disk, own_files

LARGEST_LOG = 256 * 1024


def log_path(own_folder: str) -> str:
    """The path of `agent.log` in ccs's own folder."""
    return os.path.join(own_folder, "agent.log")


def write_log(disk: Disk, own_folder: str, *lines: str) -> None:
    """Add lines with the time in front, and drop the oldest once the log is full."""
    if not lines:
        return
    now, path = time.strftime("%Y-%m-%d %H:%M:%S"), log_path(own_folder)
    data = "".join(f"{now} {' '.join(line.split())}\n" for line in lines).encode(errors="replace")
    with suppress(OSError):  # a full disk must not end the agent
        if disk.stat(path):
            data = disk.read(path) + data
        if len(data) > LARGEST_LOG:
            data = data[-LARGEST_LOG:].partition(b"\n")[2]
        own_files.save(disk, path, data, durable=False)
