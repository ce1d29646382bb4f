"""Two real Syncthing instances that share one folder, and can reach only each other.

They listen on the loopback of a private network namespace. Their configuration is written here
before the first start, with everything that would look for or report to another host turned off.
"""

import contextlib
import functools
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.sax.saxutils import quoteattr

from tests.support.mock_api import raise_loopback
from tests.support.real_cli import private_network

PATIENCE_SECONDS = 90
# The namespace is private, so no port can be taken.
_ADDRESSES = ["tcp://127.0.0.1:22001", "tcp://127.0.0.1:22002"]
_CONFIG = """\
<configuration version="36">
  <folder id="library" path={folder} type="sendreceive" rescanIntervalS="1"
          fsWatcherEnabled="false">
    <device id="{ids[0]}"/>
    <device id="{ids[1]}"/>
    <pullerPauseS>1</pullerPauseS>
  </folder>
  <device id="{ids[0]}"><address>{addresses[0]}</address></device>
  <device id="{ids[1]}"><address>{addresses[1]}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>{address}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <startBrowser>false</startBrowser>
    <setLowPriority>false</setLowPriority>
    <reconnectionIntervalS>5</reconnectionIntervalS>
  </options>
</configuration>
"""


def _isolated():
    """The command prefix. With its own process table too, nothing outlives the command."""
    return [*private_network(), "--pid", "--fork", "--kill-child"]


@functools.cache
def why_unavailable():
    """The reason to skip on this machine, or None if Syncthing can run here."""
    if sys.platform != "linux":
        return "Syncthing is kept offline by a network namespace, which needs Linux"
    for program in ("syncthing", "unshare"):
        if shutil.which(program) is None:
            return f"{program} is not on PATH"
    probe = subprocess.run([*_isolated(), "true"], capture_output=True, text=True)
    if probe.returncode:
        return f"cannot make the namespaces that keep Syncthing offline: {probe.stderr.strip()}"
    return None


class SyncedFolders:
    def __init__(self, root):
        self.folders = [root / "first-folder", root / "second-folder"]
        self._homes = [root / "first-syncthing", root / "second-syncthing"]
        self._log = root / "syncthing.log"
        self._environment = {"HOME": str(root), "PATH": os.environ["PATH"]}
        root.mkdir()
        ids = [self._make_keys(home) for home in self._homes]
        for home, folder, address in zip(self._homes, self.folders, _ADDRESSES, strict=True):
            (folder / ".stfolder").mkdir(parents=True)
            config = _CONFIG.format(
                folder=quoteattr(str(folder)), ids=ids, addresses=_ADDRESSES, address=address
            )
            (home / "config.xml").write_text(config, encoding="utf-8")

    def _make_keys(self, home):
        run = functools.partial(
            subprocess.run, env=self._environment, capture_output=True, text=True, check=True
        )
        syncthing = [*_isolated(), "syncthing"]
        run([*syncthing, "generate", f"--home={home}", "--no-default-folder"])
        return run([*syncthing, "serve", f"--home={home}", "--device-id"]).stdout.strip()

    @contextlib.contextmanager
    def connected(self):
        """Both instances run for the length of the block."""
        with self._log.open("ab") as log:
            keeper = subprocess.Popen(
                [*_isolated(), sys.executable, "-m", __name__, *self._homes],
                cwd=Path(__file__).parents[2],
                env=self._environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            )
        try:
            yield
        finally:
            try:
                keeper.communicate(timeout=PATIENCE_SECONDS)
            finally:
                keeper.kill()

    def are_equal(self):
        try:
            first, second = map(_contents, self.folders)
        except FileNotFoundError:  # renamed while it was being read
            return False
        return first == second

    def wait_until_equal(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.are_equal():
            assert time.monotonic() < deadline, f"still not in sync:\n{self._log.read_text()}"
            time.sleep(0.1)


def _contents(folder):
    # Syncthing leaves its draft of a file that vanished mid-transfer, as a private name does.
    files = (p for p in folder.rglob("*") if p.is_file() and not p.match(".syncthing.*.tmp"))
    named = {path.relative_to(folder): path for path in files}
    return {name: path.read_bytes() for name, path in named.items() if name.parts[0] != ".stfolder"}


def _serve_until_input_ends(homes):
    raise_loopback()
    serve = ["syncthing", "serve", "--no-browser", "--no-restart", "--no-upgrade"]
    instances = [subprocess.Popen([*serve, f"--home={home}"]) for home in homes]
    sys.stdin.read()
    for instance in instances:
        instance.terminate()
    for instance in instances:
        instance.wait()


if __name__ == "__main__":
    _serve_until_input_ends(sys.argv[1:])
