"""The little of tar that packs and bundles use: regular files with short names.

`tarfile` would read extended headers of any size into memory, so only its plain header is used.
"""

import tarfile
from collections.abc import Iterable, Iterator

BLOCK = tarfile.BLOCKSIZE
END = bytes(2 * BLOCK)


def padding(size: int) -> int:
    """How many zero bytes follow an entry of this size."""
    return -size % BLOCK


def entry(name: str, size: int, chunks: Iterable[bytes], mtime: int) -> Iterator[bytes]:
    """Yield one file as an archive holds it."""
    info = tarfile.TarInfo(name)
    info.size, info.mode, info.mtime = size, 0o600, mtime
    # GNU's header takes any size, and ustar's a longer name.
    is_short = len(name.encode()) <= tarfile.LENGTH_NAME
    yield info.tobuf(tarfile.GNU_FORMAT if is_short else tarfile.USTAR_FORMAT, "utf-8")
    yield from chunks
    yield bytes(padding(size))


def parse_header(block: bytes) -> tuple[str, int]:
    """An entry's name and size. Raises ValueError unless it is a regular file's header."""
    try:
        info = tarfile.TarInfo.frombuf(block, "utf-8", "replace")
    except tarfile.HeaderError:
        raise ValueError("it is damaged or cut short") from None
    if info.type != tarfile.REGTYPE or info.size < 0:
        raise ValueError("it has an entry that is a link, or no plain file")
    return info.name, info.size
