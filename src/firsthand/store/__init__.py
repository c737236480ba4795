"""The memory file: one SQLite database."""
