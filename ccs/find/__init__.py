"""Lists, searches and shows sessions."""
