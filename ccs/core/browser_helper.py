"""The setting that lets changes go ahead on Windows while Claude's browser helper runs."""

from ccs.claude.locations import System
from ccs.core.locking import changing_settings
from ccs.core.proposals import Proposal, propose_setting
from ccs.core.workspace import Workspace

_TRADE = (
    "Claude's browser extension keeps a helper running while the browser is open. ccs counts that "
    "helper as the app, and changes nothing while it runs. With this on, ccs ignores the helper if "
    "it is at the app's own path and validly signed by Anthropic, PBC. The trade: you trust it to "
    "leave the sidebars alone. If a later version writes to them, it could overwrite a change."
)


def trust_signed_helper(workspace: Workspace, trusted: bool) -> None:
    """Save whether Claude's browser helper, if signed by Anthropic, may run during a change."""
    with changing_settings(workspace) as settings:
        settings.trust_signed_helper = trusted


def has_browser_helper(workspace: Workspace) -> bool:
    """Whether `trust_signed_helper` means anything on this system."""
    return workspace.locations.system is System.WINDOWS


def propose_trust(workspace: Workspace, trusted: bool) -> Proposal:
    """Describe `trust_signed_helper` and its risk, as a `Proposal` that saves it when applied."""
    return propose_setting(
        "Let the browser stay open" if trusted else "Wait for the browser to close",
        "Its helper will no longer block changes." if trusted else "Its helper will block changes.",
        lambda: trust_signed_helper(workspace, trusted),
        [_TRADE] if trusted else [],
    )
