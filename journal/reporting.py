"""How an operation reports its progress and words its errors."""

from collections.abc import Callable

# Called with the phase being worked toward, the groups done, and the groups in all.
Progress = Callable[[str, int, int], None]


def quiet(phase: str, done: int, total: int) -> None:
    """Ignore progress: the `Progress` callback for an operation that nobody watches."""


def explain(error: Exception) -> str:
    """Word an error for a person: an OS error as its file and cause, without the number."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
