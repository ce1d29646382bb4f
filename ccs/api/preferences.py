"""Settings that are ccs's own, and so need no plan."""

from ccs.api.locking import changing_settings
from ccs.api.workspace import Workspace
from ccs.stores import Settings


def trusts_signed_helper(workspace: Workspace) -> bool:
    return workspace.stores.load(Settings).trust_signed_helper


def trust_signed_helper(workspace: Workspace, trusted: bool) -> None:
    with changing_settings(workspace) as settings:
        settings.trust_signed_helper = trusted
