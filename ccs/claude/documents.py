"""Small JSON files that an operation changes or copies, and how their fields differ."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from journal import Disk, Stat, codec, digest_of

Fields = dict[str, Any]


class Document(NamedTuple):
    """A JSON file's bytes and stat, as they were when it was read."""

    path: str
    data: bytes
    stat: Stat

    @property
    def digest(self) -> str:
        """The digest of its bytes."""
        return digest_of([self.data])

    def fields(self) -> Fields:
        """Decode the file. Raises ValueError unless it is a JSON object."""
        return codec.decode(self.data, Fields)

    def laid_out_like_this(self, fields: Fields) -> bytes:
        """Encode `fields` with this file's byte order mark, indentation and line endings."""
        _, newline, rest = self.data.strip().partition(b"\n")
        indent = rest[: len(rest) - len(rest.lstrip(b" \t"))] or b"  "
        text = codec.encode(fields, 1 if newline else 0)
        text = re.sub(rb"(?m)^ +", lambda spaces: indent * len(spaces[0]), text)
        text = codecs.BOM_UTF8 * self.data.startswith(codecs.BOM_UTF8) + text
        text += b"\n" * self.data.endswith(b"\n")
        return text.replace(b"\n", b"\r\n") if b"\r\n" in self.data else text


def read_document(disk: Disk, path: str) -> Document | None:
    """Read a file, or return None if it is missing. Raises ValueError for a link or a folder."""
    stat = disk.stat(path)
    if stat is None:
        return None
    if not stat.is_file:
        raise ValueError("it is a link or a folder, not a file")
    return Document(path, disk.read(path), stat)


ABSENT: Any = object()


class FieldChange(NamedTuple):
    """One field's old and new value. `ABSENT` stands for a missing field."""

    name: str
    before: Any
    after: Any


def differences(before: Fields, after: Fields) -> Iterator[FieldChange]:
    """Yield each top-level field that was added, removed or changed."""
    for name in {**before, **after}:
        old, new = before.get(name, ABSENT), after.get(name, ABSENT)
        if old != new:
            yield FieldChange(name, old, new)


def reverted(current: Fields, before: Fields, after: Fields) -> tuple[Fields, list[str]]:
    """`current` with the change from `before` to `after` undone, and the fields changed since."""
    result, stuck = dict(current), []
    for name, old, new in differences(before, after):
        now = current.get(name, ABSENT)
        if now == new and old is ABSENT:
            del result[name]
        elif now == new:
            result[name] = old
        elif all(isinstance(value, dict) for value in (now, old, new)):
            result[name], inner = reverted(now, old, new)
            stuck += [name] if inner else []
        elif now != old:
            stuck.append(name)
    return result, stuck
