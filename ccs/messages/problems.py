"""Why something cannot be done: a kind, a message and next steps."""

from collections.abc import Sequence
from functools import reduce
from typing import Literal

from ccs.messages.text import COMMAND_LINE, Wording, Words, option, suggest
from ccs.messages.words import why

Kind = Literal[
    "invalid",  # the request makes no sense as it is
    "not_found",
    "ambiguous",
    "in_use",  # by the desktop app, a CLI or another ccs
    "unreadable",
    "unwritable",
    "damaged",
    "conflict",  # two versions differ, and a person has to choose
    "only_copy",
    "needs_consent",
    "newer_format",  # written by a later ccs, or laid out by a later Claude
    "stale",  # the files changed after the plan was made
    "unfinished",  # an operation has to be recovered first
    "stopped",  # the disk failed in the middle of an operation
]


class Problem:
    """What is wrong, and what to do about it. Code decides by `kind`, never by the words."""

    def __init__(self, kind: Kind, message: Words, *steps: Words) -> None:
        self.kind, self.message, self.steps = kind, message, steps

    def within(self, before: str, after: str = "", *steps: Words) -> "Problem":
        """The same problem, with words around its message and with further steps."""
        return Problem(self.kind, before + self.message + after, *self.steps, *steps)

    def held(self) -> "HoldBack":
        """The exception that holds a part of a plan for this problem."""
        return HoldBack(self.kind, self.message, *self.steps)

    @property
    def words(self) -> Words:
        """The message, then the steps."""
        return reduce(lambda words, step: words + " " + step, self.steps, self.message)

    def __str__(self) -> str:
        return str(self.words)


class Refusal(Exception):
    """Stops a whole command. Nothing was changed, unless the kind of `problem` is "stopped"."""

    def __init__(self, message: str | Problem, candidates: Sequence[str] = ()) -> None:
        self.problem = message if isinstance(message, Problem) else Problem("invalid", str(message))
        self.candidates = list(candidates)  # what to choose from, if the request was unclear
        super().__init__(self.worded(COMMAND_LINE) if message is self.problem else message)

    def worded(self, wording: Wording) -> str:
        """The problem as one string, which leads up to the candidates if there are any."""
        return wording.text(self.problem.words) + ":" * bool(self.candidates)


class HoldBack(Exception):
    """Raised to leave one part of a plan out for a person, while the rest goes on."""

    def __init__(self, kind: Kind, message: Words, *steps: Words) -> None:
        self.problem = Problem(kind, message, *steps)
        super().__init__(str(self.problem))


def refuse(kind: Kind, message: Words, *steps: Words, among: Sequence[str] = ()) -> Refusal:
    """Make a `Refusal` to raise. `among` are its candidates."""
    return Refusal(Problem(kind, message, *steps), among)


def problem_of(error: Exception) -> Problem:
    """Turn an error into a `Problem`. A refusal's candidates are added to its last sentence."""
    if not isinstance(error, Refusal | HoldBack):
        return Problem("unreadable", why(error))
    *first, last = error.problem.message, *error.problem.steps
    if isinstance(error, Refusal) and error.candidates:
        last += f": {'; '.join(error.candidates)}"
    return Problem(error.problem.kind, *first, last)


# Next steps and problems that several features share.
RECOVER = suggest("recover", apply=True)
REPAIR = suggest("repair")
RUN_RECOVER = "Run " + RECOVER + " first."
SEE_DOCTOR = "See " + suggest("doctor") + "."
SEE_LIST = suggest("list") + " shows them all."
SEE_ACCOUNTS = suggest("accounts") + " shows the others."
NO_SIDEBAR = Problem(
    "not_found",
    "No sidebar was found, and this is for the desktop app.",
    "If that keeps its files in an unusual place, give " + option(data_dir="DIR") + ".",
    "Without it, "
    + suggest("profiles")
    + " covers another account, and "
    + suggest("share")
    + " another machine.",
)
