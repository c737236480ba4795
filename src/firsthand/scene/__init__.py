"""A rendered first-person scene with exact truth."""
