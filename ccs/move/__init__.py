"""Files a session, or a whole project, under another directory."""
