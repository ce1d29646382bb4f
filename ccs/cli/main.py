from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import msgspec

import ccs
from ccs import api
from ccs.cli.command import DONE, REFUSED, Call
from ccs.cli.output import Output
from ccs.cli.parsing import parse
from ccs.startup import INTERRUPTED
from journal import explain


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code, turning each expected failure into a message."""
    argv = sys.argv[1:] if argv is None else argv
    args = parse(argv)
    call = Call(argv, args, Output(args))
    try:
        exit_code = _run(call)
        call.out.flush()
        return exit_code
    except api.Refusal as refusal:
        _refuse(call, refusal)
    except OSError as error:
        if call.change:
            return _made_unseen(call.out, explain(error), *call.change)
        _refuse(call, api.Refusal(f"{explain(error)}. Put that right, and try again."))
    except KeyboardInterrupt:
        call.out.warn("Interrupted. If a change was under way, `ccs recover --apply` settles it.")
        return INTERRUPTED
    return REFUSED


def _run(call: Call) -> int:
    if call.args.version:
        return _version(call.out)
    if call.args.command is None:
        from ccs.cli.overview import overview  # no other command needs it

        return overview(call)
    exit_code: int = call.args.command.run(call)
    return exit_code


def _version(out: Output) -> int:
    file = os.path.abspath(ccs.__file__)
    out.document({"version": ccs.__version__, "file": file})
    out.line(f"ccs {ccs.__version__} ({file})", shorten=False)
    return DONE


def _made_unseen(out: Output, failure: str, what: str, exit_code: int) -> int:
    with suppress(OSError):
        out.warn(
            f"The change was made ({what}), so do not run it again. "
            f"Only its report failed: {failure}."
        )
    return exit_code


def _refuse(call: Call, refusal: api.Refusal) -> None:
    name = call.args.command.name if call.args.command else "ccs"
    outcome = api.Outcome(name, "refused", refusal=str(refusal))
    with suppress(OSError):  # the refusal may be that stdout cannot be written
        call.out.document({**msgspec.structs.asdict(outcome), "candidates": refusal.candidates})
        call.out.flush()
    call.out.warn(str(refusal), refusal.candidates)
