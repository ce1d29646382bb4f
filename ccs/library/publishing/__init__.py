"""Adds packs to the library, merges them, and takes copies out."""
