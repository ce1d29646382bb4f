"""Times and sizes, as people read them."""

import re
import time
from contextlib import suppress
from datetime import date, datetime, timedelta

_AGES = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60))
_SECONDS = {"h": 3600, "d": 86400, "w": 7 * 86400}


def age(epoch_ms: int) -> str:
    """How long ago a time was, as in "3d" or "now". A time of 0 gives "-"."""
    if not epoch_ms:
        return "-"
    seconds = time.time() - epoch_ms / 1000
    return next((f"{int(seconds // unit)}{name}" for name, unit in _AGES if seconds >= unit), "now")


def moment(epoch_ms: int) -> str:
    """The local date and time, to the second."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(epoch_ms / 1000))


def parse_moment(text: str, days_later: int = 0) -> int | None:
    """An age, or the local midnight that starts a date, in epoch milliseconds. None if neither."""
    with suppress(ValueError, OverflowError, OSError):
        if ago := re.fullmatch(r"(\d+)([hdw])", text.lower()):
            return round(1000 * (time.time() - int(ago[1]) * _SECONDS[ago[2]]))
        day = date.fromisoformat(text) + timedelta(days_later)
        return round(1000 * datetime(day.year, day.month, day.day).timestamp())
    return None


def size(number: float) -> str:
    """A number of bytes in decimal units, as in "12 KB"."""
    for unit in ("B", "KB", "MB"):
        if number < 999.5:
            return f"{number:.0f} {unit}"
        number /= 1000
    return f"{number:.1f} GB"
