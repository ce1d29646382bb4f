"""Gives every sidebar every session, and keeps their rows alike."""
