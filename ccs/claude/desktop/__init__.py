"""The desktop app's files: sidebars, their rows, and its list of worktrees."""
