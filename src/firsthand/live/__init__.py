"""Indexing video as it happens, and reporting the events in it."""
