from PySide6.QtWidgets import QCheckBox

from ccs import api
from ccs.gui.page import Desk, Page
from ccs.gui.questions import browse_button
from ccs.gui.widgets import button, card, entry, form, heading, label, moment, row
from ccs.messages import count

_LIBRARY = (
    "A folder that keeps a copy of your sessions. If your machines sync that folder, each can "
    "pick up the others' sessions."
)


class SettingsPage(Page):
    """The Settings view: the library, the background agent, and the browser on Windows."""

    title = "Settings"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.summary.setText("Nothing here changes until you have seen it and pressed Apply")
        self.folder, self.machine = entry("Library folder"), entry("Machine name")
        self.library_state, self.agent_state = label(quiet=True), label()
        use = button("&Use this folder…", self._use_folder)
        folder = row(self.folder, browse_button(self.folder), use)
        name = row(self.machine, button("Use this &name…", self._use_name))
        fields = form({"Folder": folder, "This machine": name})
        share = button("&Share now…", self._share, primary=True)
        library = card(
            heading("Library"), label(_LIBRARY), fields, self.library_state, row(share, None)
        )
        self._options = api.AgentOptions()
        self._updates = QCheckBox("Keep &titles and archiving in step too")
        self._shares = QCheckBox("Share with the &library too")
        self._off = button("Turn o&ff…", lambda: self._set_agent(None))
        self._on = button("Turn &on…", self._turn_on)
        switches = row(self._on, self._off, None)
        agent = card(
            heading("Background agent"), self.agent_state, self._updates, self._shares, switches
        )
        self.browser = QCheckBox("Let the b&rowser stay open")
        self.browser.clicked.connect(self._trust)
        self._windows = card(heading("Browser"), self.browser)
        self._windows.hide()
        self.lay_out(library, agent, self._windows, None)

    def refresh(self) -> None:
        self.desk.read(api.library_overview, self._fill_library)
        self.desk.read(api.agent_status, self._fill_agent)
        self.desk.read(api.has_browser_helper, self._windows.setVisible)
        self.desk.read(api.trusts_signed_helper, self.browser.setChecked)

    def _fill_library(self, library: api.LibraryOverview) -> None:
        for field, saved in ((self.folder, library.folder), (self.machine, library.machine)):
            if not field.isModified():
                field.setText(saved)
        synced = f", synced by {library.cloud}" if library.cloud else ""
        holds = f"{library.folder} holds {count(len(library.sessions), 'session')}{synced}."
        self.library_state.setText("\n".join([holds, *library.warnings[:5]]))

    def _fill_agent(self, status: api.AgentStatus) -> None:
        text = "On. It shows" if status.installed else "Off. When on, it shows"
        text += " each new session in every account, without being asked."
        if status.installed and status.loaded is False:
            text += f" But {status.manager} is not running it."
        if status.installed and (run := status.last_run):
            text += f"\nLast run {moment(run.at)}: {run.result.replace('_', ' ')}. {run.why or ''}"
        self.agent_state.setText(text)
        self._options = status.options or api.AgentOptions()
        self._updates.setChecked(self._options.update)
        self._shares.setChecked(self._options.share)
        self._on.setText("Save &options…" if status.installed else "Turn &on…")
        self._off.setEnabled(status.installed)

    def _use_folder(self) -> None:
        folder = self.folder.text()
        self.desk.propose(lambda workspace: api.propose_library(workspace, folder))

    def _use_name(self) -> None:
        name = self.machine.text().strip()
        self.desk.propose(lambda workspace: api.propose_machine_name(workspace, name))

    def _share(self) -> None:
        # The warning about a synced folder is in the plan, so Apply is the consent.
        self.desk.change(lambda workspace: api.plan_share(workspace, api.ShareOptions(yes=True)))

    def _turn_on(self) -> None:
        update, share = self._updates.isChecked(), self._shares.isChecked()
        while_running = self._options.while_running
        self._set_agent(api.AgentOptions(update=update, share=share, while_running=while_running))

    def _set_agent(self, options: api.AgentOptions | None) -> None:
        self.desk.propose(lambda space: api.propose_agent(space, options, self.desk.data_dirs))

    def _trust(self, trusted: bool) -> None:
        self.browser.setChecked(not trusted)  # until it is applied
        self.desk.propose(lambda workspace: api.propose_trust(workspace, trusted))
