"""Asks Windows whether the browser helper is Anthropic's own. Any doubt is a no."""

import ntpath
import os
import sys

import msgspec

from ccs.claude.locations import Locations, System
from ccs.claude.running.processes import Process
from journal import codec

_PUBLISHER = "Anthropic, PBC"
_HELPER = ("ChromeNativeHost", "chrome-native-host.exe")
_POWERSHELL = ("System32", "WindowsPowerShell", "v1.0", "powershell.exe")
_SECONDS = 30
# The path travels in a variable, so nothing in it can be read as code or as a wildcard.
_SCRIPT = (
    "$ErrorActionPreference = 'Stop'; "
    "$found = Get-AuthenticodeSignature -LiteralPath $env:CCS_SIGNED_FILE; "
    "ConvertTo-Json -Compress @{status = $found.Status.ToString(); "
    "signer = $found.SignerCertificate.GetNameInfo('SimpleName', $false)}"
)


class _Signature(msgspec.Struct):
    status: str
    signer: str


def is_genuine_helper(locations: Locations, helper: Process) -> bool:
    """Whether the browser helper is at the app's own path and validly signed by Anthropic."""
    if locations.system is not System.WINDOWS or not helper.exe:
        return False
    if ntpath.normcase(helper.exe) not in _own_paths(locations):
        return False
    return _signature_of(helper.exe) == _Signature("Valid", _PUBLISHER)


def _own_paths(locations: Locations) -> set[str]:
    # A Store install can keep its helper in Roaming and its sidebars elsewhere.
    roaming = os.path.join(locations.home, "AppData", "Roaming", "Claude")
    folders = [roaming, *(data_dir.path for data_dir in locations.data_dirs)]
    return {ntpath.normcase(os.path.join(folder, *_HELPER)) for folder in folders}


def _signature_of(path: str) -> _Signature | None:
    import subprocess

    windows = os.environ.get("SYSTEMROOT", "")
    if not os.path.isabs(windows):
        return None
    # With PowerShell 7's module path, Windows PowerShell cannot load its own security module.
    inherited = {name: text for name, text in os.environ.items() if name.upper() != "PSMODULEPATH"}
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW
    powershell = os.path.join(windows, *_POWERSHELL)
    try:
        done = subprocess.run(
            [powershell, "-NoProfile", "-NonInteractive", "-Command", _SCRIPT],
            env=inherited | {"CCS_SIGNED_FILE": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
            creationflags=flags,
        )
        return codec.decode(done.stdout, _Signature)
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
