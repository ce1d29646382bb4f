"""A made-up home, for `ccs demo` and for tests."""
