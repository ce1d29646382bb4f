"""Finds processes by `pidDomain`, a CLI record's name for the system or container of its pid."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from ccs.claude.locations import System

PROC = "/proc"
MACHINE_ID = "/etc/machine-id"
_LINUX_DOMAIN = re.compile(r"linux:(?P<machine>.*):(?P<namespace>pid:\[[0-9]+\])")
# Every kernel gives this number to the namespace that contains all the others.
_OUTERMOST = "pid:[4026531836]"


class _Sighting(NamedTuple):
    pids: frozenset[int]  # what the process is called in our own process list
    conclusive: bool  # whether it would have been seen if it ran


def own_domain(system: System) -> str | None:
    """The domain of the pids in our process list, in lower case. None if it cannot be told."""
    if system is System.MACOS:
        return "darwin"
    if system is System.WINDOWS:
        import socket

        return f"win32:{socket.gethostname()}".lower()
    namespace = _own_namespace()
    return namespace and f"linux:{_machine_id()}:{namespace}"


def look_into(system: System, domain: str, pid: int) -> _Sighting:
    """Look for a container's process in our own list, where Linux shows it under another pid."""
    theirs = _LINUX_DOMAIN.fullmatch(domain)
    if not theirs or system not in (System.LINUX, System.WSL):
        return _Sighting(frozenset(), False)
    try:
        listed = [int(name) for name in os.listdir(PROC) if name.isdecimal()]
    except OSError:
        return _Sighting(frozenset(), False)
    same_machine = theirs["machine"] != "" and theirs["machine"] == _machine_id()
    # A /proc that hides other users' processes hides pid 1 too.
    conclusive = same_machine and _own_namespace() == _OUTERMOST and 1 in listed
    found = set()
    for ours in listed:
        try:
            if _innermost_pid(ours) == pid and _namespace_of(ours) == theirs["namespace"]:
                found.add(ours)
        except (FileNotFoundError, ProcessLookupError):
            continue  # It has just ended.
        except (OSError, ValueError):
            conclusive = False
    return _Sighting(frozenset(found), conclusive)


def _innermost_pid(pid: int) -> int | None:
    """The pid that a process has inside its container, or None if it is in none."""
    with open(f"{PROC}/{pid}/status", "rb") as status:
        [pids] = [line.split()[1:] for line in status if line.startswith(b"NSpid:")]
    return int(pids[-1]) if len(pids) > 1 else None


def _namespace_of(process: int | str) -> str:
    return os.readlink(f"{PROC}/{process}/ns/pid")


def _own_namespace() -> str | None:
    with suppress(OSError):
        # A sandbox can keep the outer /proc, whose pids are not those of its namespace.
        if os.readlink(f"{PROC}/self") == str(os.getpid()):
            return _namespace_of("self")
    return None


def _machine_id() -> str:
    """This machine's id, or "" where there is none, as in many containers."""
    with suppress(OSError), open(MACHINE_ID, encoding="ascii", errors="replace") as file:
        return file.read().strip().lower()
    return ""
