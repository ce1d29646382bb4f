"""Times and sizes, as people read them."""

import time

_AGES = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def age(epoch_ms: int) -> str:
    """How long ago a time was, as in "3d" or "now". A time of 0 gives "-"."""
    if not epoch_ms:
        return "-"
    seconds = time.time() - epoch_ms / 1000
    return next((f"{int(seconds // unit)}{name}" for name, unit in _AGES if seconds >= unit), "now")


def moment(epoch_ms: int) -> str:
    """The local date and time, to the second."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(epoch_ms / 1000))


def size(number: float) -> str:
    """A number of bytes in decimal units, as in "12 KB"."""
    for unit in ("B", "KB", "MB"):
        if number < 999.5:
            return f"{number:.0f} {unit}"
        number /= 1000
    return f"{number:.1f} GB"
