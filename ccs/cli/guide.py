"""The commands in groups by job, for a bare `ccs` and for `--help`."""

from collections.abc import Iterable, Iterator

from ccs.cli.command import Command

COPYING = """\
Three commands copy sessions:
  sync    from one account of the desktop app to another, once
  mirror  between all accounts of the desktop app, so that each lists them all
  share   between machines, through a synced folder"""
MENDING_OR_NOT = """\
Three commands put things right:
  repair   mends sessions that are on this disk, but broken or unlisted
  restore  brings back sessions that are not, from a backup
  recover  settles a change by ccs itself that a crash cut off"""

# Every command is in one of these. A test sees to that.
JOBS = {
    "Find and resume": "resume search list show export retitle",
    "Keep everything": "backup restore",
    "Renamed folder": "move",
    "Other account, in a terminal": "profiles",
    "Other account, in the desktop app": "mirror sync accounts status agent",
    "Other machine": "share library",
    "Lost or broken session": "doctor repair",
    "Changes made by ccs": "undo recover journal",
    "Rarely needed": "tidy new-row repoint trust-signed-helper completion demo",
}
_APP_ONLY = "ccs mirror"
_EVERYDAY = {
    "Find and resume": {
        "ccs resume [WORDS]": "pick a session, and go on",
        "ccs search WORDS": "find what was said",
        "ccs list": "see them all, newest first",
        "ccs show SESSION": "read one; export saves it",
        "ccs retitle SESSION TITLE": "rename one",
    },
    "Keep everything": {
        "ccs backup --auto": "now, and after every turn",
        "ccs restore SESSION": "bring a deleted one back",
    },
    "Renamed folder": {"ccs move --project OLD NEW": "bring its sessions along"},
    "Other account": {
        _APP_ONLY: "list them in every sidebar",
        "ccs move SESSION --profile NAME": "hand one over; see profiles",
    },
    "Other machine": {
        "ccs share --dir DIR": "use both, by a synced folder",
        "ccs backup --file FILE": "pack up for a new one",
        "ccs restore --all --from FILE": "unpack there",
    },
    "Lost or broken": {"ccs doctor": "see what is wrong", "ccs repair": "mend it"},
}


def everyday(*, has_app: bool) -> Iterator[tuple[str, str, str]]:
    """The everyday commands, each with its job (blank if as above) and what it does."""
    for job, lines in _EVERYDAY.items():
        shown = [each for each in lines.items() if has_app or each[0] != _APP_ONLY]
        for position, (command, does) in enumerate(shown):
            yield job if position == 0 else "", command, does


def all_by_job(commands: Iterable[Command]) -> str:
    """The text of `ccs --help` that lists every command."""
    import textwrap

    helps, lines = {each.name: each.help for each in commands}, []
    for job, names in JOBS.items():
        lines += ["", f"{job}:"]
        for name in names.split():
            lead = f"  {name:<10}  "
            lines += textwrap.wrap(helps[name], 80, initial_indent=lead, subsequent_indent=" " * 14)
    return "\n".join([*lines, "", COPYING, "", MENDING_OR_NOT])
