"""What is running: the desktop app, and the CLIs that have a session open."""
