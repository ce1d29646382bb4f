"""A bare `ccs`: what it found here, what to do next, and the everyday commands."""

from __future__ import annotations

import msgspec

from ccs import api
from ccs.cli.command import DONE, Call
from ccs.cli.guide import everyday
from ccs.cli.output import Output
from ccs.cli.parser import commands
from ccs.messages import COMMAND_LINE, Words, count, suggest
from journal import explain

_CONCERNS_SHOWN = 2
_SAID_WITH_THE_BACKUP = ("no_backup", "expiring_transcript", "only_in_backup")


def overview(call: Call) -> int:
    """Print the overview. The commands are listed even if the files cannot be read."""
    out, found = call.out, None
    try:
        found = api.glance(call.workspace)
    except (api.Refusal, OSError) as error:
        out.warn(explain(error) if isinstance(error, OSError) else str(error))
    if out.json:
        helps = {command.name: command.help for command in commands()}
        step = found and COMMAND_LINE.fix(_next_step(found))
        out.document({"commands": helps, "found": found and _as_json(found), "next": step})
        return DONE
    if found:
        show_glance(call, found)
        out.line()
    for job, command, does in everyday(has_app=bool(found and found.accounts)):
        out.prepared(f"{out.styled(f'{job:<17}', 'bold')}{command:<33}{does}")
    out.line()
    out.prepared("Changes need --apply, and `ccs undo` takes them back. More: `ccs --help`.")
    return DONE


def show_glance(call: Call, found: api.Glance) -> None:
    """Print the few lines that say what is here, and the one command to run next."""
    out = call.out
    out.redactor.learn(path for each in found.concerns for path in each.paths)
    if found.sessions:
        out.line(_what_is_here(found), "bold")
        _show_backup(out, found)
    else:
        where = call.workspace.locations.profile.projects
        out.line(f"No Claude Code sessions were found in {where}.", "bold")
    others = [each for each in found.concerns if each.kind not in _SAID_WITH_THE_BACKUP]
    for concern in others[:_CONCERNS_SHOWN]:
        out.line(concern.message, "yellow")
    out.line(f"Next: {_next_step(found)}", "green")


def _what_is_here(found: api.Glance) -> str:
    text = f"{count(found.sessions, 'Claude Code session')} in {count(found.projects, 'project')}"
    text += f" and {found.profiles} profiles" * (found.profiles > 1)
    return text + f", {count(found.accounts, 'account')} in the app" * bool(found.accounts) + "."


def _show_backup(out: Output, found: api.Glance) -> None:
    lacking, expiring, away = found.not_backed_up, found.expiring, found.only_in_backup
    if lacking is None or not (lacking or found.library):
        return
    if not lacking:
        text = f"All are backed up in {found.library}" + ", after every turn" * found.automatic
    else:
        text = f"{lacking:,} {'has' if lacking == 1 else 'have'} no backup"
    text += f"; {away:,} {'is' if away == 1 else 'are'} only in the backup." if away else "."
    if expiring:
        text += f" Claude Code will delete {expiring:,} within a week"
        text += ", with turns that the backup lacks." if expiring > lacking else "."
    out.line(text, "yellow" if lacking or expiring else "")


def _next_step(found: api.Glance) -> Words:
    if found.concerns:
        return found.concerns[0].fix
    if found.sessions:
        return suggest("resume")
    from_a_backup = suggest("restore", all=True, source="FILE")
    return suggest("demo") + " for a tour, or " + from_a_backup + " if you have a backup."


def _as_json(found: api.Glance) -> dict[str, object]:
    concerns = [
        {"kind": each.kind, "message": each.message, "fix": COMMAND_LINE.fix(each.fix)}
        for each in found.concerns
    ]
    return {**msgspec.structs.asdict(found), "concerns": concerns}
