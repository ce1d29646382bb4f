"""`backup` and `restore`: everything into the library or one file, and all of it back."""
