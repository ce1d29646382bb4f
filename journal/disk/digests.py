"""Content digests."""

from collections.abc import Iterable

from journal.disk.interface import Disk


def digest_of(chunks: Iterable[bytes]) -> str:
    import hashlib  # loads OpenSSL, which a listing has no use for

    state = hashlib.sha256()
    for chunk in chunks:
        state.update(chunk)
    return state.hexdigest()


def file_digest(disk: Disk, path: str, size: int | None = None) -> str | None:
    """None if the name is free. Anything but a regular file matches no digest."""
    found = disk.stat(path)
    if found is None:
        return None
    return digest_of(disk.chunks(path, size)) if found.is_file else "not a file"
