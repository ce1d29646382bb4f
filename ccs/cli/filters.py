"""The options that narrow the sessions of `list`, `search` and `resume`."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress

from ccs import api
from ccs.cli.command import Option, options, value
from ccs.views.units import parse_moment


def filters_of(args: Namespace) -> api.Filters:
    """The filters that the arguments ask for."""
    return options(api.Filters, args)


def sort_by(other: str) -> Option:
    """Declare --sort, which is newest first unless it names the `other` order."""
    help = f"recent (the default) or {other}"
    return value("--sort", "ORDER", help, choices=("recent", other), default="recent")


def _moment(text: str, days_later: int = 0) -> int:
    if (moment := parse_moment(text, days_later)) is not None:
        return moment
    raise ArgumentTypeError("give a date such as 2026-03-31, or an age such as 12h, 3d or 2w")


def _end(text: str) -> int:
    return _moment(text, days_later=1)


def _limit(text: str) -> int:
    with suppress(ValueError):
        if int(text) > 0:
            return int(text)
    raise ArgumentTypeError("give a whole number above zero, such as 10")


FILTERS = [
    value("--project", "DIR", "only sessions in DIR or below it"),
    value("--profile", "NAME", "only sessions of this profile"),
    value("--branch", "TEXT", "only sessions that were on a git branch with TEXT in its name"),
    value("--edited", "PATH", "only sessions that wrote a file whose path ends in PATH"),
    value("--since", "WHEN", "only sessions last used since a date, or 3d or 2w ago", type=_moment),
    value("--until", "WHEN", "only sessions last used up to then", type=_end),
]
LIMIT = value("--limit", "N", "at most N sessions", type=_limit)
