"""Finds every file that holds any of a session, for `show` to list."""
