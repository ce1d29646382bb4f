"""`ccs share` and `ccs library`."""

from ccs import api
from ccs.cli.changes import carry_out
from ccs.cli.command import AT_ONCE, DONE, SESSION, Call, Command, days, flag, value
from ccs.cli.library_hook import HOOK
from ccs.cli.listing import show_warnings
from ccs.messages import count, short
from ccs.views import units

_DEFAULT_DAYS = api.ShareOptions().days
_YES = flag("--yes", "agree to keep transcripts in a cloud-synced folder")
_FOLDER = value("dir", "DIR", "a folder of its own")
_WHAT = value("what", "SESSION|DIR", "one session, or a project's directory")


def _share(call: Call) -> int:
    return carry_out(call, api.plan_share(call.workspace, call.options(api.ShareOptions)))


def _library(call: Call) -> int:
    out, library = call.out, api.library_overview(call.workspace)
    out.document(library)
    out.line(f"Folder:  {library.folder}{f' (synced by {library.cloud})' if library.cloud else ''}")
    out.line(f"Machine: {library.machine}")
    out.line(f"Holds:   {count(len(library.sessions), 'session')}, {units.size(library.size)}")
    for excluded in library.excluded:
        out.line(f"Excluded: {excluded}")
    rows = [
        [
            each.session_id if out.verbose else short(each.session_id),
            units.age(each.last_activity),
            out.redactor.title(" ".join((each.title or "(untitled)").split())[:60]),
            out.redactor.message(each.last_used_by),
            out.redactor.message(",".join(each.machines)),
            units.size(each.size),
            "yes" if each.here else "no",
        ]
        for each in library.sessions
    ]
    if rows:
        out.table(["ID", "AGE", "TITLE", "LAST USED ON", "COPIES", "SIZE", "HERE"], rows, [2, 4])
    else:
        out.line("`ccs share --apply` fills it.")
    show_warnings(out, library.warnings)
    return DONE


def _use(call: Call) -> int:
    warning = api.use_library(call.workspace, call.args.dir, yes=call.args.yes)
    call.made()
    if warning:
        call.out.warn(warning)
    return _library(call)


def _name(call: Call) -> int:
    warning = api.name_machine(call.workspace, call.args.name, yes=call.args.yes)
    call.made()
    if warning:
        call.out.warn(warning)
    return _library(call)


def _move(call: Call) -> int:
    return carry_out(call, api.plan_library_move(call.workspace, call.args.dir, yes=call.args.yes))


def _exclude(call: Call) -> int:
    return carry_out(call, api.plan_exclude(call.workspace, call.args.what))


def _include(call: Call) -> int:
    included = api.include(call.workspace, call.args.what)
    call.made()
    call.out.document({"included": included})
    call.out.line(f"{included} is shared again, from the next `ccs share --apply`.")
    return DONE


def _restore(call: Call) -> int:
    return carry_out(call, api.plan_restore(call.workspace, call.args.session))


def _prune(call: Call) -> int:
    return carry_out(call, api.plan_prune(call.workspace, call.args.days))


_SUBCOMMANDS = [
    Command(
        "use",
        "choose the library's folder",
        "ccs library use ~/Dropbox/ccs --yes",
        _use,
        [_FOLDER, _YES, AT_ONCE],
    ),
    Command(
        "name",
        "name this machine",
        "ccs library name laptop",
        _name,
        [
            value("name", "NAME", "letters, digits and dashes"),
            flag("--yes", "take over a name that was this machine's before a reinstall"),
            AT_ONCE,
        ],
    ),
    Command(
        "move",
        "copy the library to another folder, and use that",
        "ccs library move ~/Sync/ccs --yes --apply",
        _move,
        [_FOLDER, _YES],
        changes=True,
    ),
    Command(
        "exclude",
        "keep a session or a project out of the library",
        "ccs library exclude ~/code/client --apply",
        _exclude,
        [_WHAT],
        changes=True,
    ),
    Command(
        "include",
        "reverse an exclusion",
        "ccs library include ~/code/client",
        _include,
        [_WHAT, AT_ONCE],
    ),
    Command(
        "restore",
        "bring back a session that Claude Code deleted",
        "ccs library restore 1a2b3c4d --apply",
        _restore,
        [SESSION],
        changes=True,
    ),
    Command(
        "prune",
        "remove this machine's copies where another machine's has every line",
        "ccs library prune --days 90 --apply",
        _prune,
        [value("--days", "N", "only those unused for N days", type=days, required=True)],
        changes=True,
    ),
    HOOK,
]
COMMANDS = [
    Command(
        "share",
        "publish this machine's sessions to the library, and import other machines'",
        "ccs share --apply",
        _share,
        [
            value("--dir", "DIR", "the library, for this run"),
            value("--machine", "NAME", "this machine's name, for this run"),
            value(
                "--days", "N", "sessions of the last N days (14)", type=days, default=_DEFAULT_DAYS
            ),
            value("--only", "TEXT", "only sessions with this in their title, or this id"),
            flag("--publish-only", "import nothing"),
            value(
                "--map",
                "OLD=NEW",
                "another machine's OLD is NEW here (repeatable, remembered)",
                action="append",
                default=[],
            ),
            value(
                "--fork",
                "SESSION",
                "import a diverged session under a new id (repeatable, remembered)",
                action="append",
                default=[],
            ),
            _YES,
        ],
        changes=True,
    ),
    Command(
        "library",
        "show and look after the folder that machines share",
        "ccs library",
        _library,
        subcommands=_SUBCOMMANDS,
    ),
]
