"""The file system behind one interface: POSIX, Windows, and a simulated one that loses power."""
