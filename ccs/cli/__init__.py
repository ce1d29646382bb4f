"""The `ccs` command line: parses arguments, calls `ccs.api` and prints what comes back."""
