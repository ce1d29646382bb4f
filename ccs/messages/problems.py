"""The one error that commands raise for a person to read."""

from collections.abc import Sequence


class Refusal(Exception):
    """Why a command will not go on, and what to try next. Nothing was changed."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = list(candidates)


class HoldBack(Exception):
    """This row needs a person."""
