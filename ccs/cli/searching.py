"""`ccs search`."""

from __future__ import annotations

from functools import partial

from ccs import api
from ccs.cli.command import DONE, Call, Command, flag, value
from ccs.cli.listing import library_suffix
from ccs.cli.output import Output
from ccs.cli.redaction import printable
from ccs.messages import count, quoted, short
from ccs.views import units
from ccs.views.lines import SPEAKERS

_EXCERPTS_SHOWN = 3


def _search(call: Call) -> int:
    args, out = call.args, call.out
    results: list[api.SearchResult] = []
    searched = False
    with out.progress() as progress:

        def advance(done: int, total: int) -> None:
            nonlocal searched
            searched = True
            if not results:  # once results are on the screen, they are the progress
                progress("searching", done, total)

        search = partial(api.search, project=args.project, tools=args.tools, warn=out.warn)
        for result in search(call.workspace, args.text, progress=advance):
            progress("", 0, 0)
            results.append(result)
            _show_result(out, result)
            out.flush()
            if out.closed:
                break
    out.document(results)
    hint = " Add --tools to search tool calls and results too." * (searched and not args.tools)
    out.line(count(len(results), "session") if results else f"Nothing found.{hint}", "dim")
    return DONE


def _show_result(out: Output, result: api.SearchResult) -> None:
    name = printable(result.id if out.verbose else short(result.id))
    title = out.redactor.message(quoted(result.title))
    project = out.redactor.directory(result.cwd) if result.cwd else "-"
    out.prepared(
        f"{out.styled(f'{name} {title}', 'bold')}  {units.age(result.last_activity)}  {project}"
        + library_suffix(out, result)
    )
    shown = result.matches if out.verbose else result.matches[:_EXCERPTS_SHOWN]
    for match in shown:
        text = match.excerpt
        before, found, after = text[: match.start], text[match.start : match.end], text[match.end :]
        excerpt = (
            printable(before) + out.styled(printable(found), "bold reverse") + printable(after)
        )
        out.prepared(f"  {SPEAKERS[match.role]}: {out.redactor.said(excerpt)}")
    if result.match_count > len(shown):
        out.line(f"  and {count(result.match_count - len(shown), 'more message')}", "dim")


COMMANDS = [
    Command(
        "search",
        "find sessions by what was said in them",
        'ccs search "connection pool"',
        value("text", "TEXT", "exact text, in any letter case"),
        value("--project", "DIR", "only sessions in DIR or below it"),
        flag("--tools", "also search tool calls and their results"),
        run=_search,
    ),
]
