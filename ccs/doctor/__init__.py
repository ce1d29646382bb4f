"""Finds what is wrong and mends it. Each family of findings has a module, with check and mend."""
