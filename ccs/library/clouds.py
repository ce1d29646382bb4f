import os
import re
from contextlib import suppress

from journal import Disk

_BY_PATH = {
    "iCloud Drive": r"Mobile Documents|iCloud ?Drive.*",
    "Dropbox": r"Dropbox([ (-].*)?",
    "OneDrive": r"OneDrive([ -].*)?",
    "Google Drive": r"Google ?Drive([ -].*)?|My Drive|Shared drives",
    "Box": r"Box( Sync|-.*)?",
}
_BY_MARKER = {
    ".stfolder": "Syncthing",
    ".dropbox.cache": "Dropbox",
    ".tmp.drivedownload": "Google Drive",
}


def cloud_of(disk: Disk, folder: str, home: str) -> str | None:
    """The name of the sync client that carries `folder`, a real path, or None."""
    for name in re.split(r"[\\/]", folder):
        for cloud, pattern in _BY_PATH.items():
            if re.fullmatch(pattern, name, re.IGNORECASE):
                return cloud
    # With "Desktop & Documents" on, macOS syncs those two where they are.
    icloud = os.path.join(home, "Library", "Mobile Documents", "com~apple~CloudDocs")
    markers = [
        (os.path.join(icloud, name), "iCloud Drive")
        for name in ("Desktop", "Documents")
        if os.path.join(folder, "").startswith(os.path.join(home, name, ""))
    ]
    below = None
    while folder != below:
        markers += [(os.path.join(folder, marker), cloud) for marker, cloud in _BY_MARKER.items()]
        below, folder = folder, os.path.dirname(folder)
    for path, cloud in markers:
        with suppress(OSError):
            if disk.stat(path):
                return cloud
    return None
