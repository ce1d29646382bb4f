"""Claude Code's transcripts, and the folders in which it files them."""
