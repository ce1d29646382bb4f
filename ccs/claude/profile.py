import os
from typing import NamedTuple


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

    @property
    def instructions(self) -> str:
        """The user's CLAUDE.md, which may be a link."""
        return os.path.join(self.folder, "CLAUDE.md")

    @property
    def history(self) -> str:
        """The prompts that the up arrow offers."""
        return os.path.join(self.folder, "history.jsonl")
