"""`ccs search`."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ccs import api
from ccs.cli.command import DONE, Call, Command, flag, value
from ccs.cli.filters import FILTERS, LIMIT, filters_of, sort_by
from ccs.cli.listing import library_suffix
from ccs.cli.output import Output
from ccs.cli.redaction import printable
from ccs.messages import count, quoted, short
from ccs.views import units
from ccs.views.lines import SPEAKERS

_EXCERPTS_SHOWN = 3
_MOST_EXCERPTS = 10


def _search(call: Call) -> int:
    args, out = call.args, call.out
    finder = api.Finder(call.workspace, filters_of(args), out.warn)
    most = _MOST_EXCERPTS if out.json or out.verbose else _EXCERPTS_SHOWN
    search = partial(finder.search, tools=args.tools, sort=args.sort, limit=args.limit)
    results: list[api.SearchResult] = []
    with out.progress() as progress:

        def advance(done: int, total: int) -> None:
            if not results:  # once results are on the screen, they are the progress
                progress("searching", done, total)

        for result in search(args.text, most_matches=most, progress=advance):
            progress("", 0, 0)
            results.append(result)
            if not out.json:
                out.prepared("\n".join(_lines_of(out, result)))
            out.flush()
            if out.closed:
                break
    out.document(results)
    if results:
        out.line(count(len(results), "session"), "dim")
    elif not out.json:
        out.line(" ".join(["Nothing found.", *_hints(call, finder)]), "dim")
    return DONE


def _hints(call: Call, finder: api.Finder) -> Iterator[str]:
    if not finder.sessions:
        if filters_of(call.args) != api.Filters():
            yield "No session passes the filters."
        return
    if nearest := finder.nearest_words(call.args.text):
        yield f"Did you mean {' and '.join(map(quoted, nearest.values()))}?"
    elif any(len(phrase.split()) > 1 for phrase in call.args.text):
        yield "To find the words in any order, leave out the quotes."
    if not call.args.tools:
        yield "Add --tools to search tool calls and results too."


def _lines_of(out: Output, result: api.SearchResult) -> Iterator[str]:
    name = printable(result.id if out.verbose else short(result.id))
    title = out.redactor.message(quoted(result.title))
    project = out.redactor.directory(result.cwd) if result.cwd else "-"
    yield (
        f"{out.styled(f'{name} {title}', 'bold')}  {units.age(result.last_activity)}  {project}"
        + library_suffix(out, result)
    )
    for match in result.matches:
        text = match.excerpt
        before, found, after = text[: match.start], text[match.start : match.end], text[match.end :]
        excerpt = (
            printable(before) + out.styled(printable(found), "bold reverse") + printable(after)
        )
        yield f"  {SPEAKERS[match.role]}: {out.redactor.said(excerpt)}"
    if more := result.match_count - len(result.matches):
        yield out.styled(f"  and {count(more, 'more message')}", "dim")


COMMANDS = [
    Command(
        "search",
        "find sessions by what was said in them",
        'ccs search "connection pool" timeout --since 2w',
        value("text", "TEXT", "exact text, in any letter case; several must all occur", nargs="+"),
        flag("--tools", "also search tool calls, their results and subagents"),
        *FILTERS,
        sort_by("relevance"),
        LIMIT,
        run=_search,
    ),
]
