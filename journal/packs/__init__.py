"""Packs: compressed archives that never change, each with the bytes that some files have gained.

The engine reads them itself, since a pack can be the reason why a file may be removed.
"""
