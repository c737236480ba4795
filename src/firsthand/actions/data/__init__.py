"""Data sets, and the readers of their layouts."""
