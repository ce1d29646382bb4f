"""The file system behind one interface, for POSIX and Windows. The tests add a simulated one."""
