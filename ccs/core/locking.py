"""The one lock that every change takes, be it to Claude's files or to ccs's own settings."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ccs.core.workspace import Workspace
from ccs.messages import RECOVER, RUN_RECOVER, Problem, Refusal, refuse, why
from ccs.stored import Settings
from journal import Busy, Journal, Log, Stopped, own_files


@contextmanager
def exclusive(journal: Journal) -> Iterator[None]:
    try:
        with journal.locked():
            _sweep_drafts(journal)
            yield
    except Busy:
        raise refuse(
            "in_use", "Another ccs is making a change.", "Wait for it, and try again."
        ) from None
    except Stopped as error:
        step = "Put that right, then run " + RECOVER + "."
        raise refuse("stopped", f"Stopped halfway: {error}. Nothing is lost.", step) from None
    except OSError as error:
        raise Refusal(no_journal(journal, why(error))) from None


@contextmanager
def changing_settings(workspace: Workspace) -> Iterator[Settings]:
    """The settings as they are under the lock. What the caller changes in them is saved."""
    journal = workspace.journal()
    with exclusive(journal), workspace.stores.changing(Settings) as settings:
        before = workspace.stores.load(Settings)
        yield settings
        # Recovery would make its older change over this one, but may need the helper trusted.
        before.trust_signed_helper = settings.trust_signed_helper
        for log in journal.unfinished() if settings != before else ():
            if isinstance(log, Log) and log.intent.settings:
                raise Refusal(unfinished(log.op_id))


def unfinished(op_id: str) -> Problem:
    """The problem that an interrupted operation blocks changes."""
    return Problem("unfinished", f"Operation {op_id} is unfinished.", RUN_RECOVER)


def no_journal(journal: Journal, reason: str) -> Problem:
    """The problem that the journal cannot be written."""
    message = f"ccs cannot write its journal in {journal.folder} ({reason})."
    return Problem("unwritable", message, "Put that right, or set CCS_HOME to another folder.")


def _sweep_drafts(journal: Journal) -> None:
    for folder in (journal.folder, os.path.join(journal.folder, "snapshots")):
        own_files.sweep_drafts(journal.disk, folder, _is_running)


def _is_running(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)
