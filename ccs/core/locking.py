"""The one lock that every change takes, and the states of the journal that block a change."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

from ccs.core.workspace import Workspace
from ccs.messages import RECOVER, RUN_RECOVER, Problem, Refusal, Text, refuse, suggest, why
from ccs.stored import Settings
from journal import Busy, Journal, Log, Stopped, UnreadableLog, own_files

_BRIEF_WAIT = 1.0  # seconds: long enough for a change by the hook


@contextmanager
def exclusive(journal: Journal) -> Iterator[None]:
    """Hold the journal's lock for a block. A busy lock or a disk error becomes a `Refusal`."""
    try:
        with waiting_for(journal.locked, _BRIEF_WAIT):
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
        raise Refusal(_no_journal(journal, why(error))) from None


@contextmanager
def waiting_for(lock: Callable[[], AbstractContextManager[None]], seconds: float) -> Iterator[None]:
    """Hold a lock for a block, trying for this long before raising Busy."""
    deadline = time.monotonic() + seconds
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(lock())
                break
            except Busy:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
        yield


@contextmanager
def changing_settings(workspace: Workspace) -> Iterator[Settings]:
    """Yield the settings under the journal's lock, and save what the caller changes in them."""
    journal = workspace.journal()
    with exclusive(journal), workspace.stores.changing(Settings) as settings:
        before = workspace.stores.load(Settings)
        yield settings
        # Recovery would overwrite this change. The helper's trust is exempt: recovery may need it.
        before.trust_signed_helper = settings.trust_signed_helper
        for log in journal.unfinished() if settings != before else ():
            if isinstance(log, Log) and log.intent.settings:
                raise Refusal(_unfinished(log.op_id))


def _unfinished(op_id: str) -> Problem:
    """The problem that an interrupted operation blocks changes."""
    return Problem("unfinished", f"Operation {op_id} is unfinished.", RUN_RECOVER)


def _no_journal(journal: Journal, reason: str) -> Problem:
    """The problem that the journal cannot be written."""
    message = f"ccs cannot write its journal in {journal.folder} ({reason})."
    return Problem("unwritable", message, "Put that right, or set CCS_HOME to another folder.")


def _sweep_drafts(journal: Journal) -> None:
    inner = (os.path.join(journal.folder, name) for name in ("snapshots", "queue", "index"))
    for folder in (journal.folder, *inner):
        own_files.sweep_drafts(journal.disk, folder, _is_running)


def _is_running(pid: int) -> bool:
    import psutil

    return psutil.pid_exists(pid)


def abandoning(op_id: str) -> Text:
    """The command that closes an operation whose log is damaged."""
    return suggest("recover", op_id, abandon=True, apply=True)


def damaged_log(op_id: str, reason: str) -> Problem:
    """The problem that an unfinished operation's log cannot be read."""
    message = f"The log of operation {op_id} cannot be trusted: {reason}. No file was touched."
    return Problem("damaged", message, "To close it as it is, run " + abandoning(op_id) + ".")


def blocking_operation(journal: Journal) -> Problem | None:
    """The problem that an unfinished operation blocks changes, or None if there is none."""
    for operation in journal.unfinished():
        if isinstance(operation, UnreadableLog):
            return damaged_log(operation.op_id, operation.why)
        return _unfinished(operation.op_id)
    return None


def unwritable_journal(journal: Journal) -> Problem | None:
    """The problem that the journal's folder cannot be written, or None if it can."""
    missing = own_files.missing_folders(journal.disk, journal.ops_folder)
    if journal.disk.can_write(os.path.dirname(missing[0]) if missing else journal.ops_folder):
        return None
    return _no_journal(journal, "it is not writable")
