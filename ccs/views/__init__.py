"""Puts plans, outcomes and findings into styled lines, for the terminal and the window alike."""
