"""Indexing video as it happens, and telling what happens in it."""
