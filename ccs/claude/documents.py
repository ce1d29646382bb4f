"""A small file read afresh because an operation is about to change or copy it."""

import codecs
import re
from typing import Any, NamedTuple

from journal import Disk, Stat, codec, digest_of

Fields = dict[str, Any]


class Document(NamedTuple):
    path: str
    data: bytes
    stat: Stat

    @property
    def digest(self) -> str:
        return digest_of([self.data])

    def fields(self) -> Fields:
        """Raises ValueError unless the file is a JSON object."""
        return codec.decode(self.data, Fields)

    def laid_out_like_this(self, fields: Fields) -> bytes:
        """Keeps the file's byte order mark, indentation and line endings."""
        _, newline, rest = self.data.strip().partition(b"\n")
        indent = rest[: len(rest) - len(rest.lstrip(b" \t"))] or b"  "
        text = codec.encode(fields, 1 if newline else 0)
        text = re.sub(rb"(?m)^ +", lambda spaces: indent * len(spaces[0]), text)
        text = codecs.BOM_UTF8 * self.data.startswith(codecs.BOM_UTF8) + text
        text += b"\n" * self.data.endswith(b"\n")
        return text.replace(b"\n", b"\r\n") if b"\r\n" in self.data else text


def read_document(disk: Disk, path: str) -> Document | None:
    """None if there is no such file. Raises ValueError for a link or a folder."""
    stat = disk.stat(path)
    if stat is None:
        return None
    if not stat.is_file:
        raise ValueError("it is a link or a folder, not a file")
    return Document(path, disk.read(path), stat)
