"""A user's changes to a memory: made, undone, and made again after a new fold."""
