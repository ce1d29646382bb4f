"""Reads Claude's files and processes into typed values. Nothing here writes to them."""
