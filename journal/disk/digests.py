from collections.abc import Iterable

from journal.disk.interface import Disk


def digest_of(chunks: Iterable[bytes]) -> str:
    """The SHA-256 of the chunks joined together, in hex."""
    import hashlib  # loads OpenSSL, which a listing has no use for

    state = hashlib.sha256()
    for chunk in chunks:
        state.update(chunk)
    return state.hexdigest()


def file_digest(disk: Disk, path: str, size: int | None = None) -> str | None:
    """The digest of a file, or of its first `size` bytes. None if it does not exist."""
    found = disk.stat(path)
    if found is None:
        return None
    return digest_of(disk.chunks(path, size)) if found.is_file else "not a file"  # equals no digest
