"""The hidden names that an operation uses beside a file. Each includes the file's own name."""

import os
import re
from typing import NamedTuple

NEW = "new"  # bytes on their way in; never anyone else's
LINES = "add"  # lines waiting to be appended; never anyone else's
OLD = "old"  # what a replacement took out
ASIDE = "out"  # a file that the guarded removal is looking at
_PRIVATE = re.compile(rf"\.(.+)\.ccs-([0-9a-f]{{8}})\.({NEW}|{LINES}|{OLD}|{ASIDE})", re.DOTALL)


class PrivateName(NamedTuple):
    original: str
    op_id: str
    role: str


def private_name(path: str, op_id: str, role: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.ccs-{op_id}.{role}")


def parse_private_name(path: str) -> PrivateName | None:
    folder, name = os.path.split(path)
    match = _PRIVATE.fullmatch(name)
    return PrivateName(os.path.join(folder, match[1]), match[2], match[3]) if match else None


def public_name(path: str) -> str:
    """The name that a file has, or is meant to have, under however many private ones."""
    while name := parse_private_name(path):
        path = name.original
    return path


def is_staging(path: str) -> bool:
    name = parse_private_name(path)
    return name is not None and name.role in (NEW, LINES)
