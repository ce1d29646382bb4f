"""A conversation for a reader: as Markdown, or as one HTML page."""
