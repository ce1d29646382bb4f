"""The renames that Linux and macOS offer and the `os` module does not."""

import ctypes
import errno
import os
import struct
import sys

assert sys.platform != "win32"

_libc = ctypes.CDLL(None, use_errno=True)

# EINVAL: Linux, on NFS or drvfs. ENOTSUP, EOPNOTSUPP: macOS. ENOSYS: an old kernel, or FUSE.
_UNSUPPORTED = {errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS}

_AT_FDCWD = -100
_NO_REPLACE = 4 if sys.platform == "darwin" else 1  # RENAME_EXCL, RENAME_NOREPLACE
_EXCHANGE = 2  # RENAME_SWAP, RENAME_EXCHANGE

_ATTR_BIT_MAP_COUNT = 5
_ATTR_VOL_INFO = 0x8000_0000
_ATTR_VOL_CAPABILITIES = 0x0002_0000
_VOL_CAP_INT_RENAME_SWAP = 0x0004_0000


def try_rename(source: str, target: str) -> bool:
    """Rename without overwriting. False, with nothing changed, if the file system cannot."""
    return _try(source, target, _NO_REPLACE)


def try_swap(first: str, second: str) -> bool:
    """Exchange two names. False, with nothing changed, if the file system cannot."""
    if sys.platform == "darwin" and not _volume_declares_swap(os.path.dirname(second)):
        return False
    return _try(first, second, _EXCHANGE)


def _try(source: str, target: str, flag: int) -> bool:
    if "\0" in source or "\0" in target:
        raise ValueError("embedded null byte")  # C would act on the part before it.
    code = _call(os.fsencode(source), os.fsencode(target), flag)
    if code in _UNSUPPORTED:
        return False
    if code:
        raise OSError(code, os.strerror(code), source, None, target)
    return True


def _call(source: bytes, target: bytes, flag: int) -> int:
    """Call the C library's rename with this flag, and return its errno, or 0."""
    if sys.platform == "darwin":
        failed = _libc.renamex_np(source, target, flag)
    elif hasattr(_libc, "renameat2"):
        failed = _libc.renameat2(_AT_FDCWD, source, _AT_FDCWD, target, flag)
    else:
        return errno.ENOSYS
    return ctypes.get_errno() if failed else 0


def _volume_declares_swap(folder: str) -> bool:
    """Whether a macOS volume says that it can swap. FAT accepts RENAME_SWAP, but overwrites."""
    wanted = _ATTR_VOL_INFO | _ATTR_VOL_CAPABILITIES
    request = struct.pack("=HH5I", _ATTR_BIT_MAP_COUNT, 0, 0, wanted, 0, 0, 0)
    # A length, four words of capabilities, four of validity bits. Swap is in each second word.
    layout = struct.Struct("=4x 4xI8x 4xI8x")
    reply = ctypes.create_string_buffer(layout.size)
    size, options = ctypes.c_size_t(layout.size), ctypes.c_ulong(0)
    if _libc.getattrlist(os.fsencode(folder), request, reply, size, options):
        return False
    capable, valid = layout.unpack(reply.raw)
    return bool(capable & valid & _VOL_CAP_INT_RENAME_SWAP)
