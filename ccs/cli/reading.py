"""`ccs show`."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice

import msgspec

from ccs import api
from ccs.claude.profile import DEFAULT
from ccs.cli.command import DONE, OF_PROFILE, SESSION, Call, Command, flag, value
from ccs.cli.listing import library_suffix
from ccs.cli.output import Output
from ccs.cli.redaction import printable
from ccs.cli.session_files import file_lines
from ccs.export.fences import with_fences_closed
from ccs.messages import argument, count, quoted, short
from ccs.views import units
from ccs.views.lines import SPEAKERS

_TURNS_AT_EACH_END = 2
_LONGEST_TURN = 600


def _show(call: Call) -> int:
    out, profile = call.out, call.args.profile
    session = api.session_detail(call.workspace, call.args.session, out.warn, profile=profile)
    if call.args.files and not call.args.all and call.args.thread is None:
        # The conversation is not read, since that would copy it into the index.
        files = api.session_files(call.workspace, session, out.warn)
        out.document({**msgspec.structs.asdict(session), "files": files})
        out.paged([_name(out, session), *file_lines(out, files)])
        return DONE
    reading, everything = api.reading(call.workspace, session, out.warn), call.args.all
    # A program gets the turns of every thread, unless it asks for one.
    number = 1 if call.args.thread is None and not out.json else call.args.thread
    turns = reading.turns(number)
    others = _other_threads(out, session, reading.threads, number)
    ending = _ending(out, session, others, number)
    files = api.session_files(call.workspace, session, out.warn) if call.args.files else []
    listed = file_lines(out, files) if call.args.files else ()
    if everything and not out.json:
        if out.on_terminal:
            out.paged(chain(_rendered(out, session, turns), ending, listed))
        else:
            out.paged(chain(_markdown(out, session, turns, others), listed))
        return DONE
    shown, total = _ends_of(turns, keep=None if everything else _TURNS_AT_EACH_END)
    counts = {"turn_count": total, "threads": reading.threads, "turns_at_stake": reading.at_stake}
    asked_for = {"files": files} if call.args.files else {}
    out.document({**msgspec.structs.asdict(session), "turns": shown, **counts, **asked_for})
    out.paged(chain(_overview(call, session, shown, total), ending, listed))
    return DONE


def _name(out: Output, session: api.SessionDetail) -> str:
    return out.redactor.message(f"{session.id} {quoted(session.title, longest=300)}")


def _other_threads(
    out: Output, session: api.SessionDetail, threads: list[api.Thread], shown: int | None
) -> list[str]:
    lines = []
    for thread in (each for each in threads if each.number != shown):
        words = printable(out.redactor.said(thread.first_words))
        length = count(thread.turns, "turn") + " of its own" * (thread.number > 1)
        age = f", {units.age(thread.last_at)}" if thread.last_at else ""
        resumed = ", which a resume takes" * (thread.number == 1)
        lines.append(f"Thread {thread.number}{resumed} ({length}{age}): “{words}”")
    if lines:
        example = next(each.number for each in threads if each.number != shown)
        hint = f"`ccs show {argument(short(session.id))} --thread {example}` prints that thread."
        lines.append(out.redactor.message(hint))
    return lines


def _ends_of(turns: Iterator[api.Turn], keep: int | None) -> tuple[list[api.Turn], int]:
    first = list(islice(turns, keep))
    last = deque(enumerate(turns, 1), maxlen=keep)
    return [*first, *(turn for _, turn in last)], len(first) + (last[-1][0] if last else 0)


def _overview(
    call: Call, session: api.SessionDetail, turns: list[api.Turn], total: int
) -> Iterator[str]:
    out = call.out
    say, body = out.redactor.message, _layout(out)
    yield _name(out, session)
    yield f"Project:    {out.redactor.directory(session.cwd) if session.cwd else 'unknown'}"
    if session.size is not None:
        where = session.path or "in packs"
        yield say(
            f"Transcript: {where} ({units.size(session.size)}, {count(total, 'turn')})"
        ) + library_suffix(out, session)
    else:
        yield f"Transcript: {_absence(session)}"
    if session.profile != DEFAULT:
        yield f"Profile:    {out.redactor.profile(session.profile)}"
    if session.last_activity:
        yield f"Last used:  {units.moment(session.last_activity)}"
    for row in session.rows:
        owner = f"{row.sidebar}{f' ({row.email})' if row.email else ''}"
        yield say(f"Row:        {row.row_id} in {owner}{', archived' if row.archived else ''}")
    if call.workspace.has_app and not (session.rows or session.read_only):
        yield "Row:        none; no sidebar lists it"
    for position, turn in enumerate(turns):
        if position == _TURNS_AT_EACH_END and total > len(turns):
            yield from ("", f"({count(total - len(turns), 'more turn')}; --all shows them)")
        text = turn.text[:_LONGEST_TURN] + "…" * (len(turn.text) > _LONGEST_TURN)
        yield from ("", _speaker(out, turn.role), *body(text))


def _ending(
    out: Output, session: api.SessionDetail, others: list[str], thread: int | None
) -> Iterator[str]:
    if others:
        yield from ("", "The conversation also went another way:", *(f"  {o}" for o in others))
    if not session.resume:
        return
    say, resume = out.redactor.message, f"ccs resume {argument(short(session.id))}"
    if thread not in (None, 1):
        yield from ("", say(f"To go on from this thread, run `{resume} --thread {thread}`."))
    else:
        otherwise = ". To only bring it here:" if session.machine else ", or:"
        yield from ("", say(f"To resume it, run `{resume}`{otherwise}"))
        yield f"  {_next_command(out, session)}"


def _absence(session: api.SessionDetail) -> str:
    return "on another machine" if session.remote else "gone"


def _next_command(out: Output, session: api.SessionDetail) -> str:
    if session.machine:
        return out.redactor.message(f"`{session.resume}`").strip("`")
    return out.redactor.said(printable(session.resume or ""))


def _speaker(out: Output, role: str) -> str:
    return out.styled(f"{SPEAKERS[role]}:", "bold blue" if role == "user" else "bold magenta")


def _layout(out: Output) -> Callable[[str], list[str]]:
    """The function that gives a turn's indented lines. On a terminal it renders Markdown."""
    if out.json or not out.on_terminal:
        return lambda text: [f"  {line}" for line in _lines(out, text)]
    import shutil

    from ccs.cli.rendering import Renderer  # rich takes a while to load

    renderer = Renderer(shutil.get_terminal_size().columns - 2, colour=out.takes_colour)
    return lambda text: [f"  {line}" for line in renderer.lines("\n".join(_lines(out, text)))]


def _title(out: Output, session: api.SessionDetail) -> str:
    return out.redactor.title(" ".join((session.title or "Untitled").split()))


def _rendered(out: Output, session: api.SessionDetail, turns: Iterable[api.Turn]) -> Iterator[str]:
    body = _layout(out)
    yield out.styled(_title(out, session), "bold")
    if session.size is None:
        yield from ("", f"The transcript is {_absence(session)}, so there is nothing to show.")
    for role, run in groupby(turns, lambda turn: turn.role):
        for position, turn in enumerate(run):
            yield from ("", *[_speaker(out, role)] * (position == 0), *body(turn.text))


def _markdown(
    out: Output, session: api.SessionDetail, turns: Iterable[api.Turn], others: list[str]
) -> Iterator[str]:
    yield f"# {_title(out, session)}"
    if session.size is None:
        yield from ("", f"The transcript is {_absence(session)}, so there is nothing to show.")
    if session.resume:
        yield from ("", f"    {_next_command(out, session)}")
    for role, run in groupby(turns, lambda turn: turn.role):
        yield from ("", f"## {SPEAKERS[role]}")
        for turn in run:
            yield from ("", *with_fences_closed(_lines(out, turn.text)))
    if others:
        yield from ("", "## Other threads", "", *(f"- {o}" for o in others[:-1]), "", others[-1])


def _lines(out: Output, text: str) -> list[str]:
    lines = out.redactor.said(text).splitlines()
    return ["\t".join(map(printable, line.split("\t"))) for line in lines]


COMMANDS = [
    Command(
        "show",
        "show a session, and the command that resumes it",
        "ccs show 1a2b3c4d --all",
        SESSION,
        flag("--all", "print the whole conversation as Markdown"),
        value("--thread", "N", "print this thread, not the one that a resume takes", type=int),
        flag("--files", "list every file that holds any of it"),
        OF_PROFILE,
        run=_show,
    ),
]
