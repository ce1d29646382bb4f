"""Remembers the values on which all sidebars last agreed, so a mirror can tell who changed."""

from contextlib import suppress

from ccs.core.plan import about_of
from ccs.core.workspace import Workspace
from ccs.messages import Refusal
from ccs.sidebars.mirror.merge import agreement
from ccs.stored import Baseline
from journal import COMPLETED, Log


def refresh_baseline_after(workspace: Workspace, log: Log) -> None:
    """Refresh the baseline if this finished operation was a mirror, or the undo of one."""
    if log.state != COMPLETED:
        return
    if log.intent.op_type == "mirror":
        refresh_baseline(workspace)
    elif log.intent.undoes and workspace.disk.stat(workspace.stores.path(Baseline)):
        mirrors = (
            each for each in log.active_groups.values() if about_of(each).get("of") == "mirror"
        )
        refresh_baseline(workspace, frozenset(e.path for group in mirrors for e in group.effects))


def refresh_baseline(workspace: Workspace, undone: frozenset[str] = frozenset()) -> None:
    """Save what the sidebars agree on, read from disk so that it is right after a crash too."""
    with suppress(OSError, Refusal):  # the next mirror reports it, and ranks by mtime meanwhile
        before, survey = workspace.stores.load(Baseline).agreed, workspace.survey()
        after = agreement((row for row in survey.rows if row.healthy), before, undone)
        # A copy that cannot be read now may still have the old value.
        unsure = (
            before if survey.unreadable_sidebars else {r.id for r in survey.rows if not r.healthy}
        )
        after |= {identifier: before[identifier] for identifier in unsure if identifier in before}
        if after != before:
            workspace.stores.save(Baseline(after))
