"""How the library's copies are kept, behind the interface that its readers use."""
