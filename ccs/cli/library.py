"""`ccs share` and `ccs library`: sharing sessions between machines through a folder."""

from ccs import api
from ccs.cli.changes import carry_out, changing, if_no_session
from ccs.cli.command import APPLY, AT_ONCE, DONE, SESSION, Call, Command, days, flag, options, value
from ccs.cli.guide import COPYING
from ccs.cli.library_hook import HOOK
from ccs.cli.listing import show_warnings
from ccs.cli.passphrase import unlock_if_needed
from ccs.cli.sidebars import ONLY
from ccs.messages import count, short
from ccs.views import units

_YES = flag("--yes", "agree to keep transcripts in a cloud-synced folder")
_FOLDER = value("dir", "DIR", "a folder of its own")
_WHAT = value("what", "SESSION|DIR", "one session, or a project's directory")


def _share(call: Call) -> int:
    unlock_if_needed(call, call.args.dir)
    with if_no_session(call.args.only, "To name the folder, give --dir DIR."):
        plan = api.plan_share(call.workspace, options(api.ShareOptions, call.args))
    exit_code = carry_out(call, plan)
    if call.args.apply:
        api.merge_packs(call.workspace, if_due=True)
    return exit_code


def _library(call: Call) -> int:
    out, library = call.out, api.library_overview(call.workspace)
    out.document(library)
    marks = ["encrypted"] * library.encrypted + [f"synced by {library.cloud}"] * bool(library.cloud)
    out.line(f"Folder:  {library.folder}" + f" ({', '.join(marks)})" * bool(marks))
    out.line(f"Machine: {library.machine}")
    out.line(f"Holds:   {count(len(library.sessions), 'session')}, {units.size(library.size)}")
    for excluded in library.excluded:
        out.line(f"Excluded: {excluded}")
    rows = []
    for each in library.sessions:
        name = each.session_id if out.verbose else short(each.session_id)
        title = out.redactor.title(" ".join((each.title or "(untitled)").split())[:60])
        machines = map(out.redactor.message, (each.last_used_by, ",".join(each.machines)))
        size, here = units.size(each.size), "yes" if each.here else "no"
        rows.append([name, units.age(each.last_activity), title, *machines, size, here])
    if rows:
        out.table(["ID", "AGE", "TITLE", "LAST USED ON", "COPIES", "SIZE", "HERE"], rows, [2, 4])
    elif not library.warnings:
        out.line("`ccs backup --auto --apply` fills it.")
    show_warnings(out, library.warnings)
    return DONE


def _use(call: Call) -> int:
    unlock_if_needed(call, call.args.dir)
    return _saved(call, api.use_library(call.workspace, call.args.dir, yes=call.args.yes))


def _saved(call: Call, warning: str | None) -> int:
    call.made()
    if warning:
        call.out.warn(warning)
    return _library(call)


def _name(call: Call) -> int:
    return _saved(call, api.name_machine(call.workspace, call.args.name, yes=call.args.yes))


def _include(call: Call) -> int:
    included = api.include(call.workspace, call.args.what)
    call.made()
    call.out.document({"included": included})
    call.out.line(f"{included} is shared again, from the next `ccs share --apply`.")
    return DONE


_SUBCOMMANDS = [
    Command(
        "use",
        "choose the library's folder",
        "ccs library use ~/Dropbox/ccs --yes",
        _FOLDER,
        _YES,
        AT_ONCE,
        run=_use,
    ),
    Command(
        "name",
        "name this machine",
        "ccs library name laptop",
        value("name", "NAME", "letters, digits and dashes"),
        flag("--yes", "take over a name that was this machine's before a reinstall"),
        AT_ONCE,
        run=_name,
    ),
    changing(
        "move",
        "copy the library to another folder, and use that",
        "ccs library move ~/Sync/ccs --yes --apply",
        _FOLDER,
        _YES,
        plan=lambda space, args: api.plan_library_move(space, args.dir, yes=args.yes),
    ),
    changing(
        "exclude",
        "keep a session or a project out of the library",
        "ccs library exclude ~/code/client --apply",
        _WHAT,
        plan=lambda space, args: api.plan_exclude(space, args.what),
    ),
    Command(
        "include",
        "reverse an exclusion",
        "ccs library include ~/code/client",
        _WHAT,
        AT_ONCE,
        run=_include,
    ),
    changing(
        "restore",
        "bring back a session that Claude Code deleted",
        "ccs library restore 1a2b3c4d --apply",
        SESSION,
        plan=lambda space, args: api.plan_restore(space, args.session),
    ),
    changing(
        "prune",
        "remove this machine's copies where another machine's has every line",
        "ccs library prune --days 90 --apply",
        value("--days", "N", "only those unused for N days", type=days, required=True),
        plan=lambda space, args: api.plan_prune(space, args.days),
    ),
    HOOK,
]
COMMANDS = [
    Command(
        "share",
        "publish this machine's sessions to the library, and import other machines'",
        "ccs share --dir ~/Dropbox/ccs --yes --apply",
        ONLY,
        value("--dir", "DIR", "the synced folder, for this run; by default the library"),
        value("--machine", "NAME", "this machine's name, for this run"),
        value("--days", "N", "sessions of the last N days (14)", type=days),
        flag("--publish-only", "import nothing"),
        value(
            "--map",
            "OLD=NEW",
            "another machine's OLD is NEW here (repeatable, remembered)",
            action="append",
        ),
        value(
            "--fork",
            "SESSION",
            "import a diverged session under a new id (repeatable, remembered)",
            action="append",
        ),
        _YES,
        APPLY,
        run=_share,
        more=COPYING,
    ),
    Command(
        "library",
        "show and look after the folder that machines share",
        "ccs library",
        run=_library,
        subcommands=_SUBCOMMANDS,
    ),
]
