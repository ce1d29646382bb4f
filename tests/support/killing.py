"""Stops a change as a kill would, on real files: nothing in ccs handles this exception."""

import pytest

from ccs import api


class Killed(BaseException):
    pass


def kill_after(phase, home, planner, *arguments):
    """Applies a plan until its log's last record is `phase`. Returns the operation's id."""
    workspace = api.Workspace(home)

    def watch(next_up, done, total):
        if api.operations(workspace)[0].state == phase:
            raise Killed

    with pytest.raises(Killed):
        api.apply(workspace, planner(workspace, *arguments), progress=watch)
    return api.operations(workspace)[0].op_id
