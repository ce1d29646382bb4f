"""Changes what the desktop app's sidebars list: sync, mirror, tidy and edits of single rows."""
