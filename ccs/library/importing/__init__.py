"""Brings copies from the library onto this machine."""
