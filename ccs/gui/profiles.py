"""The card of the Accounts view that lists, adds and removes profiles."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QWidget

from ccs import api
from ccs.gui.backup import keeping
from ccs.gui.cards import described, titled
from ccs.gui.confirming import confirmation
from ccs.gui.page import Desk
from ccs.gui.questions import Question, browse_button
from ccs.gui.widgets import button, card, entry, form, label, row
from ccs.messages import count

_PROFILES = (
    "A profile is a folder in which Claude Code keeps one account's sign-in and sessions. "
    "If you have another, add it, and ccs lists and backs up both."
)
_HAND_OVER = "To pass a session to another profile, select it in Sessions and press “Hand over”."


def profiles_card(desk: Desk, found: api.ProfileList) -> QWidget:
    """A card with a line for each profile, and for each folder that looks like one."""
    lines = [_profile(desk, profile) for profile in found.profiles]
    for folder in found.candidates:
        add = button("Add…", partial(propose_adding, desk, folder), primary=True)
        lines.append(described("Looks like a profile", folder, add))
    if sum(not profile.read_only for profile in found.profiles) > 1:
        go = button("&Go to Sessions", partial(desk.view_wanted.emit, "Sessions"))
        lines.append(row(label(_HAND_OVER), go))
        lines[-1].setStretch(0, 1)
    add = button("Add a &profile…", partial(_ask_for_profile, desk))
    warnings = [card(label(warning), notice=True) for warning in found.warnings]
    return card(titled("Profiles", _PROFILES), *warnings, *lines, row(add, None))


def _profile(desk: Desk, profile: api.ProfileSummary) -> QHBoxLayout:
    facts = [profile.email, count(profile.sessions, "session"), "read-only" * profile.read_only]
    facts.append(profile.shares_with and f"shares its sessions with {profile.shares_with}")
    remove = partial(propose_removing, desk, profile.name)
    buttons = [button("Remove…", remove)] if profile.added else []
    return described(profile.name, f"{', '.join(filter(None, facts))}\n{profile.path}", *buttons)


def _ask_for_profile(desk: Desk) -> None:
    folder, name = entry("The profile's folder"), entry("After the folder, if left empty")
    Question(
        desk.window,
        "Add a profile",
        "Choose the folder in which Claude Code keeps that account's files.",
        form({"Folder": row(folder, browse_button(folder)), "&Name": name}),
        lambda: propose_adding(desk, folder.text(), name.text().strip() or None),
    ).require(folder)


def propose_adding(desk: Desk, folder: str, name: str | None = None) -> None:
    """Review adding a profile, and then offer to extend an automatic backup to it."""

    def offer_backup(glance: api.Glance) -> None:
        if glance.automatic:
            review.offer("&Back it up too…", partial(keeping.turn_on, desk))

    review = desk.propose(
        lambda workspace: confirmation(
            f"Add {folder} as a profile",
            "Its sessions are listed and backed up with the others. No file in it changes.",
            partial(api.add_profile, workspace, folder, name=name),
        )
    )
    review.succeeded.connect(lambda: desk.read(api.glance, offer_backup))


def propose_removing(desk: Desk, name: str) -> None:
    """Review removing a profile from those that ccs covers."""
    desk.propose(
        lambda workspace: confirmation(
            f"Remove profile {name}",
            "ccs no longer shows its sessions. Its files stay, and you can add it again.",
            partial(api.remove_profile, workspace, name),
        )
    )
