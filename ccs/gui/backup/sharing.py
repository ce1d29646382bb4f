"""Opens the plan that exchanges sessions with other machines."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtWidgets import QComboBox

from ccs import api
from ccs.gui.backup import naming
from ccs.gui.backup.passphrases import when_unlocked
from ccs.gui.confirming import always_applied
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button
from ccs.gui.review import Review
from ccs.gui.widgets import entry, form, row
from ccs.gui.wording import suggestions_in
from ccs.messages import count

_WHERE = (
    "Choose a folder inside one that your machines sync, as Dropbox, iCloud Drive and Syncthing "
    "do. Choose the same one on each machine. It is the backup's folder from then on."
)
_LOCATE = (
    "If a project has another path on this machine, say so once. ccs remembers it. Sessions that "
    "were already brought here stay where they are: “Move to folder” in Sessions moves them."
)


def share(
    desk: Desk,
    keep_both: bool,
    folder: str | None = None,
    maps: Sequence[str] = (),
    name: str | None = None,
) -> None:
    """Review sharing. A `folder`, or a `name` for this machine, counts from then on."""
    # The plan warns of a synced folder, so Apply is the consent to one.
    options = api.ShareOptions(folder, name, map=maps, yes=True)
    opened: list[Review] = []  # only for the main thread: planning starts before it is filled

    def plan(workspace: api.Workspace) -> api.Plan:
        made = api.plan_share(workspace, options)
        forks = _suggested(made, "fork") if keep_both else []
        return api.plan_share(workspace, options._replace(fork=forks)) if forks else made

    def propose(workspace: api.Workspace) -> api.Proposal:
        try:
            proposal = api.propose(workspace, plan)
        except api.Refusal as refusal:
            if taken := naming.name_in_use(refusal):
                desk.lane.post(partial(ask_for_name, taken))
            raise
        shown = proposal.shown
        if folder:
            shown.context.append("From now on, this is the backup's folder.")
            shown.warnings += _left_behind(api.library_overview(workspace))
            proposal = always_applied(
                proposal, partial(api.use_library, workspace, folder, yes=True)
            )
        if name:
            shown.context.append(f"From now on, this machine is called {name.lower()}.")
            proposal = always_applied(proposal, partial(api.name_machine, workspace, name))
        if shown.warnings:
            shown.context.insert(0, "Apply accepts the warning above.")
        return proposal

    def ask_for_name(taken: str) -> None:
        [review] = opened
        if review.isVisible():  # or else it was cancelled meanwhile
            review.reject()
            naming.ask(desk, taken, partial(share, desk, keep_both, folder, maps), take_over)

    def take_over(taken: str) -> None:
        def proposer(workspace: api.Workspace) -> api.Proposal:
            proposal = naming.taking_over(workspace, taken, folder)
            proposal.shown.warnings += (
                _left_behind(api.library_overview(workspace)) if folder else []
            )
            return proposal

        review, go_on = desk.propose(proposer), partial(share, desk, keep_both, None, maps)
        review.succeeded.connect(lambda: review.offer("&Share now…", go_on))

    when_unlocked(desk, lambda: opened.append(desk.propose(propose)), folder)


def _suggested(plan: api.Plan, option: str) -> list[str]:
    """The values that a plan's holds suggest for an option."""
    suggested = (each for hold in plan.held for each in suggestions_in(hold.problem.words))
    return [str(each.options[option]) for each in suggested if option in each.options]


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
    when_unlocked(desk, partial(desk.read, _not_found_here, partial(_locate, desk, keep_both)))


def _not_found_here(workspace: api.Workspace) -> list[str]:
    """The other machines' project folders for which sharing finds no place here."""
    with suppress(api.Refusal):  # the review will give it
        maps = _suggested(api.plan_share(workspace, api.ShareOptions(yes=True)), "map")
        return sorted({each.rpartition("=")[0] for each in maps})
    return []


def _locate(desk: Desk, keep_both: bool, missing: list[str]) -> None:
    there, here = entry("Its path on the other machine"), entry("Its folder on this machine")
    choice = QComboBox()
    choice.setLineEdit(there)
    there.setTextMargins(4, 0, 4, 0)
    choice.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    choice.addItems(missing)
    Question(
        desk.window,
        "Locate a project",
        _LOCATE,
        form({"There": choice, "Here": row(here, browse_button(here))}),
        lambda: share(desk, keep_both, maps=[f"{there.text()}={here.text()}"]),
    ).require(there, here)
