"""The Backup view: keeping every session, getting it back, and sharing it."""
