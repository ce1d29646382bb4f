"""The hook by which Claude Code has a session published after every turn."""

import os
import shlex
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ccs.claude.documents import Fields
from ccs.claude.survey import Survey
from ccs.core.applying import apply
from ccs.core.background_log import write_log
from ccs.core.guards import survey_to_change
from ccs.core.plan import Plan
from ccs.core.workspace import Workspace
from ccs.launchers.job import job_for
from ccs.library.settings import require_unattended_sharing
from ccs.library.share import ShareOptions, plan_share
from ccs.messages import Refusal, refuse, why
from journal import codec

# The first wait lets the turn reach the disk. The others are for another ccs, or a further write.
_WAITS = (1.5, 2, 5, 15)
ARGUMENTS = ("library", "hook", "run")
_EVENTS = ("Stop", "SessionEnd")


def plan_hook(
    workspace: Workspace,
    *,
    install: bool,
    data_dirs: Sequence[str] = (),
    environ: Mapping[str, str] = os.environ,
) -> Plan:
    """Plan to add or remove the publishing hook. Pass the workspace's `data_dirs` and `environ`."""
    command = None
    if install:
        require_unattended_sharing(workspace)
        job = job_for(workspace, ARGUMENTS, data_dirs, environ)
        # Claude Code runs this in a POSIX shell. Even with ccs gone, it must not fail the turn.
        command = " ".join([*job.assignments, shlex.join(job.command), "2>/dev/null || true"])
    return _plan(survey_to_change(workspace), workspace.claude_settings, command)


def _plan(survey: Survey, path: str, command: str | None) -> Plan:
    """Plan to put the hook `command` in Claude's settings, or with None to take it out."""
    plan = Plan("hook", f"{'Install' if command else 'Remove'} the hook that publishes each turn")
    try:
        document = survey.read(path)
        fields = document.fields() if document else {}
        changed = _with_hook(fields, command)
    except (OSError, ValueError) as error:
        message = f"{path} cannot be changed safely: {why(error)}."
        raise refuse("unreadable", message, "Mend it first.") from None
    if changed == fields:
        plan.note(f"The hook is {'already' if command else 'not'} installed.")
    elif document:
        plan.add(path, [plan.replace(document, document.laid_out_like_this(changed))])
    else:
        plan.add(path, [plan.create(path, codec.encode(changed, 2) + b"\n")])
    if plan.groups and command:
        plan.note("Sessions that start from now on publish themselves after every turn.")
    return plan


def _with_hook(settings: Fields, command: str | None) -> Fields:
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(hooks.get(e, []), list) for e in _EVENTS):
        raise ValueError("its hooks are not laid out as Claude Code documents them")
    changed = dict(hooks)
    ours = {"hooks": [{"type": "command", "command": command}]}
    for event in _EVENTS:
        before = hooks.get(event, [])
        if command and ours in before:
            continue
        after = [rest for group in before for rest in _without_ours(group)] + [ours] * bool(command)
        if after:
            changed[event] = after
        elif before:
            del changed[event]
    if changed == hooks:
        return settings
    return {
        key: value
        for key, value in (settings | {"hooks": changed}).items()
        if key != "hooks" or changed
    }


def _without_ours(group: Any) -> list[Any]:
    """A hook group less our hook, as a list of one or none. A person's own hooks stay."""
    hooks = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(hooks, list) or not any(map(_is_ours, hooks)):
        return [group]
    others = [hook for hook in hooks if not _is_ours(hook)]
    return [group | {"hooks": others}] if others else []


def _is_ours(hook: Any) -> bool:
    return isinstance(hook, dict) and f"-m ccs {' '.join(ARGUMENTS)}" in str(hook.get("command"))


def publish_turn(
    workspace: Workspace, session_id: str, sleep: Callable[[float], None] = time.sleep
) -> bool:
    """Publish one session for the hook, with retries. A failure is logged and returns False."""
    for wait in _WAITS:
        sleep(wait)
        try:
            plan = plan_share(workspace, ShareOptions(only=session_id, publish_only=True))
            outcome = apply(workspace, plan, command=ARGUMENTS, background=True)
            problem = outcome.refusal or next((held.why for held in outcome.held), None)
        except (Refusal, OSError) as error:
            problem = why(error)
        if problem is None:
            return True
    failure = f"The hook could not publish {session_id}: {problem}"
    write_log(workspace.disk, workspace.locations.own, failure)
    return False
