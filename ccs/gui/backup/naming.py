"""Settles a clash of this machine's name with another's, on the way to sharing."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.advice import BOXES
from ccs.gui.confirming import always_applied
from ccs.gui.page import Desk
from ccs.gui.questions import Question
from ccs.gui.widgets import column, entry
from ccs.gui.wording import suggestions_in

_NAME = re.compile(r"[^\W_](?:[\w.-]{0,61}[^\W_])?")


def name_in_use(refusal: api.Refusal) -> str | None:
    """This machine's name, if the refusal is that another machine has it."""
    steps = suggestions_in(refusal.problem.words)
    names = (s.operands[0] for s in steps if s.command == "library name" and "yes" in s.options)
    return next(names, None)


def ask(
    desk: Desk, taken: str, rename: Callable[[str], object], take_over: Callable[[str], object]
) -> None:
    """Ask for another name, or whether the one that is `taken` was this machine's own."""
    name, was_ours = entry("Machine name, such as laptop"), QCheckBox(BOXES["take_over"])

    def go_on() -> None:
        if was_ours.isChecked():
            take_over(taken)
        else:
            rename(name.text().strip())

    text = (
        f"Another machine is called {taken} in that folder. "
        "Give this one a name of its own, in letters, digits and dashes."
    )
    asked = Question(desk.window, "Name this machine", text, column(name, was_ours), go_on)
    check = asked.require(
        also=lambda: was_ours.isChecked() or bool(_NAME.fullmatch(name.text().strip()))
    )
    for signal in (name.textChanged, was_ours.toggled):
        signal.connect(lambda: check())
    was_ours.toggled.connect(name.setDisabled)


def taking_over(workspace: api.Workspace, name: str, folder: str | None) -> api.Proposal:
    """A proposal to go by `name` again, in the backup's folder or in `folder` from now on."""
    folder = folder or api.library_overview(workspace).folder
    proposal = api.propose_library(workspace, folder)
    proposal.shown.summary = f"Call this machine {name} again"
    proposal.shown.context = [
        f"From now on, {folder} is the backup's folder.",
        "What it holds under that name counts as this machine's own.",
        "A reinstall forgets which projects were left out. Settings can leave them out again.",
    ]
    return always_applied(proposal, partial(api.name_machine, workspace, name, yes=True))
