import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ccs.agent.loop import Watcher, keep_running
from ccs.agent.records import AgentLog, AgentOptions, AgentRun
from ccs.core.applying import apply
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.history.recovery import recover
from ccs.library.publishing.merging import merge_packs
from ccs.library.share import plan_share
from ccs.messages import Refusal, count, refuse, suggest
from ccs.sidebars.mirror.planner import MirrorOptions, plan_mirror
from journal import Busy, explain, own_files


def run_agent(
    open_workspace: Callable[[], Workspace],
    options: AgentOptions | None = None,
    *,
    once: bool = False,
    stopped: Callable[[], bool] = lambda: False,
    tell: Callable[[str], None] = lambda line: None,
) -> AgentRun:
    """Run the agent here until `stopped`, or for one pass with `once`, and return the last pass.

    A pass recovers, mirrors and, if asked, shares. Each opens its own workspace, and so finds the
    app's folders anew. `tell` gets each line that a pass logs. Refuses if an agent is running.
    """
    first = open_workspace()
    with _only_agent(first):
        log = AgentLog(first.disk, first.locations.own)
        watcher = Watcher(lambda complaint: log.write([complaint]))

        def open_and_watch() -> Workspace:
            workspace = open_workspace()
            roots = (folder.path for folder in workspace.locations.data_dirs)
            watcher.follow([os.path.join(root, "claude-code-sessions") for root in roots])
            return workspace

        def logged_pass() -> AgentRun:
            run = _one_pass(open_workspace if once else open_and_watch, options or AgentOptions())
            for line in log.record(run):
                tell(line)
            return run

        if once:
            return logged_pass()
        log.write([f"Started as process {os.getpid()}."])
        try:
            return keep_running(logged_pass, watcher.changed, stopped)
        finally:
            watcher.close()
            log.write(["Stopped."])


@contextmanager
def _only_agent(workspace: Workspace) -> Iterator[None]:
    own = workspace.locations.own
    own_files.make_folders(workspace.disk, own)
    with ExitStack() as held:
        try:
            held.enter_context(workspace.disk.lock(os.path.join(own, "agent.lock")))
        except Busy:
            step = suggest("agent status") + " shows it."
            raise refuse("in_use", "An agent is running already.", step) from None
        yield


def _one_pass(open_workspace: Callable[[], Workspace], options: AgentOptions) -> AgentRun:
    run = AgentRun(time.time_ns() // 1_000_000)
    # A step that has to wait, as a mirror does for the app, need not hold up the next.
    for step in (_recover, _mirror, *([_share] if options.share else [])):
        try:
            step(open_workspace(), options, run)
        except Refusal as refusal:
            run.result = "failed" if refusal.problem.kind == "stopped" else "waiting"
            run.why = str(refusal)
        except OSError as error:
            run.result, run.why = "failed", explain(error)
        except Exception as error:  # nobody is there to start the agent again
            run.result, run.why = "failed", f"{type(error).__name__}: {error}"
        if step is _recover and run.why:
            break
    if run.done and not run.why:
        run.result = "completed"
    return run


def _recover(workspace: Workspace, options: AgentOptions, run: AgentRun) -> None:
    # Look first: recovery takes the lock, which could get a person's command refused.
    if workspace.journal().unfinished():
        for verdict in recover(workspace, apply=True).operations:
            run.op_ids.append(verdict.op_id)
            run.done.append(f"Recovered {verdict.op_id}: {verdict.becomes.replace('_', ' ')}.")


def _mirror(workspace: Workspace, options: AgentOptions, run: AgentRun) -> None:
    wanted = MirrorOptions(
        update=options.update, deletions=options.deletions, while_running=options.while_running
    )
    _carry_out(workspace, plan_mirror(workspace, wanted), "Mirrored", options, run)


def _share(workspace: Workspace, options: AgentOptions, run: AgentRun) -> None:
    _carry_out(workspace, plan_share(workspace), "Shared", options, run)
    merge_packs(workspace, if_due=True)


def _carry_out(
    workspace: Workspace, plan: Plan, verb: str, options: AgentOptions, run: AgentRun
) -> None:
    outcome = apply(workspace, plan, command=["agent", "run", *options.flags], background=True)
    run.held += [f"{held.subject}: {held.why}" for held in outcome.held]
    if outcome.op_id:
        run.op_ids.append(outcome.op_id)
    if outcome.result == "completed":
        run.done.append(f"{verb} {count(len(outcome.changes), 'file')} in {outcome.op_id}.")
    if outcome.refusal:
        run.result, run.why = "failed", outcome.refusal
    elif outcome.skipped.get("waiting_for_the_app"):
        run.result, run.why = "waiting", "Existing rows change once the desktop app is closed."
