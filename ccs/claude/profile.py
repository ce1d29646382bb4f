"""Claude Code's own settings."""

import os

from msgspec import Struct

from journal import Disk, codec

WARNING_DAYS = 7
DEFAULT_RETENTION_DAYS = 30


class _Settings(Struct, rename="camel"):
    cleanup_period_days: float = DEFAULT_RETENTION_DAYS


def settings_path(config: str) -> str:
    return os.path.join(config, "settings.json")


def retention_days(disk: Disk, config: str) -> float:
    """How long the CLI keeps an idle transcript. Raises OSError or ValueError if it cannot tell."""
    try:
        return codec.decode(disk.read(settings_path(config)), _Settings).cleanup_period_days
    except FileNotFoundError:
        return DEFAULT_RETENTION_DAYS
