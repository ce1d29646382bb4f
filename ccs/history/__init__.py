"""Reads past operations, undoes them, and recovers those that were interrupted."""
