import sys

from journal.disk.interface import Disk

if sys.platform == "win32":
    from journal.disk.windows import WindowsDisk as SystemDisk
else:
    from journal.disk.posix import PosixDisk as SystemDisk


def real_disk() -> Disk:
    """The `Disk` of the system that this runs on."""
    return SystemDisk()
