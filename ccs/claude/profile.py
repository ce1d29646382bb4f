import os
from typing import NamedTuple

from msgspec import Struct

from journal import Disk, codec

DEFAULT_RETENTION_DAYS = 30
WARNING_DAYS = 7  # how long before Claude Code deletes a transcript ccs treats it as at risk


class _Settings(Struct, rename="camel"):
    cleanup_period_days: float = DEFAULT_RETENTION_DAYS


class Profile(NamedTuple):
    """Claude Code's config folder: `~/.claude`, or the one that `CLAUDE_CONFIG_DIR` names."""

    folder: str
    claude_json: str  # beside the default folder, and inside any other

    @property
    def projects(self) -> str:
        """The folder of transcripts."""
        return os.path.join(self.folder, "projects")

    @property
    def settings(self) -> str:
        """Claude Code's settings file, which may be a link."""
        return os.path.join(self.folder, "settings.json")

    @property
    def running(self) -> str:
        """The folder in which each running CLI keeps a record."""
        return os.path.join(self.folder, "sessions")

    def retention_days(self, disk: Disk) -> float:
        """How long the CLI keeps an idle transcript. Raises OSError or ValueError if unknown."""
        try:
            return codec.decode(disk.read(self.settings), _Settings).cleanup_period_days
        except FileNotFoundError:
            return DEFAULT_RETENTION_DAYS
