import os
from functools import partial

from msgspec import structs
from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.advice import BOXES
from ccs.gui.backup.passphrases import when_unlocked
from ccs.gui.cards import Scroller, Slot, described, titled
from ccs.gui.confirming import always_applied, confirmation
from ccs.gui.page import Desk, Page
from ccs.gui.questions import Question, browse_button
from ccs.gui.widgets import button, card, entry, label, moment, row
from ccs.gui.wording import IN_WINDOW
from ccs.messages import short

_NAME = "Its sessions go by this name in a backup, and on your other machines."
_LEFT_OUT = "Projects and sessions that are never backed up or shared."


class SettingsPage(Page):
    """The Settings view: background work, the machine's name, exclusions, and Windows' browser."""

    title = "Settings"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.summary.setText("Nothing here changes until you have seen it and pressed Apply")
        self._options, self._has_app = api.AgentOptions(), False
        self.agent_state = label(quiet=True)
        self._updates = QCheckBox("Keep &titles and archiving in step too")
        self._shares = QCheckBox("&Share with my other machines too")
        self._off = button("Turn o&ff…", lambda: self._set_agent(None))
        self._on = button("Turn &on…", self._turn_on)
        top, switches = (
            titled("In the background", self.agent_state),
            row(self._on, self._off, None),
        )
        background = card(top, self._updates, self._shares, switches)
        self.machine, self._take_over = entry("Machine name"), QCheckBox(BOXES["take_over"])
        name = row(self.machine, button("Use this &name…", self._use_name))
        machine = card(titled("This machine's name", _NAME), name, self._take_over)
        self._excluded = Slot()
        leave_out = row(button("&Leave out a project…", self._ask_to_exclude), None)
        left_out = card(titled("Left out", _LEFT_OUT), self._excluded, leave_out)
        self.browser = QCheckBox("Let the b&rowser stay open")
        self.browser.clicked.connect(self._trust)
        self._windows = card(titled("Browser"), self.browser)
        cards = Scroller("Settings")
        cards.show_parts(background, machine, left_out, self._windows, None)
        for hidden in (self._windows, self._updates, self._shares):
            hidden.hide()
        self.lay_out(cards)

    def refresh(self) -> None:
        self.desk.read(api.library_overview, self._fill_library)
        self.desk.read(
            lambda workspace: (api.agent_status(workspace), workspace.has_app),
            lambda found: self._fill_agent(*found),
        )
        self.desk.read(api.has_browser_helper, self._windows.setVisible)
        self.desk.read(api.trusts_signed_helper, self.browser.setChecked)

    def _fill_library(self, library: api.LibraryOverview) -> None:
        if not self.machine.isModified():
            self.machine.setText(library.machine)
        lines = [
            described(
                each if os.path.isabs(each) else f"Session {short(each)}",
                "",
                button("Include again…", partial(self._include, each)),
            )
            for each in library.excluded
        ]
        self._excluded.show_parts(*lines)
        self._excluded.setVisible(bool(lines))

    def _fill_agent(self, status: api.AgentStatus, has_app: bool) -> None:
        self._options, self._has_app = status.options or api.AgentOptions(), has_app
        at_first = api.AgentOptions(share=not has_app)
        jobs = _jobs(self._options if status.installed else at_first, has_app)
        text = f"{'On. ccs' if status.installed else 'Off. When on, ccs'} {jobs}, unasked."
        if status.installed and status.loaded is False:
            text += f" But {status.manager} is not running it."
        if status.installed and (run := status.last_run):
            result = f"{run.result.replace('_', ' ')}. {IN_WINDOW.text(run.why or '')}"
            text += f"\nLast run {moment(run.at)}: {result}"
        self.agent_state.setText(text)
        for box, ticked in (
            (self._updates, self._options.update),
            (self._shares, self._options.share),
        ):
            box.setChecked(ticked)
            box.setVisible(has_app)
        self._on.setText("Save &options…" if status.installed else "Turn &on…")
        self._on.setVisible(has_app or not (status.installed and self._options.share))
        self._off.setVisible(status.installed)

    def _turn_on(self) -> None:
        # Options that have no box here stay as they were installed.
        share = self._shares.isChecked() or not self._has_app
        self._set_agent(
            structs.replace(self._options, update=self._updates.isChecked(), share=share)
        )

    def _set_agent(self, options: api.AgentOptions | None) -> None:
        has_app = self._has_app

        def propose(workspace: api.Workspace) -> api.Proposal:
            proposal = api.propose_agent(workspace, options, self.desk.data_dirs)
            shown = proposal.shown
            shown.summary = f"Turn {'on' if options else 'off'} work in the background"
            shown.context = [
                f"Whenever you are logged in, ccs {_jobs(options, has_app)}. It does not ask "
                "first, and History lists each change."
                if options
                else "What it has done so far stays."
            ]
            if workspace.named_home is not None:
                shown.notes = [
                    "This window was given its home folder, so only the setting changes."
                ]
            return always_applied(proposal)

        self.desk.propose(propose)

    def _use_name(self) -> None:
        name = self.machine.text().strip()
        if not self._take_over.isChecked():
            self.desk.propose(lambda workspace: api.propose_machine_name(workspace, name))
            return
        self.desk.propose(
            lambda workspace: confirmation(
                f"Call this machine {name} again",
                "What the backup holds under that name counts as this machine's own.",
                lambda: list(filter(None, [api.name_machine(workspace, name, yes=True)])),
            )
        )

    def _ask_to_exclude(self) -> None:
        folder = entry("The project's folder")

        def review() -> None:
            plan = partial(api.plan_exclude, session_or_directory=folder.text())
            when_unlocked(
                self.desk, lambda: self.desk.propose(lambda w: always_applied(api.propose(w, plan)))
            )

        text = "Its sessions stay on this machine, and their copies are taken out of the backup."
        fields = row(folder, browse_button(folder))
        Question(self, "Leave out a project", text, fields, review).require(folder)

    def _include(self, excluded: str) -> None:
        self.desk.propose(
            lambda workspace: confirmation(
                f"Include {excluded} again",
                "It goes into the next backup.",
                lambda: [f"{api.include(workspace, excluded)} is included."],
            )
        )

    def _trust(self, trusted: bool) -> None:
        self.browser.setChecked(not trusted)  # until it is applied
        self.desk.propose(lambda workspace: api.propose_trust(workspace, trusted))


def _jobs(options: api.AgentOptions, has_app: bool) -> str:
    """What these options have ccs do, as in "shows each new session in every account"."""
    jobs = {
        "shows each new session in every account": has_app,
        "keeps titles and archiving in step": has_app and options.update,
        "carries deletions from one account to the others": has_app and options.deletions,
        "shares with your other machines": options.share,
    }
    *first, last = [job for job, is_done in jobs.items() if is_done] or ["has nothing to do"]
    return f"{', '.join(first)} and {last}" if first else last
