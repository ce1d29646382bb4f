"""The hidden names that an operation uses beside a file. Each includes the file's own name."""

import os
import re
from typing import NamedTuple

NEW = "new"  # bytes on their way in; never anyone else's
LINES = "add"  # lines waiting to be appended; never anyone else's
OLD = "old"  # what a replacement took out
ASIDE = "out"  # a file that the guarded removal is judging
_PRIVATE = re.compile(rf"\.(.+)\.ccs-([0-9a-f]{{8}})\.({NEW}|{LINES}|{OLD}|{ASIDE})", re.DOTALL)


class PrivateName(NamedTuple):
    """The parts of a private name: the path it stands for, the operation, and the file's role."""

    original: str
    op_id: str
    role: str


def private_name(path: str, op_id: str, role: str) -> str:
    """The hidden path beside `path` that an operation uses for this role: `.NAME.ccs-OP.ROLE`."""
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.ccs-{op_id}.{role}")


def parse_private_name(path: str) -> PrivateName | None:
    """Split a private name into its parts. None for any other name."""
    folder, name = os.path.split(path)
    match = _PRIVATE.fullmatch(name)
    return PrivateName(os.path.join(folder, match[1]), match[2], match[3]) if match else None


def public_name(path: str) -> str:
    """The path that a file has, or is meant to have, with every layer of private name removed."""
    while name := parse_private_name(path):
        path = name.original
    return path


def is_staging(path: str) -> bool:
    """Whether this is the private name of new bytes, or of lines waiting to be appended."""
    name = parse_private_name(path)
    return name is not None and name.role in (NEW, LINES)
