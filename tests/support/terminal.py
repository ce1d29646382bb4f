"""A shell in a real terminal: tmux, on a socket of its own and in an emptied environment."""

import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cli import CHECKOUT

TMUX = shutil.which("tmux")
PROMPT = "shell>"
TIMEOUT_SECONDS = 60


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


class Terminal:
    """Its PATH is only `programs`, to which this checkout's `ccs` is added."""

    def __init__(self, home, programs, directory, size=(80, 24), **variables):
        python = f"PYTHONPATH={shlex.quote(str(CHECKOUT))} exec {shlex.quote(sys.executable)}"
        script(programs / "ccs", f'#!/bin/sh\n{python} -P -m ccs "$@"\n')
        self._folder = tempfile.TemporaryDirectory()  # a socket's path has to be short
        self._socket = str(Path(self._folder.name, "socket"))
        self._environment = {"HOME": str(home), "LANG": "C.UTF-8", "PATH": "/usr/bin:/bin"}
        variables = {"PATH": programs, "PS1": f"{PROMPT} ", "TERM": "xterm-256color", **variables}
        settings = [f"{name}={value}" for name, value in (self._environment | variables).items()]
        window = ["-x", size[0], "-y", size[1], "-c", directory]
        self.tmux("new-session", "-d", *window, "/usr/bin/env", "-i", *settings, "/bin/sh")
        self.shows(PROMPT)

    def tmux(self, *arguments):
        command = [TMUX, "-u", "-f", "/dev/null", "-S", self._socket, *map(str, arguments)]
        return subprocess.check_output(command, env=self._environment, encoding="utf-8")

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def run(self, command):
        self.type(command + "\n")

    def screen(self, *, styled=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if styled else ["-J"]))

    def until(self, condition, *, styled=False):
        """The screen, once it meets the condition."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition(screen := self.screen(styled=styled)):
            assert time.monotonic() < deadline, f"gave up waiting, at this screen:\n{screen}"
            time.sleep(0.02)
        return screen

    def shows(self, *texts):
        return self.until(lambda screen: all(text in screen for text in texts))

    def close(self):
        self.tmux("kill-server")
        self._folder.cleanup()
