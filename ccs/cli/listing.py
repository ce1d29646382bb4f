"""`ccs list`: the table of sessions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ccs import api
from ccs.cli.command import DONE, Call, Command, flag, value
from ccs.cli.filters import FILTERS, LIMIT, filters_of, sort_by
from ccs.cli.output import Output
from ccs.cli.redaction import printable
from ccs.messages import count, short
from ccs.views import units

_WARNINGS_SHOWN = 10
_LONGEST_TITLE = 60


def _list(call: Call) -> int:
    args, out = call.args, call.out
    archived = True if args.archived else False if args.active else None
    filters = filters_of(args)
    listing = api.list_sessions(
        call.workspace,
        args.query,
        account=args.account,
        archived=archived,
        filters=filters,
        sort=args.sort,
        limit=args.limit,
    )
    out.document(listing.sessions)
    if listing.sessions and not out.json:
        full = args.full or out.verbose
        _show_table(out, listing.sessions, full=full, has_app=call.workspace.has_app)
        out.line(count(len(listing.sessions), "session"), "dim")
    elif args.query or filters != api.Filters() or args.account or archived is not None:
        out.line("No session matches. `ccs list` shows them all.")
    else:
        out.line(f"No sessions were found in {call.workspace.locations.profile.projects}.")
    show_warnings(out, listing.warnings)
    return DONE


def library_suffix(out: Output, session: api.SessionSummary) -> str:
    """A suffix that names the machine of a session that is only in the library, or else ""."""
    return out.redactor.message(f" (library: {session.machine})") if session.machine else ""


def show_warnings(out: Output, warnings: Sequence[str]) -> None:
    """Print the first few warnings and a count of the rest, or with --verbose all of them."""
    shown = warnings if out.verbose else warnings[:_WARNINGS_SHOWN]
    for warning in shown:
        out.warn(warning)
    if len(shown) < len(warnings):
        out.warn(f"and {len(warnings) - len(shown)} more files. `ccs doctor` names them all.")


def _show_table(
    out: Output, sessions: Sequence[api.SessionSummary], *, full: bool, has_app: bool
) -> None:
    uses = Counter(short(session.id) for session in sessions)
    orgs = Counter(name[:8] for name in {name for s in sessions for name in s.sidebars})
    rows, several = [], len({session.profile for session in sessions}) > 1
    for session in sessions:
        title = out.redactor.title(" ".join((session.title or "(untitled)").split()))
        if not full and len(title) > _LONGEST_TITLE:
            title = title[: _LONGEST_TITLE - 1] + "…"
        unique = not full and uses[short(session.id)] == 1
        sidebars = [
            (name[:8] if not full and orgs[name[:8]] == 1 else name)
            + (" (archived)" if name in session.archived_in and not session.archived else "")
            for name in session.sidebars
        ]
        absent = "remote" if session.remote else "gone"
        name = printable(short(session.id) if unique else session.id)
        project = out.redactor.directory(session.cwd) if session.cwd else "-"
        size = absent if session.size is None else units.size(session.size)
        marks = " (archived)" * session.archived + library_suffix(out, session)
        listed = (",".join(sidebars) or "-") + marks if has_app else marks.strip()
        profile = [out.redactor.profile(session.profile)] * several
        rows.append(
            [name, units.age(session.last_activity), title, project, size, *profile, listed]
        )
    heads = ["ID", "AGE", "TITLE", "PROJECT", "SIZE", *["PROFILE"] * several, "SIDEBARS" * has_app]
    out.table(heads, rows, elastic=() if full else (2, 3, len(heads) - 1))


COMMANDS = [
    Command(
        "list",
        "list every session, newest first",
        "ccs list login --project ~/code/app",
        value("query", "QUERY", "part of a title or project, or an id", nargs="?"),
        *FILTERS,
        value("--account", "SIDEBAR", "only sessions that this sidebar lists"),
        [
            flag("--archived", "only archived sessions"),
            flag("--active", "only sessions that are not archived"),
        ],
        sort_by("size"),
        LIMIT,
        flag("--full", "cut nothing short: whole ids, titles and paths"),
        run=_list,
    )
]
