"""`ccs backup` and `ccs restore`: keeping every conversation, and getting it back."""

import os

from ccs import api
from ccs.cli.changes import carry_out
from ccs.cli.command import APPLY, DONE, REFUSED, Call, Command, flag, options, value
from ccs.cli.guide import MENDING_OR_NOT
from ccs.cli.passphrase import new_passphrase, unlock_if_needed
from ccs.messages import argument, count, quoted

_FILE_ENDINGS = (".ccs", ".zip", ".tar", ".gz", ".tgz", ".zst", ".bak", ".backup")


def _backup(call: Call) -> int:
    args, workspace = call.args, call.workspace
    wanted = options(api.BackupOptions, args)
    if args.verify:
        if wanted != api.BackupOptions():
            args.usage_error("--verify reads the library in use, and takes no other option")
        unlock_if_needed(call)
        return _verify(call)
    if wanted.dir and (step := _if_no_folder_was_meant(workspace, wanted.dir)):
        call.out.warn(f"{quoted(wanted.dir)} is taken as a new folder for the backup. {step}")
    if wanted.file is None:
        unlock_if_needed(call, wanted.dir)
    with call.out.progress() as progress:
        plan = api.plan_backup(
            workspace,
            wanted,
            passphrase=lambda: new_passphrase(call),
            data_dirs=args.data_dir,
            progress=progress,
        )
    exit_code = carry_out(call, plan)
    if args.apply and wanted.file is None and exit_code != REFUSED:
        api.merge_packs(workspace)
    return exit_code


def _if_no_folder_was_meant(workspace: api.Workspace, typed: str) -> str | None:
    """Advice, if DIR is new and looks like a file, or like the SESSION of other commands."""
    if not typed.strip() or os.path.exists(workspace.directory(typed)):
        return None
    if os.path.splitext(typed)[1].lower() in _FILE_ENDINGS:
        return f"To write one file, run `ccs backup --file {argument(typed)}`."
    found = [] if os.path.dirname(typed) else api.list_sessions(workspace, typed).sessions
    if any(typed.casefold() in f"{each.id} {each.title}".casefold() for each in found):
        return f"To back up only that session, run `ccs backup --only {argument(typed)}`."
    return None


def _verify(call: Call) -> int:
    out = call.out
    with out.progress() as progress:
        found = api.verify_backup(call.workspace, progress)
    out.document(found)
    for warning in found.warnings:
        out.warn(warning)
    if not found.damaged:
        held = count(found.sessions, "session")
        out.line(f"{found.folder} is sound: every copy of its {held} was read in full.", "green")
        return DONE
    out.line(f"Could not be restored ({len(found.damaged)}):", "yellow")
    for each in found.damaged:
        out.line(f"  {each.subject}: {each.why}")
    out.line("`ccs backup --apply` makes each afresh, on a machine that still has it.")
    return REFUSED


def _restore(call: Call) -> int:
    args = call.args
    if (args.session is None) != args.all:
        args.usage_error("give a SESSION, or --all")
    unlock_if_needed(call, args.source)
    with call.out.progress() as progress:
        wanted = api.RestoreOptions(
            args.session, args.source, args.map or (), args.number, args.profile
        )
        plan = api.plan_restore_backup(call.workspace, wanted, progress=progress)
    return carry_out(call, plan)


COMMANDS = [
    Command(
        "backup",
        "keep every session, with memory and prompt history, in the library",
        "ccs backup --auto --apply",
        value("dir", "DIR", "make DIR the library", nargs="?"),
        [
            flag("--auto", "also back up after every turn, from now on", default=None),
            flag("--no-auto", "stop that", dest="auto", action="store_false", default=None),
        ],
        flag("--encrypt", "encrypt a new library or the file, with a passphrase"),
        value("--file", "FILE", "write one file instead, for a new machine or a colleague"),
        value("--only", "TEXT", "only sessions with this in their title, or this id"),
        value("--project", "DIR", "only sessions in DIR or below it"),
        flag("--verify", "read every copy in full, and name those that are damaged"),
        flag("--yes", "agree to keep all this in a cloud-synced folder"),
        APPLY,
        run=_backup,
    ),
    Command(
        "restore",
        "bring back what is missing here, from the library or a backup file",
        "ccs restore --all --from ~/ccs.backup --apply",
        value("session", "SESSION", "an id, the start of one, or part of a title", nargs="?"),
        flag("--all", "every session, with memory, CLAUDE.md and prompt history"),
        value("--from", "DIR|FILE", "another library, or a backup file", dest="source"),
        value(
            "--map",
            "OLD=NEW",
            "the old machine's OLD is NEW here (repeatable, remembered)",
            action="append",
        ),
        value(
            "--version", "N", "that version of it, as a session of its own", type=int, dest="number"
        ),
        value("--profile", "NAME", "the profile that takes what belongs to one that is not here"),
        APPLY,
        run=_restore,
        more=MENDING_OR_NOT,
    ),
]
