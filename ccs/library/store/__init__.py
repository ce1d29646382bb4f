"""How the library is laid out in its folder. No other package builds a path into it."""
