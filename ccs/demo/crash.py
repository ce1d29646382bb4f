"""The process that the demo kills. Its arguments are HOME SESSION DIR PHASE."""

import os
import signal
import sys

from ccs import api


def crash_in_move(home: str, session: str, directory: str, fatal_phase: str) -> None:
    """Move a session, and kill this process as it starts to work toward `fatal_phase`."""

    def die_on_time(phase: str, done: int, total: int) -> None:
        if phase == fatal_phase:
            # On Windows, any signal number ends a process at once.
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    workspace = api.Workspace(home)
    plan = api.plan_move(workspace, session, directory)
    api.apply(
        workspace, plan, command=["move", session, directory, "--apply"], progress=die_on_time
    )


if __name__ == "__main__":
    crash_in_move(*sys.argv[1:])
