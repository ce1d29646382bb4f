"""Opens the plan that exchanges sessions with other machines."""

from collections.abc import Sequence
from functools import partial

from ccs import api
from ccs.gui.backup.passphrases import when_unlocked
from ccs.gui.confirming import always_applied
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button
from ccs.gui.widgets import entry, form, row
from ccs.gui.wording import suggestions_in
from ccs.messages import count

_WHERE = (
    "Choose a folder inside one that your machines sync, as Dropbox, iCloud Drive and Syncthing "
    "do. Choose the same one on each machine. It is the backup's folder from then on."
)
_LOCATE = "If a project has another path on this machine, say so once. ccs remembers it."


def share(desk: Desk, keep_both: bool, folder: str | None = None, maps: Sequence[str] = ()) -> None:
    """Review sharing through the backup's folder, or through `folder` from now on."""
    # The plan warns of a synced folder, so Apply is the consent to one.
    options = api.ShareOptions(folder, map=maps, yes=True)

    def plan(workspace: api.Workspace) -> api.Plan:
        made = api.plan_share(workspace, options)
        forks = _diverged(made) if keep_both else []
        return api.plan_share(workspace, options._replace(fork=forks)) if forks else made

    def propose(workspace: api.Workspace) -> api.Proposal:
        proposal = api.propose(workspace, plan)
        shown = proposal.shown
        if folder:
            shown.context.append("From now on, this is the backup's folder.")
            shown.warnings += _left_behind(api.library_overview(workspace))
            proposal = always_applied(
                proposal, partial(api.use_library, workspace, folder, yes=True)
            )
        if shown.warnings:
            shown.context.insert(0, "Apply accepts the warning above.")
        return proposal

    when_unlocked(desk, partial(desk.propose, propose), folder)


def _diverged(plan: api.Plan) -> list[str]:
    """The sessions that are held because both machines went on with them."""
    suggested = (each for hold in plan.held for each in suggestions_in(hold.problem.words))
    return [str(each.options["fork"]) for each in suggested if "fork" in each.options]


def _left_behind(old: api.LibraryOverview) -> list[str]:
    if not (left := sum(not session.here for session in old.sessions)):
        return []
    only = f"{count(left, 'session')} will be only in the old backup, {old.folder}."
    return [f"{only} To take all along, cancel, and first use “Choose folder”."]


def ask_for_folder(desk: Desk, keep_both: bool) -> None:
    """Ask which synced folder to share through."""
    folder = entry("Synced folder")
    Question(
        desk.window,
        "Share through a synced folder",
        _WHERE,
        row(folder, browse_button(folder)),
        lambda: share(desk, keep_both, folder.text()),
    ).require(folder)


def ask_for_project(desk: Desk, keep_both: bool) -> None:
    """Ask where another machine's project is on this one, and share."""
    there, here = entry("Its path on the other machine"), entry("Its folder on this machine")
    Question(
        desk.window,
        "Locate a project",
        _LOCATE,
        form({"There": there, "Here": row(here, browse_button(here))}),
        lambda: share(desk, keep_both, maps=[f"{there.text()}={here.text()}"]),
    ).require(there, here)
