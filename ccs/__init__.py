"""Move, find and restore Claude Code sessions. Programs use `ccs.api`."""

__version__ = "0.2.0"
