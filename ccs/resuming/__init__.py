"""Getting a session ready to go on, and the command that starts Claude Code on it."""
