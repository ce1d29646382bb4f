"""Reads a transcript as the tree that it is: its threads, its damage, and what mends that."""
