"""Installs, removes and reports on the agent, which mirrors and shares in the background."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from ccs.agent.records import AgentOptions, AgentRun, AgentSetup, last_run
from ccs.core.background_log import log_path
from ccs.core.outcomes import Outcome
from ccs.core.proposals import Proposal
from ccs.core.workspace import Workspace
from ccs.launchers.job import job_for, privacy_warnings
from ccs.launchers.managers import agent_installed, as_typed, manager_for
from ccs.library.settings import require_unattended_sharing
from ccs.messages import option
from journal import Progress, own_files


class AgentStatus(Struct):
    """Whether the agent is installed and loaded, with its options and its last pass."""

    installed: bool  # the service's file exists
    loaded: bool | None  # the service manager has it; None if it was not or cannot be asked
    manager: str
    definition: str  # the path of the service's file
    options: AgentOptions | None
    last_run: AgentRun | None
    log: str


class AgentChange(Struct):
    """What installing or uninstalling the agent did, and what the service manager will run."""

    changed: bool
    manager: str
    manager_told: bool  # the service manager started or stopped the agent
    definition: str  # the path of the service's file
    command: list[str] = []
    environment: dict[str, str] = {}
    warnings: list[str] = []


def agent_status(workspace: Workspace) -> AgentStatus:
    """Report on the agent. With a named home, the service manager is not asked."""
    manager, installed = manager_for(workspace.locations), agent_installed(workspace)
    set_up = workspace.disk.stat(workspace.stores.path(AgentSetup)) is not None
    asked = (installed or set_up) and workspace.named_home is None
    options = workspace.stores.load(AgentSetup).options if set_up else None
    loaded, log = manager.loaded() if asked else None, log_path(workspace.locations.own)
    run = last_run(workspace.stores)
    return AgentStatus(installed, loaded, manager.name, manager.definition, options, run, log)


def install_agent(
    workspace: Workspace,
    options: AgentOptions | None = None,
    *,
    data_dirs: Sequence[str] = (),
    environ: Mapping[str, str] = os.environ,
) -> AgentChange:
    """Install the agent as a login service, and start it unless the workspace has a named home.

    Pass the `data_dirs` and `environ` that the workspace was opened with: the agent gets the same.
    """
    where, options = workspace.locations, options or AgentOptions()
    manager, real_home = manager_for(where), workspace.named_home is None
    if options.share:
        require_unattended_sharing(workspace)
    job = job_for(workspace, ["agent", "run", *options.flags], data_dirs, environ)
    definition = manager.define(job, environ)
    if real_home:
        manager.stop()  # an earlier agent would keep its earlier options
    workspace.stores.save(AgentSetup(options))
    own_files.save(workspace.disk, manager.definition, definition)
    if real_home:
        manager.start()
    warnings = privacy_warnings(where, job)
    return AgentChange(
        True, manager.name, real_home, manager.definition, job.command, job.environment, warnings
    )


def uninstall_agent(workspace: Workspace) -> AgentChange:
    """Remove the agent but keep its log. It is stopped too, unless the home is a named one."""
    manager = manager_for(workspace.locations)
    written = (manager.definition, workspace.stores.path(AgentSetup))
    files = list(filter(workspace.disk.stat, written))
    change = AgentChange(bool(files), manager.name, False, manager.definition)
    if files and workspace.named_home is None:
        change.manager_told = manager.stop()
        if not change.manager_told:
            change.warnings = [
                f"{manager.name} did not answer. If the agent is still running, run "
                f"{as_typed(*manager.stopping)}."
            ]
    for path in files:
        workspace.disk.unlink(path)
    return change


def propose_agent(
    workspace: Workspace, options: AgentOptions | None, data_dirs: Sequence[str] = ()
) -> Proposal:
    """Propose `install_agent` with these arguments, or `uninstall_agent` if `options` is None."""
    status = agent_status(workspace)
    if options is None:
        summary, meaning = "Turn off the background agent", f"Removes {status.definition}."
    else:
        summary = "Turn on the background agent"
        meaning = (
            f"Writes {status.definition}, by which {status.manager} runs "
            f"`{' '.join(['ccs agent run', *options.flags])}` whenever you are logged in. "
            "The agent applies its changes without asking. Each is in the journal."
        )

    def apply_shown(progress: Progress) -> Outcome:
        change = (
            uninstall_agent(workspace)
            if options is None
            else install_agent(workspace, options, data_dirs=data_dirs)
        )
        return Outcome("setting", "completed", summary=summary, warnings=change.warnings)

    notes = (
        []
        if workspace.named_home is None
        else [f"With {option(home=True)}, nothing is started or stopped."]
    )
    shown = Outcome("setting", "planned", summary=summary, context=[meaning], notes=notes)
    return Proposal(shown, apply_shown)
