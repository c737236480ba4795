"""What can be learned from a memory: its timeline, the questions, the search and the statistics."""
