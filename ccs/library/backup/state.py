"""How the backup is set up, and whether that works."""

from msgspec import Struct

from ccs.core.workspace import Workspace
from ccs.library.backup.health import backup_key, trouble
from ccs.library.library import library_folder, open_library
from ccs.stored import Automatic, Settings


class BackupState(Struct):
    """What `library_overview` and `glance` leave out about the backup."""

    is_default_folder: bool
    locked: bool  # it is encrypted, and this machine does not have its key
    last_full: int | None  # epoch milliseconds
    trouble: str | None  # how automatic backup has failed or fallen behind


def backup_state(workspace: Workspace) -> BackupState:
    """Say when everything was last backed up, and what stops the next backup."""
    survey, library = workspace.survey(), open_library(workspace, workspace.stores.load(Settings))
    problem = trouble(workspace, survey, thorough=True)
    return BackupState(
        library.folder == library_folder(workspace, Settings()),
        library.encrypted and library.secret is None,
        workspace.stores.load_or_empty(Automatic).backed_up.get(backup_key(workspace, library)),
        workspace.wording.text(problem.words) if problem else None,
    )
