"""Finds sessions by what was said in them."""
